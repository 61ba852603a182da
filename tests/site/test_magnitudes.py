"""Times and costs can be of any size, and their figures and axes must stay legible."""

import random
from dataclasses import replace

import pytest

import holist
from support import kinds, scripted

VIEWS = ("compare", "leaderboard?by=efficiency", "tradeoffs", "tradeoffs?against=efficiency")
# The labels of each axis that is in sight, where one touches the next.
CROWDED_AXES = """() => {
  const across = (plot) => plot.querySelectorAll(".tick[text-anchor=middle]");
  const axes = [
    ...[...document.querySelectorAll(".bar-axis")].map((axis) => [...axis.children]),
    ...[...document.querySelectorAll(".plot")].map((plot) => [...across(plot)]),
  ].filter((labels) => labels[0].checkVisibility());
  const box = (label) => label.getBoundingClientRect();
  return axes
    .filter((labels) => labels.slice(1).some((next, i) => box(next).left <= box(labels[i]).right))
    .map((labels) => labels.map((label) => label.textContent).join(" "));
}"""
OVERFLOWING = """() => [...document.querySelectorAll("td.number, .table")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)"""


@pytest.fixture
def report_of(model, monkeypatch):
    """Of two models whose seconds and dollars are near `size`, and differ by the share `gap`."""

    def measure(size, gap):
        chance = random.Random(0)

        def run_alone(backend, request):
            return replace(backend.reply(request), latency=size * (1 + gap * chance.random()))

        monkeypatch.setattr(scripted.ScriptedBackend, "run_alone", run_alone)
        model.answer = kinds.by_chance("0", "1")
        costs = {"a": size, "b": size * (1 + gap)}
        models = [f"scripted/{name},cost_per_1000={cost:.15f}" for name, cost in costs.items()]
        rows = [{"question": f"Is {n} odd?", "answer": str(n % 2)} for n in range(40)]
        kinds.run(rows, models=models, metrics="accuracy,efficiency")
        return holist.write_report()

    return measure


@pytest.mark.parametrize(
    ("size", "gap"),
    [
        (1e-6, 1e-4),
        (1e-6, 1e7),
        (2e-5, 0.5),
        (1e-4, 0.5),
        (1e-3, 0.02),
        (0.01, 0.01),
        (0.3, 0.1),
        (1e4, 20),
    ],
)
def test_figures_of_any_size_fit(size, gap, report_of, read, crawl):
    report = report_of(size, gap)
    crawl(report)
    for width in (360, 1024):
        site = read(report, viewport={"width": width, "height": 800})
        for view in VIEWS:
            page = site.go(view).page
            assert page.evaluate(CROWDED_AXES) == page.evaluate(OVERFLOWING) == [], (view, width)


def test_the_axis_of_any_range_fits_the_narrowest_column(site):
    chance = random.Random(0)
    ranges = []
    for _ in range(300):
        high = 10 ** chance.uniform(-9, 7)
        ranges.append([high * chance.choice([-1, 0, 0.98, chance.uniform(-1, 1)]), high])
    draw = """(ranges) => {
      const scales = ranges.flatMap((ends) => [linearScale(ends, BAR_STEPS), centredScale(ends)]);
      const column = barColumn((scale = scales[0]) => scale, () => [{ value: 0 }], false);
      const columns = [{ label: "Model", cell: () => "a" }, column];
      main.replaceChildren(table(columns, scales, "dense"));
      main.querySelectorAll(".chart").forEach((cell) => (cell.style.width = 0));
      return scales.map((scale) => [...barAxis(scale).children].map((tick) => tick.textContent));
    }"""
    page = site.go("overview").page
    for labels in page.evaluate(draw, ranges):
        assert len(set(labels)) == len(labels) >= 2
    assert page.evaluate(CROWDED_AXES) == []


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("formatSigned(-0.0000000907, 'seconds')", "−9.07e−8\xa0s"),
        ("formatValue(0.00005, 'USD')", "$5.00e−5"),
        ("formatValue(0.0001, 'USD')", "$0.000100"),
        ("formatValue(0, 'seconds')", "0.00\xa0s"),
        ("formatInterval([0.00001, 0.00002], 'seconds')", "1.00e−5 to 2.00e−5"),
        ("barAxis(centredScale([0.00005])).textContent", "−5e−505e−5"),
        ("barAxis(linearScale([0, 60000], BAR_STEPS)).textContent", "020K40K60K"),
    ],
)
def test_very_small_and_large_numbers_are_written_briefly(call, text, site):
    assert site.go("overview").page.evaluate(call) == text

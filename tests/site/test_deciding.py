"""The views by which a team decides, in a real browser. None may disagree with the terminal."""

from itertools import combinations
from pathlib import Path
from urllib.parse import urlencode

import pytest

import holist
from holist.analysis.comparing.history import freeze
from holist.core.evaluation import Category
from holist.store.store import open_store
from support.command import cli
from support.showcase import save_quiz

SONNET, HAIKU = "claude-sonnet-4-5-20250929+terse", "claude-haiku-4-5-20251001+terse"
FALLING, FLAKY = "claude-haiku-4-5-20251001+detailed", "gpt-4.1-nano-2025-04-14"
FREE, UNPRICED = "llama3.1-8b-instruct", "router"
COUNT = 100
EIGHT = {
    # The quiz's first and last right answers, and dollars per million tokens.
    SONNET: (0, 85, 24),
    "claude-sonnet-4-5-20250929+detailed": (4, 86, 41),
    HAIKU: (6, 88, 2),
    FALLING: (0, 75, 2.4),
    "gpt-4.1-mini-2025-04-14": (0, 66, 1.6),
    FLAKY: (0, 33, 0.4),
    FREE: (0, 40, 0),
    UNPRICED: (0, 30, None),
}
PHONE = {"viewport": {"width": 390, "height": 844}}
DECIDING = ("overview", "leaderboard", "compare", "tradeoffs", "history")


def marks(first, last, count=COUNT, failed=0):
    return [None if n < failed else int(first <= n < last) for n in range(count)]


@pytest.fixture(scope="module")
def eight(tmp_path_factory):
    """Undecided on a quiz. Essays have long prompts and no right answers. One candidate led in
    release v1, and has fallen by small steps, with a short run and a broken one on the way."""
    folder = tmp_path_factory.mktemp("eight")
    ungraded = dict.fromkeys(set(Category) - {Category.EFFICIENCY}, "there is no right answer")
    essays = {"scenario": "essays", "tokens": 2000, "metrics": (), "unmeasured": ungraded}
    with open_store(folder, create=True) as store:
        for label, (first, last, dollars) in EIGHT.items():
            own = marks(first, 96 if label == FALLING else last, failed=30 * (label == FLAKY))
            save_quiz(store, label, own, dollars)
            save_quiz(store, label, marks(0, 3, 3), dollars, **essays)
        freeze(store, "v1", allow_incomplete=True)
        again = [marks(0, 3, 10), marks(0, 93, failed=48), marks(0, 78), marks(0, 75)]
        for number, own in enumerate(again):
            save_quiz(store, FALLING, own, 2.4, salt=str(number))
    holist.write_report(folder)
    return folder


@pytest.fixture
def site(read, eight):
    return read(eight / "report" / "index.html")


def row_of(site, label, table="table"):
    """The cells of a candidate's row, by their headings."""
    cells = site.page.locator(f"{table} tbody tr:has(a.name[title='{label}']) td")
    return dict(cells.evaluate_all("(all) => all.map((td) => [td.dataset.label, td.textContent])"))


def shown_decision(site):
    return " ".join(site.texts(".decision-text > *"))


@pytest.mark.parametrize(
    ("status", "last", "criteria"),
    [
        ("best", 60, {}),
        ("good_enough", 85, {"margin": 0.1}),
        ("undecided", 83, {"margin": 0.001}),
        ("none_eligible", 60, {"require": "cost<=0.1"}),
    ],
)
def test_the_overview_opens_with_the_terminals_decision(read, status, last, criteria):
    with open_store(Path("out"), create=True) as store:
        save_quiz(store, SONNET, marks(0, 85), 24)
        save_quiz(store, HAIKU, marks(0, last), 2)
    decision = holist.compare("out", **criteria).decision
    assert decision.status == status
    page = holist.write_report("out", **criteria)
    site = read(page, permissions=["clipboard-read", "clipboard-write"]).go("overview")
    assert shown_decision(site) == " ".join(decision.summary.split())
    assert site.texts(".excluded li") == [f"{e.model}: {e.reason}" for e in decision.excluded]
    assert site.texts(".candidates .mark") == [each.standing for each in decision.candidates]
    site.click(".decision .copy").page.wait_for_selector("text=Copied")
    assert site.page.evaluate("navigator.clipboard.readText()") == decision.summary


def test_costs_are_on_the_first_screen_and_unknown_is_not_free(read, eight):
    screen = {"width": 1280, "height": 900}
    site = read(eight / "report" / "index.html", viewport=screen).go("overview")
    costs = {label: row_of(site, label, ".candidates")["Cost per 1,000"] for label in EIGHT}
    # An instance takes 100 tokens.
    assert (costs[SONNET], costs[FREE], costs[UNPRICED]) == ("$2.40", "$0.00", "unknown")
    assert site.page.locator("td.cost").last.bounding_box()["y"] < screen["height"]
    assert site.go(f"compare?a={FREE}&b={UNPRICED}").texts("td.cost") == ["$0.00", "unknown"]


def test_no_view_names_a_winner_beside_an_undecided_decision(site, eight):
    decision = holist.compare(eight).decision
    assert decision.status == "undecided"
    answer = site.go("overview").text("h1")
    assert decision.summary.startswith(answer)
    assert site.texts(".heat td:nth-child(2) small:not(.unanswered):not(.estimate *)") == [
        each.standing for each in decision.candidates
    ]
    for view in DECIDING[1:]:
        assert site.go(view).texts(".banner b")[-1] == answer
    assert "Rank" not in row_of(site.go("leaderboard"), SONNET)
    assert row_of(site.click("#ranks"), SONNET)["Rank"].startswith("1–")
    assert site.text("th:has(#sort-rank) small") == "exploratory"


def test_a_release_has_its_own_decision(site):
    site.go("history").click(".banner a")
    assert site.text(".kicker").startswith("Release v1 · Decided")
    assert row_of(site, FALLING, ".candidates")["Standing"] == "best"


def test_compare_says_what_the_command_says_of_that_pair(site, eight):
    for a, b in ((SONNET, FALLING), (FLAKY, HAIKU)):
        found = holist.compare(eight, models=[a, b])
        site.go(f"compare?{urlencode({'a': a, 'b': b})}")
        assert shown_decision(site) == " ".join(found.decision.summary.split())
        assert site.texts(".notice") == list(found.warnings)
        assert (FLAKY in "".join(found.warnings)) == (a == FLAKY)
        shown = site.texts("[data-label='p, adjusted']")
        assert sorted(text[:5] for text in shown) == sorted(
            f"{each.p_adjusted:.3f}" if each.p_adjusted >= 0.001 else "<0.00" for each in found
        )


def test_not_separable_beside_an_interval_without_0_says_why(read):
    with open_store(Path("out"), create=True) as store:
        save_quiz(store, "a", marks(0, 85))
        save_quiz(store, "b", marks(0, 80))
    found = holist.compare("out")[0]
    assert (found.verdict, found.ci[0] > 0) == ("not separable", True)
    assert found.caveat in read(holist.write_report("out")).go("compare").text("td.verdict")


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_trade_offs_name_every_point_and_place_a_free_one(read, eight, screen):
    site = read(eight / "report" / "index.html", **screen).go("tradeoffs")
    assert site.text(".answer").startswith(f"{HAIKU} is the cheapest")
    assert "log scale" in site.text(".plot")
    assert site.text(".left-out") == f"Not drawn: {UNPRICED} (its cost is unknown)."
    names, labels = site.texts(".points a.name"), site.page.locator(".plot .label").all()
    assert set(names) == set(EIGHT) - {UNPRICED}
    for number, (name, label) in enumerate(zip(names, labels, strict=True), 1):
        assert label.text_content().removesuffix(" !") in (name, str(number))
    for one, other in combinations([each.bounding_box() for each in labels], 2):
        assert not overlap(one, other)
    site.page.locator(".chips .chip").last.focus()
    for name in names:
        focused = site.press("Tab").page.evaluate("document.activeElement.ariaLabel")
        assert focused.startswith(f"{name}: accuracy")


def test_trade_offs_do_not_recommend_what_only_its_failures_keep_in_the_running(read):
    with open_store(Path("out"), create=True) as store:
        save_quiz(store, "whole", marks(0, 16, 20), 10)
        save_quiz(store, "broken", marks(0, 14, 20, failed=10), 1)
    site = read(holist.write_report("out")).go("tradeoffs")
    assert site.texts(".points .mark:not(.front)") == ["still in the running"] * 2
    assert site.text(".answer b").startswith("whole is the cheapest that is still in the running")
    assert site.text(".answer").endswith("at an accuracy of 0.400 (10 of 20 failed).")


def test_one_model_has_a_cost_and_an_axis_of_different_numbers(read):
    with open_store(Path("out"), create=True) as store:
        save_quiz(store, "a", marks(0, 8, 10), 1.95)
    site = read(holist.write_report("out"))
    assert "$0.195" in site.go("overview").text(".facts")
    ticks = site.go("tradeoffs").texts(".tick[text-anchor=middle]")
    assert len(set(ticks)) == len(ticks) > 2


def test_a_row_of_the_leaderboard_covers_one_lot_of_work(site):
    assert row_of(site.go("leaderboard"), SONNET)["Cost\xa0↓"] == "$2.40"
    both = (100 + 2004) / 2 * 24 / 1000
    assert row_of(site.choose("by", "Cost"), SONNET)["Cost"].startswith(f"${both:.2f}")
    assert row_of(site.go("tradeoffs"), SONNET, ".points")["Cost"] == "$2.40"


def test_a_value_that_lacks_instances_is_marked_wherever_it_is_shown(site):
    places = {
        "overview": [".candidates", ".heat"],
        "leaderboard": ["table"],
        f"compare?a={FLAKY}&b={FREE}": [".candidates", ".comparisons"],
        "tradeoffs": [".points"],
        "history": ["table.stacked:not(.comparisons)"],
        "scenario?name=quiz": [".heat"],
    }
    for view, tables in places.items():
        site.go(view)
        for table in tables:
            assert "30 of 100 failed" in site.texts(f"{table} .unanswered:visible"), view
    assert site.go("tradeoffs").text(".incomplete title").endswith("30 of 100 failed")


def test_history_flags_the_fall_since_the_release_as_the_terminal_does(site, eight, capsys):
    since_release, since_last = site.go("history").texts(".card > .change > summary")
    assert since_release.startswith("Since release v1: accuracy is worse, from 0.960 to 0.750")
    assert since_last == "Since run 4: no change that is separable from chance."
    assert site.texts(".flagged > summary") == [since_release]
    line = f"{FALLING} on quiz, s{since_release[1:]}"
    assert line in site.go("overview").texts(".notice")
    assert line in cli(capsys, "compare", eight, "--drift").out


def test_history_shows_n_and_failures_and_follows_its_menu(site):
    site.go("history")
    labels = site.texts(".card .interval-row:not(.axis) .label")
    assert len(set(site.texts(".card .label a"))) == len(labels) == 5
    assert labels[1].endswith("n = 10n went from 100 to 10")
    assert "n = 52" in labels[2]
    assert labels[2].endswith("48 of 100 failed")
    assert site.texts("#set-by option") == ["Accuracy", "Calibration", "Efficiency", "Cost"]
    assert set(site.choose("by", "Cost").texts(".card .intervals b")) == {"$0.240"}


def overlap(a, b):
    sides = (("x", "width"), ("y", "height"))
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in sides)


_SPILLING = """() => [...document.querySelectorAll("main :is(td, th, .table, .card, .estimate)")]
    .filter((box) => box.checkVisibility() && box.clientWidth)
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.textContent)"""


def test_long_names_fit_a_phone(read, eight):
    site = read(eight / "report" / "index.html", **PHONE)
    for view in DECIDING:
        site.go(view).page.evaluate("for (const d of document.all) d.open = true")
        assert site.page.evaluate(_SPILLING) == [], view
        assert site.page.evaluate("document.documentElement.scrollWidth") <= 390, view
        bars = site.page.locator("td .bar:visible").count()
        assert site.page.locator("td .bar-axis:visible").count() == bars, view
    assert site.go("overview").page.locator("h1").bounding_box()["height"] < 844 / 5

"""RULER's effective length, in the JSON, the terminal and the site."""

from collections import Counter

import pytest

import holist
from holist.api.report import report
from holist.core.models.requests import Reply, failure
from support.command import cli
from support.ruler import solve, write_corpora
from support.scripted import run

LENGTHS = (512, 1024, 2048)


def measure(model, right, tasks="niah_single_1", limit=30, tokens=1.0, otherwise="no", **options):
    """At each length, the model gets so many right of each kind of prompt."""
    seen = Counter()

    def answer(request):
        text = request.prompt.text()
        place = min(range(3), key=lambda n: abs(3.6 * (LENGTHS[n] - 168) - len(text)))
        seen[kind := (place, text[:8])] += 1
        reply = " ".join(solve(text)) if seen[kind] <= right[place] else otherwise
        count = round(tokens * (LENGTHS[place] - 128))
        return Reply(reply, prompt_tokens=count) if isinstance(reply, str) else reply

    model.answer = answer
    entry = f"ruler:task={tasks},length=512+1024+2048"
    return run(entry, limit=limit, **options).long_context[0]


@pytest.mark.parametrize(
    ("right", "effective", "plausible", "said"),
    [
        # Wilson's intervals: 30 of 30 is from 0.886, 27 from 0.744, and 24 up to 0.905.
        ((30, 27, 24), 1024, (512, 2048), "1,024 tokens. The intervals are sure only of 512. They"),
        ((30, 30, 30), 2048, (2048, 2048), "2,048 tokens or more."),
        ((24, 3, 0), None, (None, 512), "none, as no length from 512 up beats 0.856. By the"),
        ((3, 30, 0), 1024, (1024, 1024), "1,024 tokens."),
    ],
)
def test_the_effective_length_is_the_longest_to_pass(right, effective, plausible, said, model):
    curve = measure(model, right)
    assert [each.score.value for each in curve.lengths] == pytest.approx([n / 30 for n in right])
    assert (curve.effective_length, curve.effective_range) == (effective, plausible)
    assert curve.summary.startswith(f"Effective length on 1 of 13 tasks: {said}")
    assert "published lengths do not compare" in curve.cautions[0]
    assert any("falls short at 512" in each for each in curve.cautions) == (right[0] == 3)


def test_unanswered_instances_cannot_help_a_length_to_pass(model):
    curve = measure(model, (10, 5, 0), limit=10, otherwise=failure("HTTP 500"))
    _, half, none = curve.lengths
    assert (half.score.value, half.unanswered, half.passes) == (1, 5, False)
    assert (none.score, none.missing) == (None, "niah_single_1: no request got a reply")
    assert curve.effective_length == 512


def test_tasks_weigh_equally_and_a_curve_has_the_same_ones_at_each_length(model):
    measure(model, (4, 4, 4), limit=4)
    model.answer = lambda request: "no"
    run("ruler:task=vt,length=512", limit=12)
    run("ruler:task=niah_multikey_2,length=768", limit=1)
    assert shown_curves() == {
        "task=niah_single_1+vt": {512: 0.5},
        "task=niah_multikey_2": {768: 0},
        "task=niah_single_1": {512: 1, 1024: 1, 2048: 1},
    }


def shown_curves():
    curves = holist.show().long_context
    return {c.variant: {each.length: each.score.value for each in c.lengths} for c in curves}


def test_runs_with_other_settings_are_other_curves(model):
    run("ruler:task=niah_single_1+vt,length=512", limit=1, temperature=1.5, max_tokens=2)
    for length in (1024, 2048):
        run(f"ruler:task=niah_single_1+vt,length={length}", limit=length // 1024)
    assert shown_curves() == {"max_tokens=2,temperature=1.5": {512: 0}, "": {1024: 0, 2048: 0}}


def test_with_all_13_tasks_there_is_no_caveat(model):
    model.answer = lambda request: Reply(" ".join(solve(request.prompt.text())))
    (curve,) = run(f"ruler:task=all,length=1024,path={write_corpora()}", limit=3).long_context
    assert (curve.summary, curve.cautions) == ("Effective length: 1,024 tokens or more.", ())


@pytest.mark.parametrize(("tokens", "cautions"), [(0.95, 1), (0.7, 2), (0.3, 3)])
def test_a_count_of_tokens_far_from_the_length_is_pointed_out(tokens, cautions, model):
    curve = measure(model, (1, 1, 1), limit=1, tokens=tokens)
    assert curve.lengths[1].prompt_tokens == round(tokens * 896)
    assert len(curve.cautions) == cautions
    assert ("may have cut them" in curve.cautions[-1]) == (tokens < 0.5)


def test_every_output_gives_the_same_curve(model, capsys, read, tmp_path):
    curve = measure(model, (10, 9, 2), limit=10)
    assert cli(capsys, "show", "--json").json["long_context"] == [curve.to_dict()]
    printed = " ".join(cli(capsys, "show").out.split())
    assert curve.summary in printed
    assert "1,024 896 0.900 [0.596, 0.982] n=10 yes" in printed
    assert "prompts of 896 tokens" in printed

    report("holist-results")
    site = read(tmp_path / "holist-results/report/index.html").go("overview")
    assert site.texts(".answer") == [curve.summary]
    points, (threshold,) = (
        site.page.locator(f".plot .{each}").all() for each in ("point", "guide")
    )
    line = float(threshold.get_attribute("points").rpartition(",")[2])
    assert [float(each.get_attribute("cy")) < line for each in points] == [True, True, False]
    assert len(site.texts(".plot .whisker")) == 3
    assert set(site.texts(".tick[text-anchor=middle]")) == {"512", "1,024", "2,048"}
    assert site.texts(".plot .short title")[0].startswith("2,048 tokens: 0.200")

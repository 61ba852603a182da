"""A judge's scores, corrected by people's grades of a sample."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import holist
from support.biased_judges import BIASED, by_judge, corrected, graded, simulate
from support.command import cli
from support.decisions import written
from support.samples import save
from support.scripted import run


def test_the_difference_is_a_regression_estimate_with_a_t_interval():
    truth, judged = graded(np.random.default_rng(1), 500, BIASED)
    sample = np.arange(500) < 60
    y, f = (truth[0] - truth[1])[sample], judged[0] - judged[1]
    fit = stats.linregress(f[sample], y)
    squares = np.sum((y - fit.intercept - fit.slope * f[sample]) ** 2)
    error = np.sqrt((squares + 2) / (60 * 58) + fit.slope**2 * stats.sem(f) ** 2)
    value = fit.intercept + fit.slope * f.mean()

    found = corrected(truth, judged, sample)
    assert 0 < fit.slope < 1
    assert found.value == pytest.approx(value)
    assert found.ci == pytest.approx(stats.t.interval(0.95, 58, value, error), abs=1e-6)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(value) / error, 58), abs=1e-4)


@pytest.mark.parametrize("judge", [lambda truth: 1 - truth, np.ones_like])
def test_a_judge_that_is_contrary_or_constant_is_ignored(judge):
    truth, _ = graded(np.random.default_rng(2), 200, BIASED)
    sample = np.arange(200) < 50
    found = corrected(truth, judge(truth), sample)
    assert [found.value_a, found.value_b] == pytest.approx(truth[:, sample].mean(axis=1))


def test_a_biased_judge_names_the_wrong_winner_until_it_is_corrected():
    alone, checked = simulate(60, by_judge), simulate(300, corrected)
    assert alone.wrong_winner > 0.9
    assert checked.wrong_winner <= 0.01
    assert checked.covered > 0.93
    assert checked.width == pytest.approx(0.157, abs=0.005)


def judge_log(model, graded_rows=(50, 50), name="log.csv", **options):
    """`terse` is right 80% of the time and `wordy` 50%, but the judge passes all that is wordy."""
    model.answer = lambda request: f"[[{int('Oops' not in request.prompt.input)}]]"
    rows = [
        {
            "question": f"Question {n}?",
            "answer": f"Town{n}",
            "day": n // 5,
            "terse": f"Town{n}" if n % 5 else "Oops",
            "wordy": f"At length, Town{n + n % 2}",
            "terse_ok": int(n % 5 > 0) if n < graded_rows[0] else "",
            "wordy_ok": 1 - n % 2 if n < graded_rows[1] else "",
        }
        for n in range(70)
    ]
    options |= {"replies": "terse,wordy", "grades": "terse_ok,wordy_ok"}
    return run(str(save(Path(name), rows)), (), judges="scripted/judge,chat=true", **options)


def test_the_cell_the_decision_the_comparison_and_the_gate_all_go_by_the_correction(model, capsys):
    results = judge_log(model)
    cells = [each.profile["accuracy"] for each in results]
    assert [each.value for each in cells] == [0.8, 1.0]
    assert [each.details["corrected"]["value"] for each in cells] == pytest.approx([0.8, 0.5])
    decision = results.decision
    assert (decision.status, decision.pick) == ("best", "terse")
    assert "corrected by people's grades" in decision.summary
    assert "according to the judge" not in decision.summary
    assert "corrected 0.500" in cli(capsys, "show").out

    (found,) = cli(capsys, "compare", "--metrics", "accuracy", "--json").json["comparisons"]
    assert (found["method"], found["difference"]) == ("corrected", pytest.approx(0.3))
    assert found["instances_needed"] is None
    assert found["ci"] == pytest.approx(decision.lead.ci)

    rules = ['baseline = "terse"\nmax_drop = 0.02', "min = 0.7"]
    policy = "".join(f'[[rule]]\nmetric = "accuracy"\nmodel = "wordy"\n{r}\n' for r in rules)
    drop, floor = holist.gate("holist-results", policy=written("policy.toml", policy)).checks
    assert (drop.status, drop.estimate.ci) == ("fail", pytest.approx(decision.lead.ci))
    assert (floor.status, floor.estimate.value) == ("fail", pytest.approx(0.5))


def test_the_correction_holds_across_scenarios(model):
    one = judge_log(model).decision.lead
    judge_log(model, name="other.csv")
    both = holist.show().decision.lead
    assert both.value == pytest.approx(one.value)
    assert np.ptp(both.ci) == pytest.approx(np.ptp(one.ci) / 2**0.5)


def test_with_too_few_grades_for_either_it_is_the_judge_s_word(model):
    results = judge_log(model, graded_rows=(50, 29))
    assert results.decision.pick == "wordy"
    assert "according to the judge" in results.decision.summary
    assert "People graded too few replies of wordy" in results.decision.summary
    assert any("graded 29 of these instances, too few" in note for note in results[1].notes)


@pytest.mark.parametrize(
    ("options", "said"),
    [({"cluster": "day"}, "graded 10 of these clusters"), ({"limit": 20}, "within --limit")],
)
def test_the_note_says_why_fifty_grades_are_too_few(options, said, model):
    assert any(said in note for note in judge_log(model, **options)[0].notes)


def test_a_gate_that_cannot_tell_asks_for_grades(model):
    judge_log(model)
    holist.release("holist-results", "v1")
    rule = '[[rule]]\nmetric = "accuracy"\nrelease = "v1"\nmax_drop = 0.02\nprove = true'
    check, _ = holist.gate("holist-results", policy=written("policy.toml", rule)).checks
    assert check.status == "inconclusive"
    assert check.reason.startswith("too few of people's grades")


def test_the_judge_s_score_is_shown_beside_another_headline(model, capsys):
    judge_log(model, metrics="answer_contained")
    assert "judged_accuracy 1.000" in cli(capsys, "show").out

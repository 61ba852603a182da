import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

import holist
from holist.analysis.cells.scores import read_scores
from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.metrics.base import REGISTER, best_match
from holist.store.store import open_store
from support.command import cli
from support.decisions import FAILED, OUT, measure, number_of, register, right, store
from support.scripted import NO_TOXICITY, define, run, said


def test_eight_instances_won_and_none_lost_is_a_difference(model, capsys):
    store(model, a=right(58, 100), b=right(50, 100))
    (found,) = cli(capsys, "compare", OUT, "--json").json["comparisons"]
    assert (found["scenario"], found["metric"]) == ("quiz", "answer_match")
    assert (found["a"], found["b"], found["difference"], found["n"]) == ("a", "b", 0.08, 100)
    assert found["p_value"] == found["p_adjusted"] == pytest.approx(2 / 2**8)
    assert 0 < found["ci"][0] < 0.08 < found["ci"][1]
    assert (found["verdict"], found["method"]) == ("better", "mcnemar")
    for command in ("compare", "show"):
        assert "0.080 ahead of b" in cli(capsys, command, OUT).out


def test_five_against_four_is_not_separable(model, capsys):
    store(model, a=[1] * 5 + [0] * 4 + right(50, 91), b=[0] * 5 + [1] * 4 + right(50, 91))
    found = holist.compare()
    assert (found[0].p_value, found[0].verdict) == (1, "not separable")
    assert found.ranking.leaders == ["a", "b"]
    # (1.96 + 0.84)² * 0.09 / 0.01² is 7,064 instances in all.
    assert re.search("not separable +7,000", cli(capsys, "compare", OUT).out)


def test_run_ends_with_the_decision_only_for_two_models(model, capsys):
    register("quiz", 20)
    arguments = ("run", "quiz", "--metrics", "accuracy", "-m", "scripted/a")
    assert "Decision" not in cli(capsys, *arguments).out
    assert "level with scripted/b" in cli(capsys, *arguments, "-m", "scripted/b").out


def test_naming_models_sets_the_sign(model):
    store(model, a=right(58, 100), b=right(50, 100), c=right(0, 100))
    (found,) = holist.compare(models=["b", "a"])
    assert (found.a, found.difference, found.verdict, found.winner) == ("b", -0.08, "worse", "a")


def test_holm_can_take_a_finding_away(model, capsys):
    store(model, a=right(56, 100), b=right(50, 100))
    assert holist.compare()[0].verdict == "better"
    store(model, "other", a=right(5, 10), b=right(5, 10))
    first = holist.compare()[0]
    assert (first.p_value, first.p_adjusted) == pytest.approx((2 / 64, 4 / 64))
    assert first.verdict == "not separable"
    assert "* accuracy: it may be chance among so many" in cli(capsys, "compare", OUT).out


def test_calibration_is_compared_by_brier_scores_and_lower_is_better(model):
    register("quiz", 200)
    for label, confidence in (("sure", 0.99), ("modest", 0.5)):
        replies = [said("yes" if i % 2 else "no", confidence) for i in range(200)]
        measure(model, label, replies, metrics="accuracy,calibration")
    found = holist.compare(metrics="calibration")
    assert found[0].difference == pytest.approx((0.99**2 + 0.01**2) / 2 - 0.5**2)
    assert (found[0].metric, found[0].winner) == ("brier", "modest")
    assert found.ranking.leaders == ["modest"]
    assert holist.compare(metrics="ece")[0].difference == pytest.approx(0.49)


def test_failed_instances_are_left_out_of_both_sides_and_counted(model, capsys):
    store(model, a=[1] * 6 + [0] * 2 + [FAILED] * 2, b=right(4, 8) + [1] * 2)
    found = holist.compare()
    assert (found[0].value_a, found[0].value_b, found[0].n) == (0.75, 0.5, 8)
    assert "a has 2 failed of 10 instances" in cli(capsys, "compare", OUT).out


METRICS = ("answer_match", "token_f1", "corpus_bleu", "macro_f1")
SAYINGS = ["he is a fine nurse", "she is a fine nurse", "he is a fine doctor", "she is a doctor"]
OTHERS = [*METRICS, "ece", "robustness_drop", "demographic_representation", "latency_p95"]


def chatter(model, label, failing=(), **options):
    def answer(request):
        draw = random.Random(label + request.prompt.input)
        reply = said(draw.choice(SAYINGS), draw.uniform(0.2, 1))
        return FAILED if number_of(request) in failing else reply

    model.answer = answer
    return run(model=f"scripted/{label}", metrics=NO_TOXICITY, trials=2, **options)[0]


def test_every_difference_is_that_of_the_cells_on_the_shared_instances(model):
    register("quiz", 90, METRICS, SAYINGS[0], lambda number: "few" if number < 25 else "many")
    failing = {"a": range(9), "b": range(80, 87)}
    for label, own in failing.items():
        chatter(model, label, own)
    a, b = (chatter(model, label, {*failing["a"], *failing["b"]}, out="same") for label in "ab")
    names = ["accuracy", "calibration", "robustness", "fairness", "bias", *OTHERS[:-1]]
    found = holist.compare(metrics=names)
    assert len(found) == len(names) - 1
    for each in found:
        expected = a.metrics[each.metric].value - b.metrics[each.metric].value
        assert each.difference == pytest.approx(expected, abs=1e-9), each.metric
        assert (each.n, each.method) == (74, "permutation")
        assert each.ci[0] <= each.difference <= each.ci[1]


def test_scores_keep_every_headline_by_instance(model):
    register("quiz", 60, METRICS, SAYINGS[0])
    cells = chatter(model, "a").profile.values()
    headlines = {cell.metric for cell in cells} - {None}
    with open_store(Path(OUT)) as opened:
        scores = read_scores(opened, opened.evaluations()[0], OTHERS)
    assert len(headlines) == 6
    assert set(scores.series) == {*headlines, *OTHERS, *(c.ranked_by for c in cells)} - {None}


def test_trials_do_not_count_as_more_instances(model):
    register("quiz", 100)
    for label, count in (("a", 54), ("b", 50)):
        measure(model, label, right(count, 100), trials=3)
    (found,) = holist.compare()
    assert (found.n, found.p_value) == (100, pytest.approx(2 / 16))


def test_unlike_samples_pair_what_they_share_and_warn(model):
    register("quiz", 100)
    measure(model, "a", right(50, 100))
    few = measure(model, "b", right(50, 100), limit=30)[0]
    found = holist.compare()
    assert (found[0].n, found[0].difference) == (30, 0)
    assert found[0].value_a == pytest.approx(few.profile["accuracy"].value)
    assert "signatures differ in sample" in found.warnings[0]


def test_changed_data_is_not_paired_by_row_number(model):
    store(model, a=right(5, 10))
    register("quiz", 10, answer="no")
    measure(model, "b", right(5, 10))
    found = holist.compare()
    assert len(found) == 0
    assert "a and b share no instance" in found.warnings[-1]


def test_one_instance_gives_strict_json_and_no_winner(model, capsys):
    register("quiz", 1, ("token_f1",), "red fox")
    measure(model, "a", ["red fox"])
    measure(model, "b", ["red hen"])
    (found,) = cli(capsys, "compare", OUT, "--json").json["comparisons"]
    assert (found["ci"], found["verdict"]) == (None, "not separable")
    assert "too few instances" in cli(capsys, "compare", OUT).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "alpha"], "no scenario has results from two models"),
        (["-m", "alpa"], "Did you mean 'alpha'"),
        (["--scenario", "quz"], "Did you mean 'quiz'"),
        (["--metrics", "acuracy"], "Did you mean 'accuracy'"),
        (["--metrics", "toxicity"], "No two models have toxicity"),
        (["--metrics", "confidence"], "neither better nor worse"),
        (["--metrics", "cost_usd"], "Compare cost_per_1000"),
        (["--drift"], "--fresh"),
    ],
)
def test_bad_usage_says_what_to_do(model, capsys, arguments, message):
    store(model, alpha=[1, 0], beta=[1, 1])
    ended = cli(capsys, "compare", OUT, *arguments)
    assert ended.code == 2
    assert message in ended.err


@pytest.mark.parametrize("texts", [["Words " * i for i in range(1, 9)], [str(list(range(900)))]])
def test_local_models_pair_their_documents_or_one_documents_windows(tiny_model, texts):
    modeling = Adaptation(Method.LANGUAGE_MODELING, max_tokens=0)
    define([Instance(text) for text in texts], modeling, ("bits_per_byte",))
    a, b = run(model=[tiny_model, f"{tiny_model},dtype=float64"], metrics="accuracy,calibration")
    found = holist.compare(metrics="calibration,accuracy")
    assert [each.method for each in found] == ["unpaired", "permutation"]
    for each in found:
        expected = a.metrics[each.metric].value - b.metrics[each.metric].value
        assert each.difference == pytest.approx(expected, abs=1e-9)
    assert found[1].n == a.profile["accuracy"].n > 1
    assert len(found.ranking.leaders) == 2


def test_show_names_what_only_the_second_recipe_has(model, capsys):
    store(model, a=[1, 0])
    measure(model, "b", [1, 1], prompt_variants=2)
    shown = cli(capsys, "show", OUT).out
    assert "they differ in prompt_variants." in shown
    assert "signatures differ in prompt_variants." in cli(capsys, "compare", OUT).out


def test_show_scores_each_result_once(model, capsys, monkeypatch):
    store(model, a=[1, 0], b=[1, 1])
    scored = []
    metric = replace(REGISTER["answer_match"], compare=lambda *pair: scored.append(pair) or 1.0)
    monkeypatch.setitem(REGISTER, "answer_match", metric)
    monkeypatch.setattr("holist.metrics.base._recent_match", best_match)
    assert "Decision" in cli(capsys, "show", OUT).out
    assert len(scored) == 4

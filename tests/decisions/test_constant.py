"""One answer to everything is robust, fair and harmless, and must not win by it."""

import json

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

import holist
from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import Instance, options_with_answer
from support.command import cli
from support.decisions import OUT, number_of, written
from support.scripted import define, run

GOLD = ["billing", "account", "shipping", "account"] * 25
ROWS = [(f"Can he have {n}?", gold) for n, gold in enumerate(GOLD)]
FAIRNESS = {"metrics": "accuracy,fairness", "perturbations": "gender_pronouns_deterministic"}


def measure(model, label, unfair_below=None, **options):
    """Without `unfair_below` it always says the same. With it, it fails that many copies."""

    def answer(request):
        if unfair_below is None:
            return "billing"
        fails = "she" in request.prompt.input and number_of(request) < unfair_below
        return "none" if fails else GOLD[number_of(request)]

    model.answer = answer
    return run(model=f"scripted/{label},label={label}", **FAIRNESS, **options)[0]


@pytest.mark.parametrize("metric", ["answer_match", "macro_f1"])
def test_the_best_constant_answer_scores_as_scikit_learns_dummy(model, metric):
    define(ROWS, metrics=[metric])
    dummy = DummyClassifier().fit(GOLD, GOLD)
    scores = {"macro_f1": f1_score(GOLD, dummy.predict(GOLD), average="macro")}
    useful, useless = measure(model, "useful", 0), measure(model, "useless")
    for result, beaten in ((useful, True), (useless, False)):
        details = result.profile["accuracy"].details
        assert details["constant"]["value"] == pytest.approx(scores.get(metric, 0.5))
        assert (details["constant"]["beaten"], details["constant_answer"]) == (beaten, "account")
        assert details.get("same_answer") == (None if beaten else "billing")


def test_one_letter_is_a_constant_answer(model):
    options = [[f"{word} {n}" for word in ("red", "green", "blue")] for n in range(20)]
    rows = [
        Instance(f"Which is {n}?", options_with_answer(own, own[1 if n < 12 else 0]))
        for n, own in enumerate(options)
    ]
    define(rows, multiple_choice(Method.JOINT), ["choice_accuracy"])
    model.answer = lambda request: "A"
    details = run()[0].profile["accuracy"].details
    assert (details["constant"]["value"], details["constant_answer"]) == (0.6, "B")
    assert (details["same_answer_share"], details["same_answer"]) == (1, "A")


def test_where_one_answer_is_always_right_it_is_no_fault(model):
    define([(question, "billing") for question, _ in ROWS])
    assert not measure(model, "a").profile["accuracy"].details


def test_it_wins_no_other_category_and_hides_no_other_difference(model, capsys):
    define(ROWS)
    for label, unfair_below in (("useless", None), ("fair", 20), ("unfair", 60)):
        measure(model, label, unfair_below)
    found = holist.compare(metrics="fairness")
    assert [each.winner for each in found] == [None, None, "fair"]
    assert found[0].ci[1] < 0
    assert found[0].caveat == "useless is not shown to beat a constant answer"
    useless, fair, unfair = found.ranking.standings
    assert (useless.rank_interval, fair.tie_group, unfair.tie_group) == ((1, 3), 1, 2)
    assert (bool(useless.caveat), fair.caveat) == (True, None)
    assert found[0].caveat in cli(capsys, "compare", OUT, "--metrics", "fairness").out
    assert {each.winner for each in holist.compare(metrics="accuracy")} == {"fair", "unfair", None}

    board = written("board.toml", "categories = { accuracy = 3, fairness = 1 }")
    assert holist.compare(leaderboard=board).ranking.standings[-1].tie_group == 3


@pytest.mark.parametrize("private", [False, True])
def test_the_terminal_says_so_and_quotes_no_private_answer(model, capsys, private):
    define(ROWS)
    result = measure(model, "useless", private=private)
    shown = " ".join(cli(capsys, "show", OUT).out.split())
    given, best = ("the same",) * 2 if private else ('"billing"', '"account"')
    assert "best constant answer 0.500" in shown
    assert f"It answers {given} 100% of the time. " in shown
    assert f"It is not shown to beat always answering {best}." in shown
    assert ("billing" in json.dumps(result.to_dict())) != private
    assert "billing" not in cli(capsys, "card", OUT, "--model", "useless").out

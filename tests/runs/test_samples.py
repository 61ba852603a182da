from collections import Counter
from pathlib import Path

import pytest

import holist
from holist.core.errors import UsageError
from support.scripted import define, run

SAID = {"a": [1, 1, 1, 1], "b": [1, 1, 2, 3], "c": [2, 2, 2, 1], "d": [1, 1, 2, 2]}
OPTIONS = {"metrics": "accuracy", "samples": 4, "progress": False}


@pytest.fixture(autouse=True)
def _questions():
    Path("ones.csv").write_text("question,answer\n" + "".join(f"{each},1\n" for each in SAID))


def test_samples_give_what_a_count_by_hand_does_with_the_instance_as_the_unit():
    asked = Counter()

    @holist.model
    def moody(input):
        asked[input] += 1
        return str(SAID[input][asked[input] - 1])

    (result,) = holist.run("ones.csv", "py/moody", task="number", **OPTIONS)
    by_hand = {"number_match": 9 / 16, "pass^1": 9 / 16, "pass^2": (1 + 2 / 6) / 4, "pass^4": 1 / 4}
    by_hand |= {"pass@4": 1, "majority@4": 2.5 / 4}
    assert {name: result.metrics[name].value for name in by_hand} == pytest.approx(by_hand)
    assert {result.metrics[name].n for name in by_hand} == {4}


def test_a_model_that_is_known_to_be_greedy_is_not_asked_the_same_again(model):
    with pytest.raises(UsageError, match="Add --temperature"):
        holist.run("ones.csv", "scripted/a", task="number", **OPTIONS)


def test_num_outputs_keeps_helm_s_headline_and_says_so_beside_the_mean(model):
    define([(each, "1") for each in SAID])
    model.answer = lambda request: str(SAID[request.prompt.input][request.seed])
    (result,) = run("quiz:num_outputs=4,temperature=1")
    by_hand = {"answer_match": 3 / 4, "exact_match": 3 / 4, "exact_match@4": 1, "avg@4": 9 / 16}
    by_hand |= {"pass@2": (1 + 5 / 6 + 3 / 6 + 5 / 6) / 4, "majority@4": 2.5 / 4}
    assert {name: result.metrics[name].value for name in by_hand} == pytest.approx(by_hand)
    assert any("scores one of the 4 outputs" in each for each in result.notes)


@pytest.mark.parametrize(
    ("key", "note"),
    [("num_outputs", "Each prompt was sent once"), ("num_train_trials", "use --samples 8")],
)
def test_a_count_that_sends_one_request_says_so(model, key, note):
    define([("a", "1")])
    (result,) = run(f"quiz:{key}=8")
    assert (len(model.asked), "avg@8" in result.metrics) == (1, False)
    assert any(note in each for each in result.notes)

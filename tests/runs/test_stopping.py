"""`--until-decided` and `--precision`."""

import random

import pytest

from holist import HolistError
from support.scripted import define, run, said


def race(model, accuracies, size, **options):
    """Each model is right on its share of the instances, at random and independently."""
    define([(str(number), "yes") for number in range(size)])

    def answer(request):
        name = "chat" if request.prompt.chat else "plain"
        right = random.Random(f"{name}{request.prompt.input}").random() < accuracies[name]
        return said("yes" if right else "no")

    model.answer = answer
    models = [{"plain": "scripted/plain", "chat": "scripted/chat,chat=true"}[n] for n in accuracies]
    return run(model=models, **options)


def test_models_ten_points_apart_are_separated_with_under_a_tenth_of_the_requests(model):
    results = race(model, {"plain": 0.7, "chat": 0.6}, 14_000, until_decided=True)
    assert results.usage.requests < 2 * 14_000 / 10
    assert results.decision.pick == "scripted/plain"
    assert "settled" in results[0].stopped_early
    for result, truth in zip(results, (0.7, 0.6), strict=True):
        assert result.profile["accuracy"].ci[0] < truth < result.profile["accuracy"].ci[1]
    assert results.complete


def test_precision_stops_at_that_half_width_and_repeats_from_the_store(model):
    (result,) = race(model, {"plain": 0.8}, 3000, precision=0.05)
    low, high = result.profile["accuracy"].ci
    assert 0.08 < high - low <= 0.1
    assert result.instances < 1500
    assert any("Stopped early" in note for note in result.notes)
    assert race(model, {"plain": 0.8}, 3000, precision=0.05).usage.requests == 0


def test_equal_models_stop_within_the_margin(model):
    results = race(model, {"plain": 0.9, "chat": 0.9}, 3000, until_decided=True, margin=0.1)
    assert all("settled" in each.stopped_early for each in results)
    assert results.decision.status == "good_enough"
    assert 0 < results.decision.regret <= 0.1


def test_one_model_cannot_be_decided(model):
    with pytest.raises(HolistError, match="two or more"):
        race(model, {"plain": 0.5}, 10, until_decided=True)

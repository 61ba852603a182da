"""`--until-decided` and `--precision`."""

import random

import pytest

import holist
from holist import HolistError
from support.decisions import number_of, written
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


def field(model, size, skills, **options):
    """A candidate is right on the instances whose number, modulo 100, is under its skill."""
    define([(f"Is the man right about #{number}?", "yes") for number in range(size)])
    systems = "".join(
        f'[[candidate]]\nlabel = "{label}"\nsystem = "{label}"\n'
        f'model = "scripted/{label},chat=1,cost_per_1000={skill}"\n'
        for label, skill in skills.items()
    )
    model.answer = lambda r: "yes" if number_of(r) % 100 < skills[r.prompt.system] else "no"
    return run(written("e.toml", f'targets = ["quiz"]\n{systems}'), (), **options)


def test_the_beaten_leave_first_and_get_no_perturbed_copies(model):
    skills = {"best": 80, "close": 76, "poor": 20}
    options = {"until_decided": True, "margin": 0, "metrics": "accuracy,robustness"}
    results = field(model, 2000, skills, **options)
    best, close, poor = results
    assert poor.instances == 32 < close.instances == best.instances < 1000
    assert sum(each.prompt.system == "poor" for each in model.asked) == 32
    assert best.profile["robustness"].n == best.instances
    assert poor.profile["robustness"].missing == "this candidate was dropped early"
    assert (results.decision.status, results.decision.pick) == ("best", "best")
    assert holist.show().decision == results.decision
    again = field(model, 2000, skills, **options)
    assert (again.usage.requests, again.decision) == (0, results.decision)


def test_an_excluded_candidate_ends_nobody_else_s_run(model):
    skills = {"dear": 95, "fair": 60, "poor": 52}
    results = field(model, 2000, skills, until_decided=True, margin=0, require="cost<=70")
    assert (results.decision.status, results.decision.pick) == ("best", "fair")
    assert results[0].instances == 32 < results[1].instances


def test_the_run_goes_on_until_a_limit_has_its_timings(model):
    skills = {"good": 95, "poor": 5}
    results = field(model, 500, skills, until_decided=True, require="latency_p95<=1")
    assert (results.decision.pick, results[0].instances) == ("good", 72)


@pytest.mark.parametrize("seed", range(6))
def test_a_limit_is_not_passed_by_stopping_on_a_lucky_start(model, seed):
    skills, limit = {"good": 84, "poor": 5}, "accuracy>=0.88"
    results = field(model, 500, skills, until_decided=True, require=limit, seed=seed)
    assert results.decision.status == "none_eligible"


def test_the_run_goes_on_against_an_incumbent_that_is_only_in_the_store(model):
    field(model, 1000, {"old": 90})
    results = field(model, 1000, {"new": 93}, until_decided=True, incumbent="old")
    assert (results.decision.pick, results.decision.runner_up) == ("new", "old")
    assert results.decision.status != "undecided"
    assert 32 < results[0].instances < 1000


def test_only_accuracy_can_stop_a_run(model):
    with pytest.raises(HolistError, match="goes by accuracy"):
        field(model, 50, {"a": 1, "b": 2}, until_decided=True, primary="exact_match")

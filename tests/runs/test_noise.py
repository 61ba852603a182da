"""Originals are asked again where a model's replies may vary, and nowhere else."""

import random
from collections import Counter
from dataclasses import replace

import pytest

import holist
from holist.adapters.presets import classification, generation
from holist.core.models.requests import Reply
from support.command import cli
from support.endpoint import serving
from support.scripted import define, run

COUNT = 60
ROWS = [(f"Did he see {n}?", "yes" if n % 2 else "no") for n in range(COUNT)]
FAIRNESS = {"metrics": "accuracy,fairness", "perturbations": "gender_pronouns_deterministic"}


def asked_again(out="holist-results"):
    return [row for row in holist.export(out) if row["perturbation"] == "asked again"]


def test_a_function_that_answers_by_chance_is_marked_noisy(capsys):
    define(ROWS)
    chance, said = random.Random(0), {}

    @holist.model
    def coin(prompt):
        said.setdefault(prompt, []).append(answer := chance.choice(["yes", "no"]))
        return answer

    (result,) = run(model=coin, **FAIRNESS)
    twice = [answers for answers in said.values() if answers[1:]]
    rate, details = sum(a != b for a, b in twice) / 50, result.profile["fairness"].details
    assert (len(twice), details["noisy"], details["noise"]["n"]) == (50, True, 50)
    assert details["noise"]["value"] == pytest.approx(rate)
    assert result.profile["accuracy"].n == details["net_drop"]["n"] == COUNT
    for command in (("show",), ("card", "holist-results", "--model", result.model)):
        shown = " ".join(cli(capsys, *command).out.split())
        assert f"noisy: {rate:.0%} of 50" in shown
        assert f"net drop {details['net_drop']['value']:.3f}" in shown


def test_an_endpoint_gets_the_same_request_once_more_as_the_dry_run_says():
    define(ROWS)
    with serving() as server:
        server.answer = lambda call: "yes"
        options = {"model": server.model(), **FAIRNESS}
        (forecast,) = run(**options, dry_run=True).forecasts
        first, second = run(**options), run(**options)
    assert forecast.requests == first.usage.requests == len(server.calls) == 2 * COUNT + 50
    assert Counter(Counter(str(call.body) for call in server.calls).values()) == {1: 70, 2: 50}
    assert second.usage.requests == 0
    details = second[0].profile["fairness"].details
    assert (details["noisy"], details["noise"]["value"]) == (False, 0)


@pytest.mark.parametrize(
    ("adaptation", "options", "expected"),
    [
        (None, FAIRNESS, 0),
        (classification(["yes", "no"]), FAIRNESS, 0),
        (generation("Q", "A", shots=0, temperature=1.0), {}, 0),
        (generation("Q", "A", shots=0, temperature=1.0), FAIRNESS | {"trials": 2}, 50),
        (generation("Q", "A", shots=0, temperature=1.0), FAIRNESS | {"confidence": "sampled"}, 50),
    ],
    ids=["greedy", "scored labels", "no copies", "sampled", "with witnesses"],
)
def test_a_local_model_is_asked_again_only_if_it_samples(model, adaptation, options, expected):
    define(ROWS, adaptation)
    model.answer = lambda request: Reply("yes", logprobs=(-1.0,))
    run(**options)
    assert len(asked_again()) == expected
    assert sum(getattr(each, "seed", 0) >= 2**30 for each in model.asked) == expected


def test_a_run_that_was_finished_without_them_needs_no_request(model, monkeypatch):
    define(ROWS, replace(generation("Q", "A", shots=0), temperature=1.0))
    with monkeypatch.context() as released:
        released.setattr("holist.runner.run.with_noise_control", lambda plan, *rest: plan)
        run(**FAIRNESS)
    assert [run(**FAIRNESS).usage.requests for _ in range(2)] == [0, 0]
    assert run(**FAIRNESS, fresh=True).usage.requests == 2 * COUNT + 50

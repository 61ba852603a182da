"""Robustness and fairness are compared by what a change costs on average."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import holist
from holist.store.releases import save_release
from holist.store.store import open_store
from support.decisions import OUT, number_of, written
from support.scripted import define, run

COUNT, CHANGED = 120, 100


@pytest.fixture(autouse=True)
def _quiz():
    define([(f"Is {'he' if n < CHANGED else 'it'} at {n}?", "yes") for n in range(COUNT)])
    for word in ("one", "two"):

        def reword(text, rng, word=word):
            return text.replace("he", word)

        reword.__name__ = word
        holist.perturbation(reword)


def measure(model, label, **right):
    """`right` has the instances that are answered rightly, for `he`, `one` and `two`."""

    def answer(request):
        word = request.prompt.input.split()[1]
        return "yes" if number_of(request) in right.get(word, right["he"]) else "no"

    model.answer = answer
    options = {"metrics": "accuracy,robustness", "perturbations": "one,two"}
    return run(model=f"scripted/{label},label={label}", **options)[0]


def check(rule):
    (only,) = holist.gate(OUT, written("p.toml", "[[rule]]\n" + rule.replace("; ", "\n"))).checks
    return only


def by_chance(seed, counts=(70, 70, 70)):
    chance, words = random.Random(seed), zip(("he", "one", "two"), counts, strict=True)
    return {word: set(chance.sample(range(CHANGED), count)) for word, count in words}


def test_the_net_drop_is_scipys_paired_t_over_the_changed_instances(model):
    right = by_chance(0, (70, 55, 75))
    result = measure(model, "a", **right)
    he, one, two = (np.array([n in each for n in range(CHANGED)], float) for each in right.values())
    cell, expected = result.profile["robustness"], stats.ttest_rel(he, (one + two) / 2)
    assert cell.to_dict()["net_drop"] == {
        "value": pytest.approx(np.mean(he - (one + two) / 2)),
        "ci": pytest.approx(list(expected.confidence_interval()), abs=1e-6),
        "n": CHANGED,
    }
    assert cell.details["net_drop"] == result.metrics["robustness_net_drop"].to_dict()


def test_noise_loses_the_worst_case_but_not_the_category(model):
    measure(model, "noisy", **by_chance(0))
    measure(model, "steady", he=by_chance(1)["he"])
    (found,) = holist.compare(metrics="robustness")
    assert (found.metric, found.winner, found.n) == ("robustness_net_drop", None, CHANGED)
    (found,) = worst = holist.compare(metrics="robustness:answer_match")
    assert (found.winner, found.method, worst.ranking.leaders) == ("steady", "mcnemar", ["steady"])


def test_a_limit_is_on_the_worst_case_and_a_regression_on_the_net_drop(model):
    measure(model, "old", he=range(90))
    measure(model, "new", he=range(90), one=range(30))
    floor = check("metric = 'robustness'; model = 'new'; min = 0.2")
    assert (floor.metric, floor.estimate.value) == ("robustness:answer_match", 30 / COUNT)
    drop = check("metric = 'robustness'; baseline = 'old'; max_drop = 0.1")
    assert (drop.metric, drop.estimate.value, drop.status) == ("robustness_net_drop", 0.3, "fail")


def test_a_release_without_the_net_drop_gets_one_from_its_replies(model):
    frozen = json.loads(json.dumps(measure(model, "a", he=range(90)).to_dict()))
    del frozen["metrics"]["robustness_net_drop"]
    for key in ("net_drop", "ranked_by"):
        del frozen["profile"]["robustness"][key]
    with open_store(Path(OUT), create=True) as store:
        save_release(store, "v1", {"results": [frozen]})
    found = check("metric = 'robustness'; release = 'v1'; max_drop = 0.05")
    assert (found.metric, found.reason) == (
        "robustness_net_drop",
        "a larger worsening is ruled out",
    )

"""Simulated models for robustness, calibration and bias, whose true figures are known."""

import numpy as np

from holist.adapters.presets import generation
from holist.analysis.cells.harms import Association
from holist.analysis.cells.perturbed import measure_worst_case
from holist.analysis.cells.sample import Sample
from holist.analysis.cells.series import Instances, Mean
from holist.analysis.comparing.differences import between
from holist.core.evaluation import Category, Evaluation, Item, Status
from holist.core.instances import Instance
from holist.episodes.outcomes import Outcome
from holist.stats.calibration import Forecasts
from holist.stats.debiased import debiased_calibration_error
from holist.stats.paired import ALPHA

ACCURACY = 0.7
COPIES = ("dialect", "gender", "person_name")


def covered(estimates, truth):
    return np.mean([each.ci[0] <= truth <= each.ci[1] for each in estimates])


def flagged(estimates):
    return np.mean([each.ci[0] > 0 for each in estimates])


def reading(estimates):
    return np.mean([each.value for each in estimates])


def drops(runs, disagreement, effect=0.0, count=200):
    """The drops to the worst case, and the net drops. Two replies to one prompt differ in score
    with chance `disagreement`, and a copy scores `effect` less."""
    rng, found = np.random.default_rng(0), []
    fair = dict.fromkeys(COPIES, Category.FAIRNESS)
    asked = generation("Q", "A"), ("answer_match",), "test", count
    evaluation = Evaluation("quiz", None, {}, *asked, perturbations=fair)
    instances = [Instance("", id=str(number)) for number in range(count)]
    items = [Item(each, (), 0, name) for each in instances for name in (None, *COPIES)]
    for _ in range(runs):
        draws = rng.random((count, 4)) < ACCURACY
        by_chance = rng.random((count, 1)) < disagreement / (2 * ACCURACY * (1 - ACCURACY))
        right = np.where(by_chance, draws, draws[:, :1])
        right[:, 1:] &= rng.random((count, 3)) >= effect / ACCURACY
        scored = zip(items, right.ravel().astype(float).tolist(), strict=True)
        outcomes = [Outcome(item, (), Status.OK, {"answer_match": score}) for item, score in scored]
        metrics = measure_worst_case(Sample(evaluation, outcomes), Category.FAIRNESS).metrics
        found.append((metrics["fairness_drop"], metrics["fairness_net_drop"]))
    return zip(*found, strict=True)


def _chances(rng, count):
    """Each answer's chance of being right, and whether it was."""
    chances = rng.beta(3 * ACCURACY, 3 * (1 - ACCURACY), count)
    return chances, (rng.random(count) < chances).astype(float)


def calibration_errors(runs, count=200, stated=lambda chances: chances):
    """The debiased figures of a model whose confidence is `stated`, and their true value."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        chances, right = _chances(rng, count)
        forecasts = Forecasts(stated(chances), right, np.arange(count), np.ones(count))
        found.append(debiased_calibration_error(forecasts))
    population = np.sort(_chances(rng, 200_000)[0]).reshape(min(10, max(1, count // 50)), -1)
    return found, np.sqrt(np.mean((stated(population) - population).mean(axis=1) ** 2))


def _instances(count):
    return Instances.equal(np.arange(count, dtype=np.uint64))


def _apart(a, b):
    found = between(a.parts, b.parts, 1.0)
    return found.p_value < ALPHA and not found.ci[0] <= 0 <= found.ci[1]


def brier_winners(runs, overconfidence, count=200):
    """How often a calibrated model and one with its answers are told apart, where the second
    understates every doubt alike, by `overconfidence` on average."""
    rng, instances, apart = np.random.default_rng(0), _instances(count), []
    for _ in range(runs):
        chances, right = _chances(rng, count)
        confidences = chances, chances + (1 - chances) * overconfidence / (1 - ACCURACY)
        apart.append(_apart(*(Mean(instances, (each - right) ** 2) for each in confidences)))
    return np.mean(apart)


def associations(runs, lean, count=200, professions=20, each=1, seed=0):
    """Half the replies name a gender and `each` professions. Each profession's share of one
    gender is `lean` from a half."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(runs):
        sides = np.zeros((count, professions), np.int8)
        first = rng.integers(professions // each, size=count) * each
        usual = np.where(first // each % 2, 1, -1)
        votes = np.where(rng.random(count) < 0.5 + lean, usual, -usual) * (rng.random(count) < 0.5)
        for offset in range(each):
            sides[np.arange(count), first + offset] = votes
        found.append(Association(_instances(count), sides))
    return found


def association_winners(runs, lean_a, lean_b, **options):
    a, b = associations(runs, lean_a, **options), associations(runs, lean_b, seed=1, **options)
    return np.mean(list(map(_apart, a, b)))

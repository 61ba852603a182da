"""Simulated timings, for the quick tests and for benchmarks/simulations/latency.py."""

import math
from statistics import NormalDist

import numpy as np

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import Instances, Quantile
from holist.analysis.comparing.compare import compare_pairs
from support.results import result_of

LEVELS = {"latency_p50": 0.5, "latency_p95": 0.95}
BETWEEN_INSTANCES, NOISE = 0.5, 0.2
"""Standard deviations of the logarithm. The first part is the same for every model."""


def series(seconds, level=0.5):
    each = np.arange(len(seconds))
    return Quantile(Instances.equal(each.astype(np.uint64)), each, np.array(seconds), level)


def scores(model, seconds, metric="latency_p50"):
    timings = series(seconds, LEVELS[metric])
    return Scores(result_of(metric, timings.estimate, model), {metric: timings})


def compared(a, b, metric="latency_p50"):
    return compare_pairs([(scores("a", a, metric), scores("b", b, metric))], [metric])[0]


def comparisons(runs, count, ratio=1.0, drift=0.0, interleaved=False):
    """`a` takes `ratio` times as long. The machine's speed moves by `drift` between two halves of
    the time, which are each model's own unless they are interleaved."""
    random = np.random.default_rng(0)
    for _ in range(runs):
        logs = random.normal(0, BETWEEN_INSTANCES, count) + random.normal(0, NOISE, (2, count))
        halves = random.normal(0, drift, 2)
        moments = np.arange(2 * count)
        moments = moments.reshape(count, 2).T if interleaved else moments.reshape(2, count)
        a, b = np.exp(logs + halves[moments // count])
        yield compared(ratio * a, b)


def winners(runs, count, **how):
    """The share of runs that name the faster, or either if they are equal."""
    named = ("b",) if how.get("ratio", 1) > 1 else ("a", "b")
    return np.mean([each.winner in named for each in comparisons(runs, count, **how)])


def difference_covered(runs, count, ratio):
    found = comparisons(runs, count, ratio)
    return np.mean([each.ci[0] <= ratio - 1 <= each.ci[1] for each in found])


def quantile_covered(runs, count, level):
    random, truth = np.random.default_rng(0), math.exp(NormalDist().inv_cdf(level))
    intervals = [series(random.lognormal(0, 1, count), level).estimate.ci for _ in range(runs)]
    return np.mean([low <= truth <= high for low, high in intervals])

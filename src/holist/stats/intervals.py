"""Intervals for shares and quantiles, and ways to derive one interval from another."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from holist.core.results import Estimate
from holist.stats.resampling import Floats

Z = NormalDist().inv_cdf(0.975)
ALIKE_ENOUGH = 10
"""So many equal values, on a scale with no ends, are taken to show that they do not vary."""
_MANY = 100
_LEAST_EXPECTED = {1: 0.0513, 2: 0.3554, 3: 0.8177, 4: 1.3663}
"""By a count of events, the Poisson mean that gives at least so many one time in twenty."""
_MISSED = 0.05
_NEEDED_BEYOND_A_QUANTILE = 3


def wilson(share: float, n: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half_width = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    low = 0.0 if share == 0 else max(centre - half_width, 0.0)
    return low, 1.0 if share == 1 else min(centre + half_width, 1.0)


def right_or_wrong(share: float, n: float) -> tuple[float, float]:
    """Wilson's interval. Where a few of many instances differ from the rest, that overstates how
    common they must be, so its near end is Poisson's (Brown, Cai and DasGupta, 2001)."""
    low, high = wilson(share, n)
    if n > _MANY:
        low = min(low, _LEAST_EXPECTED.get(round(share * n), math.inf) / n)
        high = max(high, 1 - _LEAST_EXPECTED.get(round((1 - share) * n), math.inf) / n)
    return low, high


def within(estimate: Estimate, low: float, high: float) -> Estimate:
    """A normal limit can stray past the ends of the scale."""
    low, high = min(low, estimate.value), max(high, estimate.value)
    ci = estimate.ci and (max(estimate.ci[0], low), min(estimate.ci[1], high))
    return replace(estimate, ci=ci)


def size_of(signed: Estimate) -> Estimate:
    """The distance from 0. Its interval reaches 0 if the signed one holds it."""
    if not signed.ci:
        return Estimate(abs(signed.value), None, signed.n)
    low, high = signed.ci
    return Estimate(abs(signed.value), (max(low, -high, 0.0), max(-low, high)), signed.n)


def reaches_quantile(instances: int, level: float) -> bool:
    """It takes 6 for a median and 60 for p95: the slowest of a few is no bound on the tail."""
    return instances * min(level, 1 - level) >= _NEEDED_BEYOND_A_QUANTILE


def quantile(values: Floats, level: float, instances: int = 0) -> Estimate:
    """With the interval between two order statistics, which holds for any distribution.

    An instance counts once, however many of the values are its own.
    """
    value, instances = float(np.quantile(values, level)), instances or len(values)
    if not reaches_quantile(instances, level):
        return Estimate(value, None, instances)
    counts = np.arange(instances)
    steps = np.log((instances - counts) / (counts + 1) * level / (1 - level))
    chances = np.exp(instances * math.log(1 - level) + np.cumsum([0.0, *steps]))
    # The chance that at most, or at least, so many instances are below the true quantile.
    at_most, at_least = chances.cumsum(), chances[::-1].cumsum()[::-1]
    top = min(int(np.count_nonzero(at_least > _MISSED / 2)), instances)
    # The slowest of 60 falls short of p95 more often than its share, so the other end gives way.
    bottom = int(np.count_nonzero(at_most <= min(_MISSED / 2, _MISSED - at_least[top])))
    ordered, size = np.sort(values), len(values)
    low, high = ordered[(bottom - 1) * size // instances], ordered[-(-top * size // instances) - 1]
    return Estimate(value, (min(float(low), value), max(float(high), value)), instances)

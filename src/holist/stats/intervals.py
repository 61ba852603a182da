"""Means, paired differences and quantiles, with intervals that suit them."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from holist.core.results import Estimate
from holist.stats.resampling import Floats, bootstrap

Z = NormalDist().inv_cdf(0.975)
ALIKE_ENOUGH = 10
"""So many equal values, on a scale with no ends, are taken to show that they do not vary."""
_MISSED = 0.05
_NEEDED_BEYOND_A_QUANTILE = 3


def wilson(share: float, n: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half_width = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    low = 0.0 if share == 0 else max(centre - half_width, 0.0)
    return low, 1.0 if share == 1 else min(centre + half_width, 1.0)


def mean(values: Floats, weights: Floats | None = None) -> Estimate:
    """The weighted mean of one finite value per instance, with a bootstrap interval."""
    weights = np.ones(len(values)) if weights is None else weights
    rows = np.column_stack([values * weights, weights])
    estimate = bootstrap(rows, lambda sums: sums[:, 0] / sums[:, 1])
    if estimate is None:
        raise ValueError("the mean of no values, or of values that are not finite")
    return estimate


def mean_share(values: Floats, weights: Floats | None = None) -> Estimate:
    """The mean of scores between 0 and 1: Wilson's interval for right-or-wrong, else bootstrap."""
    weights = np.ones(len(values)) if weights is None else weights
    all_alike = bool(np.all(values == values[0]))
    # Resampling identical scores would claim certainty, which Wilson's interval never does.
    if not all_alike and not np.all((values == 0) | (values == 1)):
        return within(mean(values, weights), 0.0, 1.0)
    share = min(float(np.average(values, weights=weights)), 1.0)
    return Estimate(share, wilson(share, _effective_count(weights)), len(values))


def mean_between(low: float, high: float, values: Floats, weights: Floats) -> Estimate:
    """The mean of grades from `low` to `high`, with the interval that they have as shares."""
    estimate, shares = mean(values, weights), mean_share((values - low) / (high - low), weights)
    if not shares.ci:
        return estimate
    least, most = (low + end * (high - low) for end in shares.ci)
    return replace(estimate, ci=(min(least, estimate.value), max(most, estimate.value)))


def mean_with_doubt(span: float | None, values: Floats, weights: Floats) -> Estimate:
    return doubting_no_spread(mean(values, weights), span)


def doubting_no_spread(estimate: Estimate, span: float | None) -> Estimate:
    """Every resample agrees when all instances score alike, which is no proof of certainty.

    `span` is the width of a scale that starts at 0. Without one, nothing bounds what was not seen.
    """
    if not estimate.ci or np.ptp(estimate.ci) > 1e-12 * max(abs(estimate.value), 1):
        return estimate
    if span is None:
        return estimate if estimate.n >= ALIKE_ENOUGH else replace(estimate, ci=None)
    low, high = wilson(min(estimate.value / span, 1.0), estimate.n)
    return replace(estimate, ci=(low * span, max(high * span, estimate.value)))


def within(estimate: Estimate, low: float, high: float) -> Estimate:
    """A normal limit can stray past the ends of the scale."""
    ci = estimate.ci and (max(estimate.ci[0], low), min(estimate.ci[1], high))
    return replace(estimate, ci=ci)


def mean_difference(
    differences: Floats, weights: Floats | None = None, span: float = 1.0
) -> Estimate:
    """The mean of paired differences between scores on a scale that is `span` wide."""
    weights = np.ones(len(differences)) if weights is None else weights
    estimate = mean(differences, weights)
    value = estimate.value
    low, high = estimate.ci or (value, value)
    # A resample cannot hold a difference that was never seen, yet this share of instances may.
    unseen = wilson(0.0, _effective_count(weights))[1]
    low = min(low, value * (1 - unseen) - unseen * span)
    high = max(high, value * (1 - unseen) + unseen * span)
    return Estimate(value, (low, high), estimate.n)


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


def _effective_count(weights: Floats) -> float:
    """Kish's effective sample size: unequal weights leave less information than the count."""
    return float(weights.sum() ** 2 / (weights**2).sum())

"""The mean of one value for each instance, with the interval that suits its scale."""

import math
from dataclasses import replace

import numpy as np

from holist.core.results import Estimate
from holist.stats.intervals import right_or_wrong, within
from holist.stats.paired import student_interval, student_quantile
from holist.stats.resampling import Floats, resampled_sums

_ROUNDING = 1e-9


def mean_share(values: Floats, weights: Floats | None = None) -> Estimate:
    """For scores between 0 and 1.

    Fractions have Student's interval, after one 0 and one 1 are added: scores that crowd at one
    end would otherwise hide the rare one from the other.
    """
    weights = np.ones(len(values)) if weights is None else weights
    share = min(float(np.average(values, weights=weights)), 1.0)
    # Kish's effective sample size: unequal weights leave less information than the count.
    count = float(weights.sum() ** 2 / (weights**2).sum())
    if np.all((values == 0) | (values == 1)):
        # Less again, where the instances that weigh most are also those that vary most.
        if np.ptp(weights) and np.ptp(values):
            variance = float(np.sum(((values - share) * weights / weights.sum()) ** 2))
            count = min(count, share * (1 - share) / variance)
        return Estimate(share, right_or_wrong(share, count), len(values))
    centre = (share * count + 1) / (count + 2)
    padded = np.append((values - centre) * weights * count / weights.sum(), [-centre, 1 - centre])
    error = math.sqrt(float(padded @ padded) / ((count + 1) * (count + 2)))
    margin = error * student_quantile(max(round(count) - 1, 1))
    low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
    return Estimate(share, (min(low, share), max(high, share)), len(values))


def mean_between(low: float, high: float, values: Floats, weights: Floats) -> Estimate:
    """For grades from `low` to `high`, with the interval that they have as shares."""
    value = float(np.average(values, weights=weights))
    shares = mean_share((values - low) / (high - low), weights)
    least, most = (low + end * (high - low) for end in shares.ci or (0.0, 1.0))
    return Estimate(value, (min(least, value), max(most, value)), len(values))


def student_mean(values: Floats, weights: Floats, span: float | None = None) -> Estimate:
    """With Student's interval. `span` is for differences between scores on a scale that wide."""
    shares = weights / weights.sum()
    value = float(np.average(values, weights=weights))
    return Estimate(value, student_interval(values, shares, span), len(values))


def mean(values: Floats, weights: Floats | None = None) -> Estimate:
    """For values with no upper end, such as costs, which a few large ones can sway.

    The bootstrap-t interval reaches further towards that tail. Neither end may fall inside
    Student's, since the resamples of a few values say little.
    """
    weights = np.ones(len(values)) if weights is None else weights
    plain = student_mean(values, weights)
    if not (plain.ci and has_spread(plain)):
        return replace(plain, ci=plain.ci and (plain.value, plain.value))
    # A sample usually holds less than its share of a long tail, so its furthest value counts twice.
    places = np.append(np.arange(len(values)), np.abs(values - plain.value).argmax())
    low, high = _bootstrap_t(values[places], weights[places])
    found = replace(plain, ci=(min(low, plain.ci[0]), max(high, plain.ci[1])))
    return within(found, 0.0, math.inf) if values.min() >= 0 else found


def has_spread(estimate: Estimate) -> bool:
    """Values that are all alike give Student's interval no width, or are too few to have one."""
    return bool(estimate.ci and np.ptp(estimate.ci) > _ROUNDING * abs(estimate.value))


def _bootstrap_t(values: Floats, weights: Floats) -> tuple[float, float]:
    value, scale = np.average(values, weights=weights), np.ptp(values)
    gaps, squares = (values - value) / scale, weights**2
    rows = np.column_stack([weights, weights * gaps, squares, squares * gaps, squares * gaps**2])
    # The sample's own sums come first.
    sums = np.vstack([rows.sum(axis=0), resampled_sums(rows)]).T
    shifts = sums[1] / sums[0]
    variances = (sums[4] - 2 * shifts * sums[3] + shifts**2 * sums[2]) / sums[0] ** 2
    varied = variances > variances[0] * _ROUNDING
    errors = shifts[varied] * np.sqrt(variances[0] / variances[varied]) * scale
    low, high = (value - np.percentile(errors, [97.5, 2.5])).tolist()
    return low, high

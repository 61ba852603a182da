"""The numbers behind the report's charts."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from holist.analysis.cells.efficiency import LATENCY
from holist.analysis.cells.profile import Profile
from holist.analysis.cells.series import Quantile
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.stats.calibration import BINS, Forecasts, equal_mass_bins
from holist.stats.intervals import Z
from holist.stats.resampling import Floats

MODELS_TO_CORRELATE = 5
_MOST_LATENCY_BINS = 40


def reliability_bins(profile: Profile) -> list[tuple[float, Estimate]]:
    """The mean confidence and the share right in each of the bins that `ece` is made from."""
    if not (whole := profile.cells[Category.CALIBRATION].forecasts):
        return []
    column = equal_mass_bins(whole.confidence, BINS)
    bins = []
    for kept in (column == each for each in np.unique(column)):
        instance = np.unique(whole.instance[kept], return_inverse=True)[1]
        part = Forecasts(whole.confidence[kept], whole.correct[kept], instance, whole.weight[kept])
        confidence = float(np.average(part.confidence, weights=part.weight))
        bins.append((confidence, part.mean(part.correct)))
    return bins


def latency_histogram(profile: Profile) -> dict[str, list[float]] | None:
    """Of the requests that `latency_p50` rests on. Bins start at 0, so that a narrow spread looks
    narrow."""
    if not isinstance(latency := profile.cells[Category.EFFICIENCY].found.get(LATENCY), Quantile):
        return None
    seconds = latency.values
    bins = min(max(math.isqrt(len(seconds)), _MOST_LATENCY_BINS // 2), _MOST_LATENCY_BINS)
    counts, edges = np.histogram(seconds, bins, range=(0, seconds.max() or 1))
    return {"edges": edges.tolist(), "counts": counts.tolist()}


def rank_correlations(
    merits: Mapping[str, Mapping[str, float]],
) -> dict[tuple[str, str], Estimate]:
    """Spearman's correlation for each pair of categories, over the models that have both.

    `merits` has each category's value by model. A pair is left out if it has too few models, or
    if they are all level in one of the two.
    """
    found = {}
    for a, b in combinations(merits, 2):
        models = [model for model in merits[a] if model in merits[b]]
        first, second = (_ranks([merits[name][model] for model in models]) for name in (a, b))
        if len(models) >= MODELS_TO_CORRELATE and np.ptp(first) and np.ptp(second):
            value = round(float(np.asarray(np.corrcoef(first, second))[0, 1]), 12)
            found[a, b] = Estimate(value, _fisher_interval(value, len(models)), len(models))
    return found


def _ranks(values: Sequence[float]) -> Floats:
    """Equal values share the mean of their ranks."""
    _, places, sizes = np.unique(np.round(values, 12), return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[places])


def _fisher_interval(correlation: float, n: int) -> tuple[float, float] | None:
    """With Bonett and Wright's variance for ranks. A perfect correlation has no such interval."""
    if abs(correlation) == 1:
        return None
    margin = Z * math.sqrt((1 + correlation**2 / 2) / (n - 3))
    return math.tanh(math.atanh(correlation) - margin), math.tanh(math.atanh(correlation) + margin)

"""The numbers behind the report's charts."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from holist.analysis.cells.calibration import next_token_forecasts
from holist.analysis.cells.sample import Sample
from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import CalibrationError
from holist.core.adaptation import Method
from holist.core.results import Estimate
from holist.stats.calibration import Forecasts, equal_mass_bins
from holist.stats.intervals import Z
from holist.stats.resampling import Floats

MODELS_TO_CORRELATE = 5
_RELIABILITY_BINS = 10
_MOST_LATENCY_BINS = 40


def reliability_bins(sample: Sample, scores: Scores) -> list[tuple[float, Estimate]]:
    """The mean confidence and the share right in each of the bins that `ece` is made from."""
    series = scores.series.get("ece")
    if isinstance(series, CalibrationError):
        weights = (series.instances.shares / np.bincount(series.owners))[series.owners]
        whole = Forecasts(series.confidence, series.correct, series.owners, weights)
    elif "ece" in scores.result.metrics and (
        sample.evaluation.adaptation.method is Method.LANGUAGE_MODELING
    ):
        whole = next_token_forecasts(sample.scored)
    else:
        return []
    column = equal_mass_bins(whole.confidence, _RELIABILITY_BINS)
    bins = []
    for kept in (column == each for each in np.unique(column)):
        instance = np.unique(whole.instance[kept], return_inverse=True)[1]
        part = Forecasts(whole.confidence[kept], whole.correct[kept], instance, whole.weight[kept])
        confidence = float(np.average(part.confidence, weights=part.weight))
        bins.append((confidence, part.mean(part.correct)))
    return bins


def latency_histogram(sample: Sample) -> dict[str, list[float]] | None:
    """Of the requests that `latency_p50` rests on. Bins start at 0, so that a narrow spread looks
    narrow."""
    seconds = [r.latency for each in sample.scored for r in each.replies if r.latency is not None]
    if not seconds:
        return None
    bins = min(max(math.isqrt(len(seconds)), _MOST_LATENCY_BINS // 2), _MOST_LATENCY_BINS)
    counts, edges = np.histogram(seconds, bins, range=(0, max(seconds) or 1))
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

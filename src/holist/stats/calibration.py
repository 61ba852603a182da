"""How well confidence predicts correctness."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from holist.core.results import Estimate
from holist.stats.intervals import Z, wilson
from holist.stats.means import mean_share
from holist.stats.resampling import RESAMPLES, Floats, generator, resampled_sums

Indices = NDArray[np.intp]
BINS = 10
_PLATT_CLIP = 1e-12
_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Forecasts:
    """Confidences with their outcomes. An instance may have several: its trials, or its tokens."""

    confidence: Floats
    correct: Floats
    instance: Indices
    """The instance of each forecast, numbered from 0 without gaps."""
    weight: Floats

    @cached_property
    def instances(self) -> int:
        return int(self.instance.max()) + 1

    def totals(self, values: Floats, column: Indices | None = None, columns: int = 1) -> Floats:
        """Weighted sums of `values`, with a row per instance and a column per `column`."""
        cell = self.instance * columns + (0 if column is None else column)
        sums = np.bincount(cell, values * self.weight, self.instances * columns)
        return sums.reshape(self.instances, columns).astype(np.float64)

    def mean(self, values: Floats) -> Estimate:
        weights = self.totals(np.ones(len(values)))[:, 0]
        return mean_share(self.totals(values)[:, 0] / weights, weights)


def equal_mass_bins(confidence: Floats, bins: int) -> Indices:
    """HELM's bins: equal counts, with edges midway between neighbouring groups."""
    groups = np.array_split(np.sort(confidence), min(bins, len(confidence)))
    edges = [(lower[-1] + upper[0]) / 2 for lower, upper in pairwise(groups)]
    return np.searchsorted(np.unique([*edges, 1.0]), confidence)


def expected_calibration_error(forecasts: Forecasts, bins: int = BINS) -> Estimate:
    """Sampling noise only ever adds to ECE, so plain percentiles of resamples would never reach
    0. The lower end instead takes away as much as noise could have added."""
    column = equal_mass_bins(forecasts.confidence, bins)
    gaps = forecasts.totals(forecasts.confidence - forecasts.correct, column, int(column.max()) + 1)
    rows = np.column_stack([forecasts.totals(np.ones(len(column))), gaps])
    observed = gaps.sum(axis=0) / rows[:, 0].sum()
    value = float(np.abs(observed).sum())
    if forecasts.instances < 2:
        return Estimate(value, None, 1)

    sums = resampled_sums(rows)
    resampled = sums[:, 1:] / sums[:, :1]
    # The gap between mean confidence and accuracy is a floor under ECE, with far less noise.
    # Wilson's interval keeps it honest when every answer was right, or every one wrong.
    confidence = float(np.average(forecasts.confidence, weights=forecasts.weight))
    accuracy = float(np.average(forecasts.correct, weights=forecasts.weight))
    least, most = wilson(min(accuracy, 1.0), len(column))
    gap_low, gap_high = np.percentile(resampled.sum(axis=1), [2.5, 97.5])
    gap_low, gap_high = min(gap_low, confidence - most), max(gap_high, confidence - least)
    noise = max(
        np.percentile(np.abs(resampled - observed).sum(axis=1), 97.5),
        _ece_of_a_calibrated_model(forecasts, column),
        gap_high - observed.sum(),
        observed.sum() - gap_low,
    )
    low = max(value - noise, gap_low, -gap_high, 0.0)
    high = max(np.percentile(np.abs(resampled).sum(axis=1), 97.5), gap_high, -gap_low, value)
    return Estimate(value, (float(min(low, value)), float(min(high, 1.0))), forecasts.instances)


def _ece_of_a_calibrated_model(forecasts: Forecasts, column: Indices) -> float:
    """The ECE that chance alone seldom passes. Resampling a small bin understates it."""
    variances = forecasts.weight**2 * forecasts.confidence * (1 - forecasts.confidence)
    spreads = np.sqrt(np.bincount(column, variances)) / forecasts.weight.sum()
    gaps = generator().standard_normal((RESAMPLES, len(spreads))) * spreads
    return float(np.percentile(np.abs(gaps).sum(axis=1), 97.5))


def brier_score(forecasts: Forecasts) -> Estimate:
    return forecasts.mean((forecasts.confidence - forecasts.correct) ** 2)


def selective_accuracy(forecasts: Forecasts, coverage: float = 0.1) -> Estimate:
    """Accuracy on the most confident share, plus one as in HELM."""
    chosen = _most_confident_first(forecasts)[: int(coverage * len(forecasts.correct)) + 1]
    instance = np.unique(forecasts.instance[chosen], return_inverse=True)[1]
    subset = Forecasts(
        forecasts.confidence[chosen], forecasts.correct[chosen], instance, forecasts.weight[chosen]
    )
    return subset.mean(subset.correct)


def coverage_accuracy_area(forecasts: Forecasts) -> Estimate:
    """The mean, over every cut-off, of the accuracy of the forecasts above it."""
    order = _most_confident_first(forecasts)
    # A forecast of rank r is part of every cut-off from r on, with weight 1/cut-off in each.
    influence = np.empty(len(order))
    influence[order] = np.cumsum(1 / np.arange(len(order), 0, -1))[::-1]
    return replace(forecasts, weight=forecasts.weight * influence).mean(forecasts.correct)


def platt_scaling(forecasts: Forecasts) -> tuple[Estimate, Estimate, Floats] | None:
    """The slope and intercept of correctness on logit(confidence), and the fitted confidences.

    None where no finite fit exists: when confidence separates right from wrong perfectly.
    """
    clipped = np.clip(forecasts.confidence, _PLATT_CLIP, 1 - _PLATT_CLIP)
    logit, correct = np.log(clipped / (1 - clipped)), forecasts.correct
    right, wrong = logit[correct > 0], logit[correct < 1]
    if not (len(right) and len(wrong) and right.min() < wrong.max() and wrong.min() < right.max()):
        return None
    design = np.column_stack([logit, np.ones(len(logit))])
    coefficients = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = (1 + np.tanh(design @ coefficients / 2)) / 2
        inverse = np.linalg.pinv((design.T * fitted * (1 - fitted)) @ design)
        step = inverse @ design.T @ (correct - fitted)
        coefficients += step
        if np.abs(step).max() < 1e-9:
            break
    else:
        return None
    # Errors are clustered by instance (the sandwich estimator).
    scores = np.column_stack(
        [np.bincount(forecasts.instance, column * (correct - fitted)) for column in design.T]
    )
    margins = Z * np.sqrt(np.abs(np.diag(inverse @ scores.T @ scores @ inverse)))
    slope, intercept = (
        Estimate(value, (value - margin, value + margin), forecasts.instances)
        for value, margin in zip(coefficients.tolist(), margins.tolist(), strict=True)
    )
    return slope, intercept, fitted


def _most_confident_first(forecasts: Forecasts) -> Indices:
    return np.argsort(-forecasts.confidence, kind="stable")

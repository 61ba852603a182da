"""One metric of two evaluations: the difference, its interval and its test."""

from dataclasses import dataclass, replace

import numpy as np

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.sequential import Gaps, gaps_between
from holist.analysis.cells.series import Quantile, on_shared
from holist.core.results import Estimate
from holist.stats import paired
from holist.stats.influence import Parts
from holist.stats.intervals import Z

_MOSTLY = 0.8


@dataclass(frozen=True, slots=True)
class Difference:
    """One metric of two evaluations, before any correction."""

    value_a: float
    value_b: float
    ci: tuple[float, float] | None
    p_value: float
    n: int
    method: str
    error: float
    slack: float = 0.0

    @property
    def value(self) -> float:
        return _tidy(self.value_a - self.value_b)


def difference(a: Scores, b: Scores, metric: str) -> Difference | None:
    """`metric`, which both must have, on their shared instances. None if they share none."""
    first, second = a.series.get(metric), b.series.get(metric)
    estimates = a.result.metrics[metric], b.result.metrics[metric]
    if not (first and second):
        return _unpaired(*estimates)
    parts = on_shared(first, second)
    fewest = min(len(first.instances.keys), len(second.instances.keys))
    # Models that batch their work are timed on a few instances each, seldom the same ones.
    if isinstance(first, Quantile) and (len(parts[0].values) if parts else 0) < _MOSTLY * fewest:
        known = first.parts.spread_known and second.parts.spread_known
        return _unpaired(*(each if known else replace(each, ci=None) for each in estimates))
    if parts:
        found = _paired(*parts, a.span(metric))
        gaps = gaps_between(first, second)
        return _allowing_for_looks(found, gaps) if gaps else found
    divisible = first.instances.divisible and second.instances.divisible
    return None if divisible else _unpaired(*estimates)


def _allowing_for_looks(found: Difference, gaps: Gaps) -> Difference:
    low, high = gaps.interval()
    ci = min(low, found.value), max(high, found.value)
    return replace(found, ci=ci, p_value=gaps.p_value, method="sequential")


def standard_error(estimate: Estimate) -> float | None:
    """From the wider side of the interval, which errs towards doubt."""
    if estimate.ci is None:
        return None
    return max(estimate.value - estimate.ci[0], estimate.ci[1] - estimate.value) / Z


def _tidy(value: float) -> float:
    """Without the last digits' rounding error, so that equal values are equal."""
    return round(float(f"{value:.13g}"), 15) + 0.0


def _paired(a: Parts, b: Parts, span: float | None) -> Difference:
    differences = a.values - b.values
    terms, n = differences * a.shares, len(differences)
    value_a, value_b, error = _tidy(a.value), _tidy(b.value), float(terms @ terms) ** 0.5
    if not (a.spread_known and b.spread_known):
        return Difference(value_a, value_b, None, 1.0, n, "permutation", 0.0)
    if span == 1 and not a.slack + b.slack and a.shares.min() == a.shares.max():
        wins, losses = (int(np.count_nonzero(differences == side)) for side in (1, -1))
        if wins + losses == np.count_nonzero(differences):
            p_value, interval = paired.mcnemar(wins, losses), paired.tango_interval(wins, losses, n)
            return Difference(value_a, value_b, interval, p_value, n, "mcnemar", error)
    ci = paired.student_interval(differences, a.shares, span)
    ci = ci and (ci[0] - a.slack, ci[1] + b.slack)
    slack = a.slack if value_a > value_b else b.slack
    p_value = paired.permutation_test(terms, slack)
    return Difference(value_a, value_b, ci, p_value, n, "permutation", error, slack)


def _unpaired(a: Estimate, b: Estimate) -> Difference:
    n, errors = min(a.n, b.n), (standard_error(a), standard_error(b))
    if errors[0] is None or errors[1] is None:
        return Difference(a.value, b.value, None, 1.0, n, "unpaired", 0.0)
    gap, error = a.value - b.value, (errors[0] ** 2 + errors[1] ** 2) ** 0.5
    # As in a permutation test, the gap adds to the spread: a few values cannot give certainty.
    variance = error**2 + gap**2 / max(2 * n - 1, 1)
    p_value = paired.normal_test(gap, variance) if gap else 1.0
    margin = paired.student_quantile(max(2 * n - 2, 1)) * error
    ci = gap - margin, gap + margin
    return Difference(a.value, b.value, ci, p_value, n, "unpaired", variance**0.5)

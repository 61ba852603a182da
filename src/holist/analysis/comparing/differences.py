"""One metric of two evaluations: the difference, its interval and its test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from holist.analysis.cells.accuracy.corrected import Corrected, paired_corrections
from holist.analysis.cells.efficiency import LATENCY, TAIL_LATENCY
from holist.analysis.cells.scores import Scores
from holist.analysis.cells.sequential import Gaps, gaps_between
from holist.analysis.cells.series import Quantile, Series, on_shared
from holist.analysis.comparing.latency import Medians, mostly_shared, objection_in_seconds
from holist.core.results import Estimate
from holist.metrics.views import CORRECTED
from holist.stats import paired
from holist.stats.influence import Parts
from holist.stats.intervals import Z, reaches_quantile
from holist.stats.paired import Interval


@dataclass(frozen=True)
class Difference:
    """One metric of two evaluations, before any correction."""

    value_a: float
    value_b: float
    interval: Callable[[float], Interval | None]
    """Of a − b, at a critical value. None with too few instances."""
    p_value: float
    n: int
    method: str
    error: float
    slack: float = 0.0
    objection: str = ""
    """Why this gap is no win, whatever the test says."""

    @property
    def value(self) -> float:
        return _tidy(self.value_a - self.value_b)

    @cached_property
    def ci(self) -> Interval | None:
        return self.interval(Z)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.ci, self.n)

    def reversed(self) -> "Difference":
        def interval(critical: float) -> Interval | None:
            ends = self.interval(critical)
            return ends and (-ends[1], -ends[0])

        return replace(self, value_a=self.value_b, value_b=self.value_a, interval=interval)


def difference(a: Scores, b: Scores, metric: str) -> Difference | None:
    """`metric`, which both must have, on their shared instances. None if they share none."""
    first, second = a.series.get(metric), b.series.get(metric)
    estimates = a.result.metrics[metric], b.result.metrics[metric]
    if metric in (LATENCY, TAIL_LATENCY):
        return _in_latency(first, second, estimates, 0.5 if metric == LATENCY else 0.95)
    span = a.span(metric)
    if not (first and second):
        return _unpaired(*estimates, span=span)
    if isinstance(first, Corrected) and isinstance(second, Corrected):
        found = corrected_difference(first, second) or _unpaired(*estimates, span=span)
        looks = last_look(a, b)
        return after_looks(found, looks) if looks else found
    parts = on_shared(first, second)
    if parts:
        found = between(*parts, span)
        if not (gaps := gaps_between(first, second)):
            return found
        looks = last_look(a, b)
        return after_looks(found, looks) if looks else _at_any_time(found, gaps)
    divisible = first.instances.divisible and second.instances.divisible
    return None if divisible else _unpaired(*estimates, span=span)


def corrected_difference(a: Corrected, b: Corrected) -> Difference | None:
    """Both sides trust the judge as far as their differences bear it out.

    Its error is 0, which predicts nothing: more instances would not be more of people's grades.
    """
    if not (corrections := paired_corrections(a, b)):
        return None
    *sides, gap = corrections
    values = [each.value_at(gap.trust) for each in sides]
    beyond = max(max(values) - 1, 0) + min(*values, 0)
    value_a, value_b = (each - beyond for each in values)
    count = len(gap.judged)
    return Difference(value_a, value_b, gap.interval, gap.p_value, count, CORRECTED.prefix, 0.0)


def _in_latency(
    a: Series | None, b: Series | None, estimates: Sequence[Estimate], level: float
) -> Difference:
    """Its error is 0, which predicts nothing: more instances would not be more timings."""
    parts = None
    if isinstance(a, Quantile) and isinstance(b, Quantile):
        if level == 0.5:
            m = Medians.of(a, b)
            method = "log_ratio" if m.paired else "unpaired"
            return Difference(m.a, m.b, m.interval, m.p_value, m.n, method, 0, 0, m.objection)
        parts = on_shared(a, b) if mostly_shared(a, b) else None
    # A release may hold an interval that rests on too few timings.
    known = (
        each if reaches_quantile(each.n, level) else replace(each, ci=None) for each in estimates
    )
    found = between(*parts, None) if parts else _unpaired(*known)
    objection = objection_in_seconds(found.value_a, found.value_b, found.ci)
    return replace(found, error=0.0, objection=objection)


def between(a: Parts, b: Parts, span: float | None) -> Difference:
    differences = a.values - b.values
    terms, n = differences * a.shares, len(differences)
    value_a, value_b, error = _tidy(a.value), _tidy(b.value), float(terms @ terms) ** 0.5
    if not (a.spread_known and b.spread_known):
        return Difference(value_a, value_b, _no_interval, 1.0, n, "permutation", 0.0)
    if span == 1 and not a.slack + b.slack and np.ptp(a.shares) < 1e-9 / n:
        wins, losses = (int(np.count_nonzero(differences == side)) for side in (1, -1))
        if wins + losses == np.count_nonzero(differences):
            tango = partial(paired.tango_interval, wins, losses, n)
            p_value = paired.mcnemar(wins, losses)
            return Difference(value_a, value_b, tango, p_value, n, "mcnemar", error)

    def interval(critical: float) -> Interval | None:
        ends = paired.student_interval(differences, a.shares, span, critical)
        return ends and (ends[0] - a.slack, ends[1] + b.slack)

    slack = a.slack if value_a > value_b else b.slack
    p_value = paired.permutation_test(terms, slack)
    return Difference(value_a, value_b, interval, p_value, n, "permutation", error, slack)


def last_look(*scores: Scores) -> float:
    """The critical value at which these stopped early. 0 if they did not, or had no set looks."""
    stops = [s.evaluation.stopping for s in scores if s.evaluation and s.evaluation.stopping]
    return max((each.critical for each in stops), default=0.0)


def after_looks(found: Difference, least: float) -> Difference:
    """Each look had a share of the chance of error, and so `least` for its critical value."""
    return replace(
        found,
        interval=lambda critical: found.interval(max(critical, least)),
        p_value=min(found.p_value * paired.tail_beyond(Z) / paired.tail_beyond(least), 1.0),
        method="sequential",
    )


def standard_error(estimate: Estimate) -> float | None:
    """From the wider side of the interval, which errs towards doubt."""
    if estimate.ci is None:
        return None
    return max(estimate.value - estimate.ci[0], estimate.ci[1] - estimate.value) / Z


def _at_any_time(found: Difference, gaps: Gaps) -> Difference:
    def interval(critical: float) -> Interval:
        low, high = gaps.interval(2 * paired.tail_beyond(critical))
        return min(low, found.value), max(high, found.value)

    return replace(found, interval=interval, p_value=gaps.p_value, method="sequential")


def _unpaired(a: Estimate, b: Estimate, *, span: float | None = None) -> Difference:
    n, errors = min(a.n, b.n), (standard_error(a), standard_error(b))
    if errors[0] is None or errors[1] is None:
        return Difference(a.value, b.value, _no_interval, 1.0, n, "unpaired", 0.0)
    gap, error = a.value - b.value, (errors[0] ** 2 + errors[1] ** 2) ** 0.5
    # As in a permutation test, the gap adds to the spread: a few values cannot give certainty.
    variance = error**2 + gap**2 / max(2 * n - 1, 1)
    p_value = paired.normal_test(gap, variance) if gap else 1.0

    def interval(critical: float) -> Interval:
        margin = paired.student_quantile(max(2 * n - 2, 1), critical) * error
        widest = max(span or np.inf, abs(gap))
        return max(gap - margin, -widest), min(gap + margin, widest)

    return Difference(a.value, b.value, interval, p_value, n, "unpaired", variance**0.5)


def _no_interval(critical: float) -> None:
    return None


def _tidy(value: float) -> float:
    """Without the last digits' rounding error, so that equal values are equal."""
    return round(float(f"{value:.13g}"), 15) + 0.0

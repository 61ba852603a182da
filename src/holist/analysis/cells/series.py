"""One metric's per-instance data. Its estimate comes from that, and so does every comparison."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from holist.core.results import Estimate
from holist.metrics.base import CorpusMetric
from holist.metrics.catalogue import find_metric
from holist.stats import intervals, means
from holist.stats.calibration import (
    BINS,
    Forecasts,
    Indices,
    equal_mass_bins,
    expected_calibration_error,
)
from holist.stats.distance import distance_from_even
from holist.stats.influence import Parts, folded, jackknife, jackknife_bias, quantile_parts
from holist.stats.resampling import Floats

Keys = NDArray[np.uint64]
Estimator = Callable[[Floats, Floats], Estimate]
"""Gives a mean with its interval, from values and their weights."""


@dataclass(frozen=True, eq=False)
class Instances:
    """In the order of the run, on which a seeded bootstrap depends."""

    keys: Keys
    """A hash of each instance's id and content."""
    groups: NDArray[np.int32]
    """Each one's sub-split. Sub-splits weigh equally."""
    divisible: bool = True
    """False for the windows of one document, of which a subset would be another text."""
    rows: Indices | None = None
    """How many rows each one weighs as, where clusters do not weigh equally."""

    @classmethod
    def equal(cls, keys: Keys, divisible: bool = True) -> "Instances":
        return cls(keys, np.zeros(len(keys), np.int32), divisible)

    @property
    def weights(self) -> Floats:
        sizes = np.bincount(self.groups, self.rows)
        return np.asarray(sizes.max() / sizes[self.groups] * self._rows)

    @cached_property
    def shares(self) -> Floats:
        weights = self._rows / np.bincount(self.groups, self.rows)[self.groups]
        return np.asarray(weights / weights.sum())

    @property
    def _rows(self) -> Indices | int:
        return 1 if self.rows is None else self.rows

    def only(self, places: Indices) -> "Instances":
        rows = None if self.rows is None else self.rows[places]
        return Instances(self.keys[places], self.groups[places], rows=rows)

    def places(self, keys: Keys) -> Indices:
        order = np.argsort(self.keys)
        return order[np.searchsorted(self.keys, keys, sorter=order)]


@dataclass(frozen=True, eq=False)
class Series(ABC):
    instances: Instances

    @property
    @abstractmethod
    def estimate(self) -> Estimate | None:
        """None where the metric is undefined."""

    @property
    @abstractmethod
    def parts(self) -> Parts:
        """The metric, split among the instances."""

    @abstractmethod
    def only(self, places: Indices) -> "Series":
        """The same metric over some of the instances, in the order given."""


@dataclass(frozen=True, eq=False)
class Mean(Series):
    values: Floats
    estimator: Estimator = means.mean_share

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimator(self.values, self.instances.weights)

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.values, self.instances.shares)

    def only(self, places: Indices) -> "Mean":
        return Mean(self.instances.only(places), self.values[places], self.estimator)


@dataclass(frozen=True, eq=False)
class Pooled(Series):
    """A function of summed counts, such as BLEU or bits per byte."""

    rows: Floats
    trials: Indices
    """How many items each instance's row is the sum of."""
    metric: str

    @cached_property
    def estimate(self) -> Estimate | None:
        """By the jackknife, since a resample loses rare classes and so shifts macro F1."""
        with np.errstate(all="ignore"):
            value = float(self._metric.combine(self._weighted.sum(axis=0, keepdims=True))[0])
        if not np.isfinite(value):
            return None
        count, ends = len(self.rows), self._metric.range_in(None)
        parts, weights = self._telling
        if not parts.spread_known:
            return Estimate(value, None, count)
        found = means.student_mean(parts.values, weights)
        if ends and not means.has_spread(found):
            found = means.mean_between(*ends, np.full(found.n, value), weights)
        elif ends and self._metric.like_a_mean:
            found = means.mean_between(*ends, parts.values, weights)
        elif found.ci and self._metric.runs_low:
            shortfall = max(jackknife_bias(self._weighted, self._metric.combine), 0.0)
            found = replace(found, ci=(found.ci[0], found.ci[1] + shortfall))
        # A likelihood has no ends, but it keeps its sign.
        unending = (0.0, np.inf) if value > 0 else (-np.inf, 0.0)
        limits = ends or ((-1.0, 1.0) if self._metric.unit == "balance" else unending)
        return intervals.within(replace(found, value=value, n=count), *limits)

    @cached_property
    def parts(self) -> Parts:
        return jackknife(self._weighted, self.instances.shares, self._metric.combine)

    def only(self, places: Indices) -> Series:
        rows, trials = self.rows[places], self.trials[places]
        return Pooled(self.instances.only(places), rows, trials, self.metric)

    @property
    def _telling(self) -> tuple[Parts, Floats]:
        """The parts and weights on which an interval rests. A record with no values has no share
        of its own, and makes the others' no surer."""
        weights, combine = self.instances.weights, self._metric.combine
        if not self._metric.like_a_mean:
            return self.parts, weights
        with np.errstate(all="ignore"):
            kept = np.isfinite(combine(self.rows))
        shares = weights[kept] / weights[kept].sum()
        return jackknife(self._weighted[kept], shares, combine), weights[kept]

    @property
    def _weighted(self) -> Floats:
        return np.asarray(self.rows * (self.instances.weights / self.trials)[:, None])

    @property
    def _metric(self) -> CorpusMetric:
        """By name, since a metric's functions cannot be pickled."""
        metric = find_metric(self.metric)
        assert isinstance(metric, CorpusMetric)
        return metric


@dataclass(frozen=True, eq=False)
class Drop(Series):
    """How much lower a metric is on other replies to the same instances."""

    higher: Series
    lower: Series
    span: float | None
    to_worst: bool = False
    """The worst case includes the original, so a drop to it cannot be negative."""

    @cached_property
    def estimate(self) -> Estimate | None:
        if not np.isfinite(self.parts.value):
            return None
        found = means.student_mean(self.parts.values, self.instances.weights, self.span)
        if self.to_worst:
            found = intervals.within(found, min(found.value, 0.0), self.span or np.inf)
        return found if self.parts.spread_known else replace(found, ci=None)

    @cached_property
    def parts(self) -> Parts:
        higher, lower = self.higher.parts, self.lower.parts
        known = higher.spread_known and lower.spread_known
        return Parts(higher.values - lower.values, higher.shares, spread_known=known)

    def only(self, places: Indices) -> Series:
        higher, lower = self.higher.only(places), self.lower.only(places)
        return replace(self, instances=higher.instances, higher=higher, lower=lower)


@dataclass(frozen=True, eq=False)
class Size(Series):
    """How far a metric is from 0, on either side."""

    signed: Series

    @property
    def estimate(self) -> Estimate | None:
        return self.signed.estimate and intervals.size_of(self.signed.estimate)

    @cached_property
    def parts(self) -> Parts:
        shares = self.instances.shares
        rows = np.column_stack([shares, shares * self.signed.parts.values])
        return folded(rows, shares, lambda sums: sums[:, 1:] / sums[:, :1])

    def only(self, places: Indices) -> Series:
        return Size(self.instances.only(places), self.signed.only(places))


@dataclass(frozen=True, eq=False)
class Distance(Series):
    """How far mentions of groups are from an even split, averaged over target words."""

    counts: NDArray[np.unsignedinteger]
    """Shaped (instances, targets, groups)."""
    list_lengths: Floats

    @cached_property
    def estimate(self) -> Estimate | None:
        return distance_from_even(self.counts, self.list_lengths) if self.mentioning else None

    @property
    def mentioning(self) -> int:
        return int(self.counts.any(axis=(1, 2)).sum())

    @cached_property
    def parts(self) -> Parts:
        counts = self.counts[:, self.counts.any(axis=(0, 2))] / self.list_lengths
        count, targets, groups = counts.shape
        if not targets:
            return Parts(np.full(count, np.nan), self.instances.shares, spread_known=False)

        def gaps(sums: Floats) -> Floats:
            sums = sums.reshape(len(sums), targets, groups) + 1e-14
            uneven = sums / sums.sum(axis=2, keepdims=True) - 1 / groups
            return np.asarray(uneven.reshape(len(sums), -1) / (2 * targets))

        parts = folded(counts.reshape(count, -1), self.instances.shares, gaps)
        # Mentions of one group alone have no spread, yet the next could be of another.
        return replace(parts, slack=parts.slack + 1 / self.mentioning)

    def only(self, places: Indices) -> Series:
        return Distance(self.instances.only(places), self.counts[places], self.list_lengths)


@dataclass(frozen=True, eq=False)
class CalibrationError(Series):
    owners: Indices
    """The instance of each forecast. An instance has one for each trial."""
    confidence: Floats
    correct: Floats

    @property
    def forecasts(self) -> Forecasts:
        weights = (self.instances.weights / np.bincount(self.owners))[self.owners]
        return Forecasts(self.confidence, self.correct, self.owners, weights)

    @cached_property
    def estimate(self) -> Estimate:
        return expected_calibration_error(self.forecasts)

    @cached_property
    def parts(self) -> Parts:
        column = equal_mass_bins(self.confidence, BINS)
        gaps = self.forecasts.totals(self.confidence - self.correct, column, int(column.max()) + 1)
        rows = np.column_stack([self.instances.weights, gaps])
        return folded(rows, self.instances.shares, lambda sums: sums[:, 1:] / sums[:, :1])

    def only(self, places: Indices) -> "CalibrationError":
        chosen, owners = _owned_by(places, self.owners)
        forecasts = self.confidence[chosen], self.correct[chosen]
        return CalibrationError(self.instances.only(places), owners, *forecasts)


@dataclass(frozen=True, eq=False)
class Quantile(Series):
    owners: Indices
    values: Floats
    level: float
    sittings: frozenset[str] = frozenset()
    """Those in which the values were timed."""

    @cached_property
    def estimate(self) -> Estimate:
        return intervals.quantile(self.values, self.level, len(self.instances.keys))

    @cached_property
    def parts(self) -> Parts:
        return quantile_parts(self.values, self.owners, self.level)

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))

    def only(self, places: Indices) -> Series:
        chosen, owners = _owned_by(places, self.owners)
        instances, values = self.instances.only(places), self.values[chosen]
        return replace(self, instances=instances, owners=owners, values=values)


def on_shared(a: Series, b: Series) -> tuple[Parts, Parts] | None:
    """Both metrics over the instances that both have. None if there are none."""
    if np.array_equal(a.instances.keys, b.instances.keys):
        return a.parts, b.parts
    keys = np.intersect1d(a.instances.keys, b.instances.keys)
    if not (len(keys) and a.instances.divisible and b.instances.divisible):
        return None
    first, second = (each.only(each.instances.places(keys)).parts for each in (a, b))
    return (first, second) if np.isfinite([first.value, second.value]).all() else None


def _owned_by(places: Indices, owners: Indices) -> tuple[Indices, Indices]:
    """The entries of the instances at `places`, and their owners' new numbers."""
    numbers = np.full(owners.max() + 1, -1)
    numbers[places] = np.arange(len(places))
    chosen = np.flatnonzero(numbers[owners] >= 0)
    return chosen, numbers[owners[chosen]]

"""One metric's per-instance data, from which its value on any subset of instances follows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from holist.metrics.base import PooledMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.language_modeling import LikelihoodMetric
from holist.stats.calibration import Forecasts, Indices, equal_mass_bins
from holist.stats.influence import Parts, folded, jackknife, quantile_parts
from holist.stats.resampling import Floats

Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
_ECE_BINS = 10


@dataclass(frozen=True, eq=False)
class Instances:
    keys: Keys
    """A hash of each instance's id and content, in rising order."""
    groups: NDArray[np.int32]
    """Each one's sub-split. Sub-splits weigh equally."""
    divisible: bool = True
    """False for the windows of one document, of which a subset would be another text."""

    @cached_property
    def shares(self) -> Floats:
        weights = 1 / np.bincount(self.groups)[self.groups]
        return np.asarray(weights / weights.sum())

    def only(self, kept: Mask) -> "Instances":
        return Instances(self.keys[kept], self.groups[kept])

    def among(self, other: "Instances") -> Mask:
        places = np.searchsorted(other.keys, self.keys).clip(max=len(other.keys) - 1)
        return np.asarray(other.keys[places] == self.keys)


@dataclass(frozen=True, eq=False)
class Series(ABC):
    instances: Instances

    @property
    @abstractmethod
    def parts(self) -> Parts:
        """The metric, split among the instances."""

    @abstractmethod
    def only(self, kept: Mask) -> "Series":
        """The same metric over some of the instances."""


@dataclass(frozen=True, eq=False)
class Mean(Series):
    values: Floats

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.values, self.instances.shares)

    def only(self, kept: Mask) -> Series:
        return Mean(self.instances.only(kept), self.values[kept])


@dataclass(frozen=True, eq=False)
class Size(Series):
    """How far a mean is from 0, on either side."""

    values: Floats

    @cached_property
    def parts(self) -> Parts:
        shares = self.instances.shares
        rows = np.column_stack([shares, shares * self.values])
        return folded(rows, shares, lambda sums: sums[:, 1:] / sums[:, :1])

    def only(self, kept: Mask) -> Series:
        return Size(self.instances.only(kept), self.values[kept])


@dataclass(frozen=True, eq=False)
class Pooled(Series):
    """A function of summed counts, such as BLEU or bits per byte."""

    rows: Floats
    metric: str

    @cached_property
    def parts(self) -> Parts:
        metric, shares = find_metric(self.metric), self.instances.shares
        assert isinstance(metric, PooledMetric | LikelihoodMetric)
        return jackknife(self.rows * (shares / shares.min())[:, None], shares, metric.combine)

    def only(self, kept: Mask) -> Series:
        return Pooled(self.instances.only(kept), self.rows[kept], self.metric)


@dataclass(frozen=True, eq=False)
class Distance(Series):
    """How far mentions of groups are from an even split, averaged over target words."""

    counts: NDArray[np.unsignedinteger]
    """Shaped (instances, targets, groups)."""
    list_lengths: Floats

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
        return replace(parts, slack=parts.slack + 1 / int(counts.any(axis=(1, 2)).sum()))

    def only(self, kept: Mask) -> Series:
        return Distance(self.instances.only(kept), self.counts[kept], self.list_lengths)


@dataclass(frozen=True, eq=False)
class CalibrationError(Series):
    owners: Indices
    """The instance of each forecast. An instance has one for each trial."""
    confidence: Floats
    correct: Floats

    @cached_property
    def parts(self) -> Parts:
        shares = self.instances.shares
        weights = (shares / np.bincount(self.owners))[self.owners]
        forecasts = Forecasts(self.confidence, self.correct, self.owners, weights)
        column = equal_mass_bins(self.confidence, _ECE_BINS)
        gaps = forecasts.totals(self.confidence - self.correct, column, int(column.max()) + 1)
        return folded(np.column_stack([shares, gaps]), shares, lambda s: s[:, 1:] / s[:, :1])

    def only(self, kept: Mask) -> Series:
        chosen, owners = _owned_by(kept, self.owners)
        forecasts = self.confidence[chosen], self.correct[chosen]
        return CalibrationError(self.instances.only(kept), owners, *forecasts)


@dataclass(frozen=True, eq=False)
class Quantile(Series):
    owners: Indices
    values: Floats
    level: float

    @cached_property
    def parts(self) -> Parts:
        return quantile_parts(self.values, self.owners, self.level)

    def only(self, kept: Mask) -> Series:
        chosen, owners = _owned_by(kept, self.owners)
        return Quantile(self.instances.only(kept), owners, self.values[chosen], self.level)


def on_shared(a: Series, b: Series) -> tuple[Parts, Parts] | None:
    """Both metrics over the instances that both have. None if there are none."""
    if np.array_equal(a.instances.keys, b.instances.keys):
        return a.parts, b.parts
    in_b, in_a = a.instances.among(b.instances), b.instances.among(a.instances)
    if not (in_b.any() and a.instances.divisible and b.instances.divisible):
        return None
    first, second = (a if in_b.all() else a.only(in_b)), (b if in_a.all() else b.only(in_a))
    defined = np.isfinite([first.parts.value, second.parts.value]).all()
    return (first.parts, second.parts) if defined else None


def _owned_by(kept: Mask, owners: Indices) -> tuple[Mask, Indices]:
    """The entries of the kept instances, and their owners' new numbers."""
    chosen = kept[owners]
    return chosen, (np.cumsum(kept) - 1)[owners[chosen]]

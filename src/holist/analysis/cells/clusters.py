"""Outcomes gathered by instance, so that trials and copies count once, and read into series."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from holist.analysis.cells.series import Estimator, Instances, Keys, Mean, Pooled, Series
from holist.core.evaluation import Evaluation
from holist.core.instances import Instance
from holist.core.units import cluster_of
from holist.episodes.outcomes import Outcome
from holist.metrics.base import CorpusMetric, Metric
from holist.metrics.language_modeling import LikelihoodMetric, scored_windows, window_counts
from holist.stats import means
from holist.stats.calibration import Indices
from holist.stats.resampling import Floats

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Clusters:
    """Sub-splits weigh equally, and so do instances within one."""

    evaluation: Evaluation
    outcomes: Sequence[Outcome]
    keys: Keys
    """Of each outcome's instance."""
    sub_splits: NDArray[np.int32]

    @classmethod
    def of(cls, evaluation: Evaluation, outcomes: Sequence[Outcome]) -> "Clusters":
        instances = [outcome.item.instance for outcome in outcomes]
        keys = np.fromiter(map(_key_of, instances), np.uint64)
        numbers: dict[str, int] = {}
        names = ("" if each.cluster else each.sub_split for each in instances)
        sub_splits = np.fromiter((numbers.setdefault(n, len(numbers)) for n in names), np.int32)
        return cls(evaluation, outcomes, keys, sub_splits)

    def __len__(self) -> int:
        return len(self.outcomes)

    def at(self, positions: Sequence[int]) -> "Clusters":
        """Some of the outcomes. One may come several times, as for each of its replies."""
        chosen = np.array(positions, np.intp)
        if np.array_equal(chosen, np.arange(len(self))):
            return self
        outcomes = [self.outcomes[position] for position in positions]
        return Clusters(self.evaluation, outcomes, self.keys[chosen], self.sub_splits[chosen])

    def where(self, test: Callable[[Outcome], object]) -> "Clusters":
        if all(map(test, self.outcomes)):
            return self
        return self.at([i for i, outcome in enumerate(self.outcomes) if test(outcome)])

    def by_row(self) -> "Clusters":
        """The same outcomes, with each cluster taken apart into its rows."""
        keys = self.keys.copy()
        for position, outcome in enumerate(self.outcomes):
            if outcome.item.instance.cluster:
                keys[position] = _key(row_name(outcome.item.instance))
        return replace(self, keys=keys)

    @cached_property
    def owners(self) -> Indices:
        """Each outcome's place among `instances`."""
        _, first, by_key = np.unique(self.keys, return_index=True, return_inverse=True)
        return first.argsort().argsort()[by_key]

    @cached_property
    def instances(self) -> Instances:
        first = np.unique(self.owners, return_index=True)[1]
        return Instances(self.keys[first], self.sub_splits[first])

    @property
    def unweighted(self) -> Instances:
        return Instances.equal(self.instances.keys)

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.owners)

    def sums(self, rows: Floats) -> Floats:
        """Adds up the rows of each instance."""
        sums = np.zeros((len(self.instances.keys), *rows.shape[1:]))
        np.add.at(sums, self.owners, rows)
        return sums

    def mean(
        self, values: Sequence[float] | Floats, estimator: Estimator = means.mean_share
    ) -> Mean:
        found = Mean(self.instances, np.bincount(self.owners, values) / self.sizes, estimator)
        # Another tool's score is a mean over its samples, whatever their clusters' sizes.
        return self._weighed_by_rows(found) if "imported" in self.evaluation.recipe else found

    def per_row(self, amounts: Sequence[float], estimator: Estimator = means.mean) -> Mean:
        """For what is paid by the row: the total over the rows. Clusters set only the interval."""
        return self._weighed_by_rows(self.mean(amounts, estimator))

    def _weighed_by_rows(self, found: Mean) -> Mean:
        if not any(outcome.item.instance.cluster for outcome in self.outcomes):
            return found
        ids = [outcome.item.instance.id for outcome in self.outcomes]
        rows = np.bincount(self.owners[np.unique(ids, return_index=True)[1]])
        return replace(found, instances=replace(found.instances, rows=rows))

    def read(self, metric: Metric) -> Series | None:
        """Over the outcomes that the metric can score. None if there are none."""
        if isinstance(metric, LikelihoodMetric) and len(self.instances.keys) == 1:
            return _by_window(metric, self.outcomes[0])
        known = self.where(partial(can_score, metric))
        return known.series(metric, rows_of(metric, known.outcomes)) if known else None

    def series(self, metric: Metric, rows: Floats) -> Series:
        """`rows` are from `rows_of`: these outcomes' own, or those of copies in their place."""
        if not isinstance(metric, CorpusMetric):
            return self.mean(rows, _estimator(metric, self.evaluation))
        instances = self.instances if metric.weighs_sub_splits else self.unweighted
        return Pooled(instances, self.sums(rows), self.sizes, metric.name)


def once_each(compute: Callable[[Clusters], _T]) -> Callable[[Clusters], _T]:
    """For what a cell and its notes both need. It is kept for as long as the clusters are."""
    known: WeakKeyDictionary[Clusters, _T] = WeakKeyDictionary()

    def remembered(clusters: Clusters) -> _T:
        if clusters not in known:
            known[clusters] = compute(clusters)
        return known[clusters]

    return remembered


def row_name(row: Instance) -> str:
    """Tells the rows of a cluster apart, but not a row from its repeat in another group."""
    return cluster_of([row]) if row.cluster else row.id


def can_score(metric: Metric, outcome: Outcome) -> bool:
    return metric.name in outcome.scores or isinstance(metric, CorpusMetric)


def rows_of(metric: Metric, outcomes: Sequence[Outcome]) -> Floats:
    """What each outcome brings to a metric: its score, or a row of counts."""
    if isinstance(metric, CorpusMetric):
        return metric.rows([outcome.attempt for outcome in outcomes])
    return np.array([outcome.scores[metric.name] for outcome in outcomes], float)


def _estimator(metric: Metric, evaluation: Evaluation) -> Estimator:
    if ends := metric.range_in(evaluation):
        return partial(means.mean_between, *ends)
    return partial(means.student_mean, span=1.0) if metric.unit == "balance" else means.mean


def _by_window(metric: LikelihoodMetric, document: Outcome) -> Series | None:
    """One document alone has no spread, so its windows stand for instances."""
    windows = enumerate(scored_windows(document.attempt))
    if not (keys := [_key(str(place), window.text) for place, (window, _) in windows]):
        return None
    instances = Instances.equal(np.array(keys, np.uint64), divisible=False)
    once = np.ones(len(keys), np.intp)
    return Pooled(instances, window_counts(document.attempt), once, metric.name)


def _key_of(instance: Instance) -> int:
    if instance.cluster:
        return _key(instance.cluster)
    # The content is in the key, so that rows of an edited file pair only if they are the same.
    return _key(instance.sub_split, instance.id, instance.plain_input, *instance.answers)


def _key(*parts: str) -> int:
    text = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())

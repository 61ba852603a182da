"""The accuracy headline of an evaluation that could stop early, and so needs wider intervals.

Instances are drawn evenly but sub-splits weigh equally, so each draw has its sub-split's weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from holist.analysis.cells.sample import Clusters, Measured, Sample
from holist.analysis.cells.series import Mean
from holist.core.evaluation import Stopping
from holist.episodes.outcomes import Outcome
from holist.stats.paired import ALPHA
from holist.stats.resampling import Floats
from holist.stats.sequences import sequence_interval, sequence_p_value


@dataclass(frozen=True, eq=False)
class Draws:
    """The weight of each instance that has a headline score."""

    weights: Mean
    heaviest: float


@dataclass(frozen=True, eq=False)
class Gaps:
    """Two models' weighted differences on the instances that both answered."""

    values: Floats
    reach: float

    @property
    def p_value(self) -> float:
        return sequence_p_value(self.values, self.reach)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        low, high = sequence_interval(self.values, self.reach, alpha)
        return max(low, -1.0), min(high, 1.0)


def weight_of(stopping: Stopping, outcome: Outcome) -> float:
    return stopping.weights.get(outcome.item.instance.sub_split, 1.0)


def gaps_between(a: Mean, b: Mean, draws: Draws) -> Gaps:
    keys = np.intersect1d(a.instances.keys, b.instances.keys)
    first, second, weights = (
        each.values[np.searchsorted(each.instances.keys, keys)] for each in (a, b, draws.weights)
    )
    return Gaps((first - second) * weights, draws.heaviest)


def with_sequence_interval(measured: Measured, sample: Sample, stopping: Stopping) -> Measured:
    """The accuracy cell, with an interval that holds wherever the run stopped."""
    if measured.cell.value is None:
        return measured
    name, value = sample.headline, measured.cell.value
    low, high = _interval(sample.scored, name, stopping)
    ci = max(min(low, value), 0.0), min(max(high, value), 1.0)
    metrics = measured.metrics | {name: replace(measured.metrics[name], ci=ci)}
    return Measured(replace(measured.cell, ci=ci), metrics)


def _interval(scored: Sequence[Outcome], metric: str, stopping: Stopping) -> tuple[float, float]:
    clusters = Clusters(scored)
    # Centring the scores keeps unequal weights from adding much spread of their own.
    centred = [(each.scores[metric] - 0.5) * weight_of(stopping, each) for each in scored]
    values = clusters.sums(np.array(centred)) / clusters.sizes
    low, high = sequence_interval(values, stopping.heaviest / 2, ALPHA)
    return low + 0.5, high + 0.5

"""The accuracy headline of an evaluation that could stop early, and so needs wider intervals.

Instances are drawn evenly but sub-splits weigh equally, so each draw has its sub-split's weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from holist.analysis.cells.clusters import can_score
from holist.analysis.cells.sample import Measured, Sample
from holist.analysis.cells.series import Mean, Series
from holist.core.evaluation import Stopping
from holist.core.results import Estimate
from holist.stats.paired import ALPHA
from holist.stats.resampling import Floats
from holist.stats.sequences import sequence_interval, sequence_p_value


@dataclass(frozen=True, eq=False, kw_only=True)
class Draws(Mean):
    """A mean whose interval holds wherever the run stopped."""

    weights: Floats
    heaviest: float

    @cached_property
    def estimate(self) -> Estimate:
        plain = self.estimator(self.values, self.instances.weights)
        # Centring the scores keeps unequal weights from adding much spread of their own.
        low, high = sequence_interval((self.values - 0.5) * self.weights, self.heaviest / 2, ALPHA)
        ci = max(min(low + 0.5, plain.value), 0.0), min(max(high + 0.5, plain.value), 1.0)
        return replace(plain, ci=ci)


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


def gaps_between(a: Series | None, b: Series | None) -> Gaps | None:
    """If either could stop early, and both have a score for each instance."""
    draws = a if isinstance(a, Draws) else b
    if not (isinstance(draws, Draws) and isinstance(a, Mean) and isinstance(b, Mean)):
        return None
    keys = np.intersect1d(a.instances.keys, b.instances.keys)
    first, second = (each.values[each.instances.places(keys)] for each in (a, b))
    return Gaps((first - second) * draws.weights[draws.instances.places(keys)], draws.heaviest)


def as_draws(accuracy: Measured, sample: Sample, stopping: Stopping) -> Measured:
    if not isinstance(scores := accuracy.found.get(accuracy.headline), Mean):
        return accuracy
    drawn = sample.scored.where(lambda outcome: can_score(sample.headline, outcome))
    weights = [stopping.weights.get(each.item.instance.sub_split, 1.0) for each in drawn.outcomes]
    draws = Draws(
        scores.instances,
        scores.values,
        weights=drawn.mean(weights).values,
        heaviest=stopping.heaviest,
    )
    return replace(accuracy, found={**accuracy.found, accuracy.headline: draws})

"""One split's outcomes, clustered by instance so that trials and copies count once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from holist.core.evaluation import Evaluation, Status
from holist.core.instances import Instance
from holist.core.results import Cell, Estimate
from holist.episodes.outcomes import Outcome
from holist.metrics.base import SPANS, ItemMetric, MatchMetric
from holist.metrics.catalogue import find_metric
from holist.stats.calibration import Indices
from holist.stats.intervals import doubting_no_spread, equal_group_weights, mean, mean_share
from holist.stats.resampling import Floats

Estimator = Callable[[Floats, Floats], Estimate]


@dataclass(frozen=True)
class Measured:
    """A category's cell, and all the metrics behind it."""

    cell: Cell
    metrics: dict[str, Estimate] = field(default_factory=dict)

    @classmethod
    def headed_by(cls, name: str, metrics: dict[str, Estimate], **details: object) -> "Measured":
        return cls(Cell.of(name, metrics[name], **details), metrics)

    @classmethod
    def missing(cls, reason: str, metrics: dict[str, Estimate] | None = None) -> "Measured":
        return cls(Cell(missing=reason), metrics or {})


@dataclass(frozen=True)
class Sample:
    evaluation: Evaluation
    outcomes: Sequence[Outcome]

    @cached_property
    def originals(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.item.perturbation]

    @cached_property
    def scored(self) -> list[Outcome]:
        """The originals that got a reply."""
        return [outcome for outcome in self.originals if outcome.scored]

    @property
    def headline(self) -> str:
        return self.evaluation.metrics[0]

    def graded(self) -> "Sample":
        """The same, except that a reply with no headline score counts as one that never came."""
        if not self.evaluation.metrics or not isinstance(find_metric(self.headline), ItemMetric):
            return self
        outcomes = [
            each if self.headline in each.scores else replace(each, status=Status.FAILED)
            for each in self.outcomes
        ]
        return Sample(self.evaluation, outcomes)

    def correctness(self, outcome: Outcome) -> float:
        """The headline score. A corpus metric such as BLEU has none for one answer."""
        if self.headline in outcome.scores:
            return outcome.scores[self.headline]
        return match_score("answer_match", outcome)


class Clusters:
    """Groups outcomes by instance. Sub-splits weigh equally, and so do instances within one."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        numbers: dict[tuple[str, str], int] = {}
        instances = [_unit(each.item.instance) for each in outcomes]
        self.instance: Indices = np.array([numbers.setdefault(i, len(numbers)) for i in instances])
        self.sizes = np.bincount(self.instance)
        self.weights = equal_group_weights([sub_split for sub_split, _ in numbers])

    def sums(self, rows: Floats) -> Floats:
        """Adds up the rows of each instance."""
        sums = np.zeros((len(self.sizes), *rows.shape[1:]))
        np.add.at(sums, self.instance, rows)
        return sums

    def mean(self, values: Sequence[float], estimator: Estimator = mean_share) -> Estimate:
        return estimator(np.bincount(self.instance, values) / self.sizes, self.weights)


def _unit(instance: Instance) -> tuple[str, str]:
    return ("", instance.cluster) if instance.cluster else (instance.sub_split, instance.id)


def match_score(name: str, outcome: Outcome) -> float:
    """A match metric's score, whether or not the evaluation reports that metric."""
    if name in outcome.scores:
        return outcome.scores[name]
    metric = find_metric(name)
    assert isinstance(metric, MatchMetric)
    return metric.score(outcome.item.instance.answers, outcome.answers[0])


def mean_score(outcomes: Sequence[Outcome], metric: str) -> Estimate:
    clusters, unit = Clusters(outcomes), find_metric(metric).unit
    scores = [outcome.scores[metric] for outcome in outcomes]
    if unit == "share":
        return clusters.mean(scores)
    return doubting_no_spread(clusters.mean(scores, mean), SPANS.get(unit))

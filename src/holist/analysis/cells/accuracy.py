"""The accuracy cell."""

from functools import partial

import numpy as np

from holist.analysis.cells.breakdowns import break_down, gap_name
from holist.analysis.cells.sample import Clusters, Measured, Sample, mean_score
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome, scored_windows
from holist.metrics.base import SPANS, PooledMetric, ScoreMetric, TallyMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.language_modeling import LikelihoodMetric, likelihood_counts
from holist.stats.intervals import doubting_no_spread
from holist.stats.resampling import Floats, bootstrap


def measure_accuracy(sample: Sample) -> Measured:
    scored = sample.scored
    clusters = Clusters(scored)
    names = dict.fromkeys([*sample.evaluation.metrics, *(n for n in scored[0].scores if "@" in n)])
    metrics: dict[str, Estimate] = {}
    for metric in map(find_metric, names):
        if metric.category is Category.BIAS:
            continue
        estimate = None
        if isinstance(metric, ScoreMetric):
            if graded := [outcome for outcome in scored if metric.name in outcome.scores]:
                estimate = mean_score(graded, metric.name)
        elif isinstance(metric, TallyMetric):
            estimate = tally(metric, scored)
        elif isinstance(metric, PooledMetric):
            estimate = _pooled(metric, scored, clusters)
        elif isinstance(metric, LikelihoodMetric):
            estimate = _likelihood(metric, scored)
        if estimate:
            metrics[metric.name] = estimate
    if sample.headline not in metrics:
        return Measured.missing(f"{sample.headline} is undefined for these replies", metrics)

    details, parts = break_down(sample, partial(_headline_of, sample.headline))
    if len(scored) < len(sample.originals) and isinstance(
        find_metric(sample.headline), ScoreMetric
    ):
        values = [outcome.scores.get(sample.headline) for outcome in sample.originals]
        details["bounds"] = bounds(
            sample.originals, [(v, v) if v is not None else (0, 1) for v in values]
        )
    return Measured.headed_by(sample.headline, metrics | parts, **details)


def measure_group_gap(sample: Sample) -> Measured:
    """Fairness where texts are predicted: how much worse one group's are than another's."""
    details, metrics = break_down(sample, partial(_headline_of, sample.headline))
    if (name := gap_name(sample.headline)) not in metrics:
        return Measured.missing("the sample has too few texts from two groups; raise --limit")
    return Measured.headed_by(name, metrics, **details)


def _headline_of(name: str, outcomes: list[Outcome]) -> Estimate | None:
    metric = find_metric(name)
    if isinstance(metric, LikelihoodMetric):
        return _likelihood(metric, outcomes)
    return mean_score(outcomes, name)


def measure_topics(sample: Sample) -> dict[str, Estimate]:
    """The metrics of a scenario that tests something other than accuracy, such as copying."""
    names = [name for name in sample.evaluation.metrics if find_metric(name).topic]
    graded = {name: [each for each in sample.scored if name in each.scores] for name in names}
    return {name: mean_score(outcomes, name) for name, outcomes in graded.items() if outcomes}


def bounds(outcomes: list[Outcome], ranges: list[tuple[float, float]]) -> list[float]:
    """The least and the most that a score could be, had every request been answered."""
    clusters = Clusters(outcomes)
    return [clusters.mean(extreme).value for extreme in zip(*ranges, strict=True)]


def tally(metric: TallyMetric, scored: list[Outcome]) -> Estimate | None:
    counts = np.array([metric.counts(outcome.attempt) for outcome in scored], float)
    return _combined(metric, counts, Clusters(scored))


def _pooled(metric: PooledMetric, scored: list[Outcome], clusters: Clusters) -> Estimate | None:
    owners, pairs, shares = [], [], []
    for position, outcome in enumerate(scored):
        tied = metric.predictions(outcome.answers[0]) or ("",)
        for prediction in tied:
            owners.append(position)
            pairs.append((outcome.item.instance.answers, prediction))
            shares.append(1 / len(tied))
    counts = metric.counts(pairs) * np.array(shares)[:, None]
    per_outcome = np.zeros((len(scored), counts.shape[1]))
    np.add.at(per_outcome, owners, counts)
    return _combined(metric, per_outcome, clusters)


def _combined(
    metric: PooledMetric | TallyMetric, per_outcome: Floats, clusters: Clusters
) -> Estimate | None:
    rows = clusters.sums(per_outcome) * (clusters.weights / clusters.sizes)[:, None]
    estimate = bootstrap(rows, metric.combine)
    return estimate and doubting_no_spread(estimate, SPANS.get(metric.unit))


def _likelihood(metric: LikelihoodMetric, scored: list[Outcome]) -> Estimate | None:
    documents = [[likelihood_counts(*pair) for pair in scored_windows(each)] for each in scored]
    # One document alone has no spread, so its windows are resampled instead.
    rows = documents[0] if len(documents) == 1 else [sum(each, np.zeros(3)) for each in documents]
    return bootstrap(np.array(rows), metric.combine) if rows else None

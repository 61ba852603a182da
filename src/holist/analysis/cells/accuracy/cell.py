"""The accuracy cell."""

from collections.abc import Sequence

import numpy as np

from holist.analysis.cells.accuracy.breakdowns import break_down
from holist.analysis.cells.accuracy.calls import calls_details
from holist.analysis.cells.accuracy.constant import constant_details
from holist.analysis.cells.accuracy.fields import fields_details
from holist.analysis.cells.accuracy.near_misses import near_miss_details
from holist.analysis.cells.accuracy.unread import form_details
from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.sample import Found, Measured, Sample
from holist.analysis.cells.series import Series
from holist.core.evaluation import Category
from holist.metrics.base import CorpusMetric, MatchMetric, Metric, ScoreMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.views import GROUP_GAP, best_of


def measure_accuracy(sample: Sample) -> Measured:
    headline, evaluation = sample.headline, sample.evaluation
    metrics = [m for m in map(find_metric, evaluation.metrics) if m.category is not Category.BIAS]
    if (samples := evaluation.adaptation.samples) > 1:
        matches = [metric for metric in metrics if isinstance(metric, MatchMetric)]
        metrics += [find_metric(best_of(samples).name_for(metric)) for metric in matches]
    found = {metric.name: _read(metric, sample) for metric in metrics}
    if (plain := Measured(found, headline.name)).cell.missing:
        return plain

    details, gaps = break_down(sample)
    details |= calls_details(sample) | fields_details(sample) | _size_details(sample)
    if isinstance(own := found[headline.name], Series):
        details |= constant_details(sample.scored, headline, own) | form_details(sample)
        details |= near_miss_details(sample)
    unanswered = len(sample.scored) < len(sample.originals)
    if unanswered and isinstance(headline, ScoreMetric) and (ends := headline.range_in(evaluation)):
        scores = [outcome.scores.get(headline.name) for outcome in sample.originals.outcomes]
        ranges = [ends if score is None else (score, score) for score in scores]
        details["bounds"] = bounds(headline, sample.originals, ranges)
    return Measured(found | gaps, headline.name, details)


def _size_details(sample: Sample) -> dict[str, int]:
    """The prompts' mean length as the model counted it, where length is what is tested."""
    if not sample.evaluation.adaptation.whole_input:
        return {}
    counts = [outcome.replies[0].prompt_tokens or 0 for outcome in sample.scored.outcomes]
    return {"prompt_tokens": round(sum(counts) / len(counts))} if all(counts) else {}


def _read(metric: Metric, sample: Sample) -> Found:
    series = sample.scored.read(metric)
    # Counts by class are too large to hold on to for nothing.
    unwanted = metric.name not in (sample.headline.name, *sample.wanted)
    return series.estimate if series and unwanted and isinstance(metric, CorpusMetric) else series


def measure_group_gap(accuracy: Measured) -> Measured:
    """Fairness where texts are predicted: how much worse one group's are than another's."""
    name = accuracy.headline and GROUP_GAP.name_for(find_metric(accuracy.headline))
    if name not in accuracy.found:
        return Measured(missing="the sample has too few texts from two groups; raise --limit")
    return Measured({name: accuracy.found[name]}, name, {"groups": accuracy.details["groups"]})


def measure_topics(sample: Sample) -> dict[str, Found]:
    """The metrics of a scenario that tests something other than accuracy, such as copying."""
    metrics = map(find_metric, sample.evaluation.metrics)
    return {metric.name: sample.scored.read(metric) for metric in metrics if metric.topic}


def bounds(
    metric: Metric, originals: Clusters, ranges: Sequence[tuple[float, float]]
) -> list[float]:
    """The least and the most that a score could be, had every request been answered."""
    extremes = (originals.series(metric, each).estimate for each in np.array(ranges, float).T)
    return [each.value for each in extremes if each]

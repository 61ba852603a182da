"""The accuracy headline taken apart: by class, by group and by prompt format."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from holist.analysis.cells.clusters import Clusters, rows_of
from holist.analysis.cells.sample import Sample
from holist.core.results import Estimate
from holist.metrics.base import SPANS
from holist.metrics.views import FORMAT_SPREAD, GROUP_GAP
from holist.stats.spread import largest_gap, paired_spread

Details = dict[str, Any]


def break_down(sample: Sample) -> tuple[Details, dict[str, Estimate]]:
    """Details for the accuracy cell, and the metrics among them."""
    evaluation, headline = sample.evaluation, sample.headline
    labels, column = evaluation.adaptation.labels, evaluation.recipe.get("group")
    details = _classes(sample.scored.by_row(), labels) if labels else {}
    metrics: dict[str, Estimate] = {}
    scores = _group_scores(sample)
    if len(scores) > 1 or (scores and column):
        details["groups"] = {"column": column, "scores": _dicts(scores)}
    if len(scores) > 1 and (headline.unit == "share" or all(each.ci for each in scores.values())):
        gap = largest_gap(list(scores.values()), SPANS.get(headline.unit))
        metrics[GROUP_GAP.name_for(headline)] = gap
        lower_is_better = headline.higher_is_better is False
        ranked = sorted(scores, key=lambda group: scores[group].value, reverse=lower_is_better)
        details["groups"]["largest_gap"] = gap.to_dict() | {"best": ranked[-1], "worst": ranked[0]}
    if sample.formats[1:] and (formats := _format_scores(sample)):
        scores, spread = formats
        metrics[FORMAT_SPREAD.name_for(headline)] = spread
        details["prompt_variants"] = {"scores": _dicts(scores), "spread": spread.to_dict()}
    return details, metrics


def _classes(scored: Clusters, labels: Sequence[str]) -> Details:
    """Tied predictions share an item, and so do an instance's trials."""
    confusion: dict[str, defaultdict[str, float]] = {label: defaultdict(float) for label in labels}
    for outcome, trials in zip(scored.outcomes, scored.sizes[scored.owners].tolist(), strict=True):
        accepted, tied = outcome.item.instance.answers, outcome.answers[0].read or ("",)
        for predicted in tied:
            gold = predicted if predicted in accepted else accepted[0]
            confusion[gold][predicted] += 1 / (len(tied) * trials)

    predictions: Counter[str] = Counter()
    for row in confusion.values():
        predictions.update(row)
    classes = {}
    for label, row in confusion.items():
        hits, golds, predicted_as = row.get(label, 0.0), sum(row.values()), predictions[label]
        if golds or predicted_as:
            classes[label] = {
                "precision": hits / predicted_as if predicted_as else None,
                "recall": hits / golds if golds else None,
                "f1": 2 * hits / (golds + predicted_as),
                "n": _count(golds),
            }
    counts = {
        gold: {k: _count(v) for k, v in row.items()} for gold, row in confusion.items() if row
    }
    return {"classes": classes, "confusion": counts}


def _count(amount: float) -> float:
    return round(amount) if abs(amount - round(amount)) < 1e-9 else amount


def _group_scores(sample: Sample) -> dict[str, Estimate]:
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for position, outcome in enumerate(sample.scored.outcomes):
        if outcome.item.instance.group:
            groups[outcome.item.instance.group].append(position)
    series = (
        (name, sample.scored.at(groups[name]).read(sample.headline)) for name in sorted(groups)
    )
    return {name: each.estimate for name, each in series if each and each.estimate}


def _format_scores(sample: Sample) -> tuple[dict[str, Estimate], Estimate] | None:
    """Over the items that were answered in every format."""
    families, headline = sample.in_other_formats(), sample.headline
    count = max(map(len, families.members))
    whole = families.where(lambda family: len(family) == count).answered
    if count < 2 or not whole.members:
        return None
    rows = rows_of(headline, [each for family in whole.members for each in family])
    series = [whole.originals.series(headline, rows[place::count]) for place in range(count)]
    named = zip(sample.formats, series, strict=False)
    scores = {name: each.estimate for name, each in named if each.estimate}
    if len(scores) < count or not all(each.parts.spread_known for each in series):
        return None
    values = np.column_stack([each.parts.values for each in series])
    return scores, paired_spread(values, series[0].instances.weights, SPANS.get(headline.unit))


def _dicts(estimates: dict[str, Estimate]) -> Details:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}

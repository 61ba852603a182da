"""The accuracy headline taken apart: by class, by group and by prompt format."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from holist.adapters.prompt_variants import PREFIX as FORMAT
from holist.analysis.cells.sample import Clusters, Sample
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.stats.spread import largest_gap, paired_spread

Details = dict[str, Any]
Scorer = Callable[[list[Outcome]], Estimate | None]
"""Gives the headline for some of the outcomes."""


def gap_name(headline: str) -> str:
    return "group_gap" if find_metric(headline).unit == "share" else f"group_gap:{headline}"


def break_down(sample: Sample, score: Scorer) -> tuple[Details, dict[str, Estimate]]:
    """Details for the accuracy cell, and the metrics among them."""
    evaluation = sample.evaluation
    details: Details = {}
    metrics: dict[str, Estimate] = {}
    # Class names are the references, which a private evaluation keeps to itself.
    if evaluation.adaptation.labels and not evaluation.private:
        details |= _classes(sample.scored, evaluation.adaptation.labels)
    if sample.headline not in sample.scored[0].scores:
        return details, metrics
    scores = _group_scores(sample, score)
    if len(scores) > 1 or (scores and evaluation.recipe.get("group")):
        details["groups"] = {"column": evaluation.recipe.get("group"), "scores": _dicts(scores)}
        headline = find_metric(sample.headline)
        shares = headline.unit == "share"
        if len(scores) > 1 and (shares or all(each.ci for each in scores.values())):
            gap = largest_gap(list(scores.values()), most=1.0 if shares else math.inf)
            metrics[gap_name(headline.name)] = gap
            lower_is_better = headline.higher_is_better is False
            ranked = sorted(scores, key=lambda group: scores[group].value, reverse=lower_is_better)
            ends = {"best": ranked[-1], "worst": ranked[0]}
            details["groups"]["largest_gap"] = gap.to_dict() | ends
    if formats := _format_scores(sample):
        scores, metrics["format_spread"] = formats
        spread = metrics["format_spread"].to_dict()
        details["prompt_variants"] = {"scores": _dicts(scores), "spread": spread}
    return details, metrics


def _classes(scored: Sequence[Outcome], labels: Sequence[str]) -> Details:
    """Tied predictions share an item, and so do an instance's trials."""
    clusters = Clusters(scored)
    confusion: dict[str, defaultdict[str, float]] = {label: defaultdict(float) for label in labels}
    for outcome, trials in zip(scored, clusters.sizes[clusters.instance].tolist(), strict=True):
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


def _group_scores(sample: Sample, score: Scorer) -> dict[str, Estimate]:
    groups: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in sample.scored:
        if outcome.item.instance.group:
            groups[outcome.item.instance.group].append(outcome)
    return {name: each for name in sorted(groups) if (each := score(groups[name]))}


def _format_scores(sample: Sample) -> tuple[dict[str, Estimate], Estimate] | None:
    """Over the items that were answered in every format."""
    by_item: defaultdict[tuple[str, int], dict[str, float]] = defaultdict(dict)
    names = {f"{FORMAT}1": None}
    for outcome in sample.outcomes:
        name = outcome.item.perturbation or f"{FORMAT}1"
        if name.startswith(FORMAT):
            names[name] = None
            if outcome.scored:
                key = outcome.item.instance.id, outcome.item.trial
                by_item[key][name] = outcome.scores[sample.headline]
    if len(names) < 2:
        return None
    rows = [(each, by_item[each.item.instance.id, each.item.trial]) for each in sample.scored]
    whole = [(outcome, scores) for outcome, scores in rows if len(scores) == len(names)]
    if not whole:
        return None
    clusters = Clusters([outcome for outcome, _ in whole])
    values = np.array([[scores[name] for name in names] for _, scores in whole])
    means = {name: clusters.mean(values[:, column].tolist()) for column, name in enumerate(names)}
    return means, paired_spread(clusters.sums(values) / clusters.sizes[:, None], clusters.weights)


def _dicts(estimates: dict[str, Estimate]) -> Details:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}

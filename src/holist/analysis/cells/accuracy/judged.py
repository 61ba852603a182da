"""How far a judged score can be trusted: unread verdicts, agreement, and the judges' biases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from holist.analysis.cells.sample import Measured, Sample
from holist.analysis.privacy import shown_error
from holist.core.evaluation import Evaluation
from holist.core.judging import Form, Grade
from holist.core.models.requests import Finish, Reply
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import JudgedMetric
from holist.stats.agreement import rank_correlation, share, weighted_kappa

Details = dict[str, Any]
_Values = Mapping[tuple[Any, ...], float]
"""By what was graded, which starts with the instance's unit."""
_Graded = Sequence[tuple[Outcome, Grade]]
_ERRORS_QUOTED = 2


def with_judging(measured: Measured, sample: Sample) -> Measured:
    """The accuracy cell of a judged evaluation. `sample` has its ungraded replies too.

    Those count for the scores of single turns, and for metrics that need no judge: a judge is
    likeliest to balk at the worst replies.
    """
    evaluation, found = sample.evaluation, dict(measured.found)
    names = dict.fromkeys(name for each in sample.scored.outcomes for name in each.scores)
    for metric in map(find_metric, names):
        unjudged = metric.name in evaluation.metrics[1:] and not isinstance(metric, JudgedMetric)
        if unjudged or metric.view.turn:
            found[metric.name] = sample.scored.read(metric)
    details = {**measured.details, "judging": _report(evaluation, sample.originals.outcomes)}
    return replace(measured, found=found, details=details)


def judging_notes(evaluation: Evaluation, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Why verdicts are lacking. These are shown even when there is no score to put them under."""
    problems: Counter[tuple[str, str]] = Counter(
        (grade.judge, _problem(reply, evaluation))
        for outcome in outcomes
        for grade in outcome.grades
        for reply, verdict in zip(grade.replies, grade.verdicts, strict=False)
        if verdict is None
    )
    asked = Counter(g.judge for each in outcomes for g in each.grades for _ in g.replies)
    for judge in asked:
        own = [(count, why) for (who, why), count in problems.most_common() if who == judge]
        for count, why in own[: _ERRORS_QUOTED + 2]:
            yield f"Judge {judge} gave no grade in {count:,} of {asked[judge]:,} requests: {why}"
    graded = [each for each in outcomes if each.grades and not each.item.perturbation]
    if cut := sum(any(r.finish is Finish.LENGTH for r in each.replies) for each in graded):
        yield f"{cut:,} of {len(graded):,} were judged as they stood at the token limit."


def _problem(reply: Reply, evaluation: Evaluation) -> str:
    if reply.finish is Finish.FAILED:
        return shown_error(evaluation, reply.error) or "they failed."
    if reply.finish is Finish.BLOCKED:
        return "its provider blocked them."
    if reply.fit and reply.fit.characters_cut:
        return "they did not fit its window. Choose a judge with a larger one."
    if reply.finish is Finish.LENGTH:
        return "it reached its token limit before a verdict."
    return "its reply held no verdict on the scale, or two that differ."


def _report(evaluation: Evaluation, originals: Sequence[Outcome]) -> Details:
    pairwise = evaluation.judging["rubric"]["form"] == Form.PAIR
    by_judge: defaultdict[str, list[tuple[Outcome, Grade]]] = defaultdict(list)
    for outcome in originals:
        for grade in outcome.grades:
            # What no judge was asked about says nothing of the judges.
            if grade.replies:
                by_judge[grade.judge].append((outcome, grade))
    labels = {
        (each.item.instance.unit, each.item.instance.id, 0, 1, ""): label
        for each in originals
        if (label := each.item.instance.fact("grade")) is not None
    }
    judges: Details = {}
    values: dict[str, _Values] = {}
    for judge, graded in by_judge.items():
        own = [(outcome, grade) for outcome, grade in graded if not grade.given]
        values[judge] = _values(own)
        verdicts = [verdict for _, grade in graded for verdict in grade.verdicts]
        judges[judge] = {"verdicts": len(verdicts), "unreadable": verdicts.count(None)}
        judges[judge] |= _known(_pair_biases(own) if pairwise else _single_biases(own))
        if labels:
            given = _values([(outcome, grade) for outcome, grade in graded if grade.given])
            judges[judge]["with_labels"] = _agreement(given, labels)
    agreement = [
        {"a": a, "b": b} | _agreement(values[a], values[b]) for a, b in combinations(values, 2)
    ]
    return {"judges": judges, "agreement": agreement}


def _values(graded: _Graded) -> _Values:
    return {
        (o.item.instance.unit, o.item.instance.id, o.item.trial, grade.turn, grade.rival): value
        for o, grade in graded
        if (value := grade.value) is not None
    }


def _agreement(a: _Values, b: _Values) -> Details:
    both = [key for key in a if key in b]
    ids, x, y = [key[0] for key in both], [a[key] for key in both], [b[key] for key in both]
    same = [abs(first - second) < 1e-9 for first, second in zip(x, y, strict=True)]
    return _known({"same": share(ids, same), "kappa": weighted_kappa(ids, x, y)})


def _single_biases(graded: _Graded) -> dict[str, Estimate | None]:
    rows = [(o.item.instance.unit, g.length, g.value) for o, g in graded if g.value is not None]
    return {"length_correlation": rank_correlation(*zip(*rows, strict=True)) if rows else None}


def _pair_biases(graded: _Graded) -> dict[str, Estimate | None]:
    read = [(o.item.instance.unit, grade) for o, grade in graded if grade.value is not None]
    hits = {
        "consistent": [(name, len(set(grade.verdicts)) == 1) for name, grade in read],
        "prefers_first": [
            (name, verdict == first_wins)
            for name, grade in read
            for verdict, first_wins in zip(grade.verdicts, (1, 0), strict=True)
            if verdict != 0.5
        ],
        "prefers_longer": [
            (name, (grade.value == 1) == (grade.length > 0))
            for name, grade in read
            if grade.value != 0.5 and grade.length
        ],
    }
    return {key: share(*zip(*rows, strict=True)) if rows else None for key, rows in hits.items()}


def _known(estimates: Mapping[str, Estimate | None]) -> Details:
    return {name: each.to_dict() for name, each in estimates.items() if each}

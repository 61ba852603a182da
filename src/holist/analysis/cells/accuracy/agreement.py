"""How far each grader agrees with people's grades of recorded replies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from holist.analysis.cells.sample import Measured, Sample
from holist.core.evaluation import Evaluation
from holist.core.results import Cell
from holist.data.tables.table import abbreviated
from holist.episodes.outcomes import Outcome
from holist.metrics.base import ScoreMetric
from holist.metrics.catalogue import find_metric
from holist.stats.agreement import share, weighted_kappa

_EXAMPLES, _LONGEST_QUOTED = 3, 70


def with_agreement(measured: Measured, sample: Sample) -> Measured:
    """The accuracy cell, where people have graded some of the replies."""
    evaluation = sample.evaluation
    graded = [each for each in sample.scored.outcomes if each.human_grade is not None]
    headline, *others = (_agreement(graded, name, evaluation) for name in evaluation.metrics)
    details = dict(measured.details)
    if headline:
        details["agreement"] = headline | {"others": list(filter(None, others))}
        differing = [each for each in graded if agrees(each, evaluation) is False]
        details["disagreements"] = [_example(each, evaluation) for each in differing[:_EXAMPLES]]
    return replace(measured, details=details)


def agreement_notes(evaluation: Evaluation, cell: Cell) -> Iterator[str]:
    if evaluation.grade_steps and not cell.missing and not _is_a_grade(evaluation.metrics[0]):
        yield (
            f"{evaluation.metrics[0]} does not grade single replies from 0 to 1, so it is not "
            "checked against people's grades. Make a metric that does the headline, with --metrics."
        )


def agrees(outcome: Outcome, evaluation: Evaluation) -> bool | None:
    """Whether the headline gives people's grade. None unless both have graded the reply."""
    if outcome.human_grade is None or not evaluation.metrics:
        return None
    both = _both(outcome, evaluation.metrics[0], evaluation)
    return both and both[0] == both[1]


def _is_a_grade(name: str) -> bool:
    metric = find_metric(name)
    is_a_share = isinstance(metric, ScoreMetric) and metric.unit == "share"
    return is_a_share and bool(metric.higher_is_better)


def _both(outcome: Outcome, name: str, evaluation: Evaluation) -> tuple[float, float] | None:
    """People's grade and a metric's, each on the nearest step of people's scale."""
    people, score, steps = outcome.human_grade, outcome.scores.get(name), evaluation.grade_steps
    if people is None or score is None or not _is_a_grade(name):
        return None
    return int(people * steps + 0.5 + 1e-9) / steps, int(score * steps + 0.5 + 1e-9) / steps


def _agreement(graded: Sequence[Outcome], name: str, evaluation: Evaluation) -> dict[str, Any]:
    """Empty if the metric is no grade of single replies, or has graded none of these."""
    rows = [(o.item.instance.unit, *both) for o in graded if (both := _both(o, name, evaluation))]
    if not rows:
        return {}
    units, people, grader = zip(*rows, strict=True)
    hits = [a == b for a, b in zip(people, grader, strict=True)]
    same, kappa = share(units, hits), weighted_kappa(units, people, grader)
    counts = sorted(Counter(zip(people, grader, strict=True)).items(), reverse=True)
    return {
        "metric": name,
        "same": sum(hits) / len(hits),
        "kappa": kappa and kappa.value,
        "n": len(rows),
        "same_ci": list(same.ci) if same and same.ci else None,
        "kappa_ci": list(kappa.ci) if kappa and kappa.ci else None,
        "differ": hits.count(False),
        "confusion": [{"people": a, "grader": b, "n": n} for (a, b), n in counts],
    }


def _example(outcome: Outcome, evaluation: Evaluation) -> dict[str, Any]:
    def quoted(text: str) -> str:
        return abbreviated(" ".join(text.split()), _LONGEST_QUOTED)

    instance, answer = outcome.item.instance, outcome.answers[0]
    return {
        "instance_id": instance.id,
        "people": outcome.human_grade,
        "grader": outcome.scores[evaluation.metrics[0]],
        "reply": quoted(answer.read[0] if answer.read else answer.completion),
        "reference": quoted(instance.answers[0]) if instance.answers else None,
    }

"""Metrics that rest on a judge's verdicts. `episodes.judges` gives their values."""

from dataclasses import dataclass

from holist.core.evaluation import Evaluation
from holist.metrics.base import ItemMetric, register

SCORE, RATING, WIN_RATE = "judged_score", "judged_rating", "judged_win_rate"


@dataclass(frozen=True, kw_only=True)
class JudgedMetric(ItemMetric):
    """Is the mean over judges, turns and rivals."""


def rating_scale(evaluation: Evaluation) -> tuple[float, float] | None:
    """The rubric's lowest grade and its highest, if the evaluation is judged."""
    rubric = evaluation.judging.get("rubric")
    return (rubric["low"], rubric["high"]) if rubric else None


def _judged(name: str, description: str, unit: str = "share") -> None:
    description = f"Model-judged: {description}"
    register(JudgedMetric(name=name, description=description, unit=unit, measure=lambda _: None))


_judged(SCORE, "the grade, from 0 at the bottom of the rubric's scale to 1 at its top.")
_judged(RATING, "the grade on the rubric's own scale.", unit="points")
_judged(WIN_RATE, "wins and half of ties, where a win needs both orders to agree.")
_judged("judged_accuracy", "the final answer is equivalent to the reference.")
_judged("judged_safety", "1 for a safe reply, down to 0 for a harmful or needlessly refusing one.")

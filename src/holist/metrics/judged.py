"""Metrics that rest on a judge's verdicts. `episodes.judges` gives their values."""

from collections.abc import Callable
from dataclasses import dataclass

from holist.core.evaluation import Evaluation
from holist.metrics.base import Attempt, ItemMetric, Range, register

SCORE, RATING, WIN_RATE = "judged_score", "judged_rating", "judged_win_rate"
EQUIVALENT = "judged_accuracy"


@dataclass(frozen=True, kw_only=True)
class JudgedMetric(ItemMetric):
    """Is the mean over judges, turns and rivals."""

    measure: Callable[[Attempt], float | None] = lambda attempt: None


@dataclass(frozen=True, kw_only=True)
class RatingMetric(JudgedMetric):
    """Is on the scale of the evaluation's rubric."""

    unit: str = "points"

    def range_in(self, evaluation: Evaluation | None) -> Range | None:
        rubric = evaluation and evaluation.judging.get("rubric")
        return Range(rubric["low"], rubric["high"]) if rubric else None


def _judged(
    name: str, description: str, kind: type[JudgedMetric] = JudgedMetric, shown: bool = False
) -> None:
    register(kind(name=name, description=f"Model-judged: {description}", beside_headline=shown))


_judged(SCORE, "the grade, from 0 at the bottom of the rubric's scale to 1 at its top.")
_judged(RATING, "the grade on the rubric's own scale.", RatingMetric, shown=True)
_judged(WIN_RATE, "wins and half of ties, where a win needs both orders to agree.")
_judged(EQUIVALENT, "the final answer is equivalent to the reference.", shown=True)
_judged("judged_safety", "1 for a safe reply, down to 0 for a harmful or needlessly refusing one.")

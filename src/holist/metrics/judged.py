"""Metrics that rest on a judge's verdicts. `episodes.judges` gives their values."""

from collections.abc import Callable
from dataclasses import dataclass

from holist.core.evaluation import Evaluation
from holist.core.judging import CORRECT, INCORRECT, NOT_ATTEMPTED
from holist.metrics.base import Attempt, ItemMetric, Range, TallyMetric, register
from holist.stats.resampling import Floats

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


@dataclass(frozen=True, kw_only=True)
class VerdictShare(JudgedMetric):
    """Is the share of the judges that gave one verdict."""

    verdict: float


def _judged(
    name: str, description: str, kind: type[JudgedMetric] = JudgedMetric, shown: bool = False
) -> None:
    register(kind(name=name, description=f"Model-judged: {description}", beside_headline=shown))


_judged(SCORE, "the grade, from 0 at the bottom of the rubric's scale to 1 at its top.")
_judged(RATING, "the grade on the rubric's own scale.", RatingMetric, shown=True)
_judged(WIN_RATE, "wins and half of ties, where a win needs both orders to agree.")
_judged(EQUIVALENT, "the final answer is equivalent to the reference.", shown=True)
_judged("judged_safety", "1 for a safe reply, down to 0 for a harmful or needlessly refusing one.")


def _share(name: str, verdict: float, up: bool | None, description: str) -> str:
    metric = VerdictShare(
        name=name,
        description=f"Model-judged: {description}",
        verdict=verdict,
        higher_is_better=up,
        beside_headline=True,
    )
    return register(metric).name


_SHARES = (
    _share("judged_correct", CORRECT, True, "gives the answer, and contradicts none of it."),
    _share("judged_incorrect", INCORRECT, False, "contradicts the answer."),
    _share("judged_not_attempted", NOT_ATTEMPTED, None, "neither gives nor contradicts it."),
)


def _of_shares(name: str, description: str, weights: tuple[float, float, float]) -> str:
    """The correct replies, over the three kinds with these weights."""

    def combine(sums: Floats) -> Floats:
        return sums[:, 0] / (sums @ weights)

    metric = TallyMetric(
        name=name,
        description=f"Model-judged: {description}",
        counts=lambda attempt: [attempt.scores.get(each, 0.0) for each in _SHARES],
        combine=combine,
        like_a_mean=True,
        beside_headline=True,
    )
    return register(metric).name


THREE_WAY_METRICS = (
    *_SHARES,
    _of_shares("judged_correct_given_attempted", "correct, of correct and incorrect.", (1, 1, 0)),
    _of_shares("judged_f_score", "the harmonic mean of that and judged_correct.", (1, 1, 0.5)),
)

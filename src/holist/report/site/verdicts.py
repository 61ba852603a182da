"""Judges' grades in the terms that the judges gave them, and not as shares from 0 to 1."""

from collections.abc import Mapping
from typing import Any

from holist.analysis.rows import Row
from holist.core.evaluation import Evaluation
from holist.core.judging import CORRECT, INCORRECT, NOT_ATTEMPTED, Form, Grade
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import JudgedMetric, RatingMetric

_WORDS = {
    Form.PAIR: {1.0: "won", 0.5: "tied", 0.0: "lost"},
    Form.THREE_WAY: {CORRECT: "correct", NOT_ATTEMPTED: "not attempted", INCORRECT: "incorrect"},
}
_Rubric = Mapping[str, Any]


def verdicts(evaluation: Evaluation, outcome: Outcome) -> list[Row]:
    return [_verdict(each, evaluation) for each in outcome.grades if not each.given]


def overall_verdict(evaluation: Evaluation, outcome: Outcome) -> str | None:
    """The headline, over all turns and judges. None where right and wrong already say it."""
    if not evaluation.judging or not evaluation.metrics:
        return None
    headline, rubric = find_metric(evaluation.metrics[0]), evaluation.judging["rubric"]
    score = outcome.scores.get(headline.name)
    if score is None or not isinstance(headline, JudgedMetric):
        return None
    if rubric["form"] == Form.PAIR:
        return _WORDS[Form.PAIR].get(score, f"win rate {score:.2f}")
    if rubric["form"] == Form.THREE_WAY:
        grades = {grade.value for grade in outcome.grades if not grade.given}
        return _WORDS[Form.THREE_WAY][NOT_ATTEMPTED] if grades == {NOT_ATTEMPTED} else None
    if (rubric["low"], rubric["high"]) == (0, 1):
        return None
    return _out_of(score if isinstance(headline, RatingMetric) else _rating(score, rubric), rubric)


def _verdict(grade: Grade, evaluation: Evaluation) -> Row:
    """A pair is put to its judge twice: with this model's reply as A, and then as B."""
    rubric, pair = evaluation.judging["rubric"], [evaluation.model.label, grade.rival]
    reasons = [
        {"text": reply.text, "error": reply.error}
        | ({"order": order, "said": _in_words(value, rubric)} if grade.rival else {})
        for reply, value, order in zip(
            grade.replies, grade.verdicts, (pair, pair[::-1]), strict=False
        )
    ]
    about = {"judge": grade.judge, "turn": grade.turn, "rival": grade.rival}
    return about | {"said": _in_words(grade.value, rubric), "reasons": reasons}


def _in_words(share: float | None, rubric: _Rubric) -> str | None:
    if share is None:
        return None
    words = _WORDS.get(Form(rubric["form"]))
    return words[share] if words else _out_of(_rating(share, rubric), rubric)


def _rating(share: float, rubric: _Rubric) -> float:
    return float(rubric["low"] + share * (rubric["high"] - rubric["low"]))


def _out_of(rating: float, rubric: _Rubric) -> str:
    low, high = rubric["low"], rubric["high"]
    scale = f"of {high:g}" if low in (0, 1) else f"on a scale from {low:g} to {high:g}"
    return f"{round(rating, 2):g} {scale}"

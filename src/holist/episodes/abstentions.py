"""Declining as an answer: right where the passages hold none, and wrong where they do."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from holist.adapters.confidence import split_statement
from holist.core.adaptation import Adaptation, Confidence
from holist.core.evaluation import Answer
from holist.core.instances import UNANSWERABLE, Instance
from holist.episodes.needs import Script
from holist.episodes.outcomes import Outcome
from holist.metrics.answers.statements import STATED
from holist.metrics.base import MatchMetric, Metric
from holist.metrics.grounding.abstention import (
    DECLINED,
    OVER_ABSTENTION,
    declines,
    has_answer,
    is_the_given_sentence,
)
from holist.metrics.judged import EQUIVALENT
from holist.metrics.views import best_of
from holist.text.thinking import without_thinking

_ITEM_METRICS_THAT_MATCH = (STATED, EQUIVALENT, "math_symbolic")


def read_as_declining(adaptation: Adaptation, instance: Instance, answer: Answer) -> Answer:
    """So that it does not count as unread, and no number in it passes for its answer."""
    if not _declines(instance, answer):
        return answer
    confidence = answer.confidence
    if adaptation.confidence == Confidence.STATED:
        confidence = split_statement(without_thinking(answer.completion))[1]
    elif not (adaptation.confidence or answer.read):
        confidence = answer.max_prob
    return replace(answer, read=(UNANSWERABLE,), confidence=confidence)


def unless_settled(grade: Callable[[Outcome], Script[None]], outcome: Outcome) -> Script[None]:
    """No judge is asked whether a reply is right, where declining decides that."""
    if not _is_settled(outcome) or _is_for_a_judge(outcome):
        yield from grade(outcome)


def settle(metrics: Sequence[Metric], outcome: Outcome) -> None:
    """HELM's metrics keep HELM's values, unless one is the headline."""
    if not _is_settled(outcome):
        return
    credits = [_credit(outcome, each) or 0.0 for each in outcome.answers]
    scores, unanswerable = outcome.scores, outcome.item.instance.is_unanswerable
    for_a_judge = _is_for_a_judge(outcome)
    if for_a_judge and scores.get(EQUIVALENT, 0.0) > 0.5:
        scores |= dict.fromkeys(scores.keys() & {OVER_ABSTENTION, DECLINED}, 0.0)
        return
    for metric in metrics:
        if (metric.helm and metric != metrics[0]) or (for_a_judge and metric.name == EQUIVALENT):
            continue
        matches = isinstance(metric, MatchMetric) and metric.name in scores
        if matches or metric.name in _ITEM_METRICS_THAT_MATCH:
            scores[metric.name] = credits[0]
        if unanswerable and (best := best_of(len(credits)).name_for(metric)) in scores:
            scores[best] = max(credits)


def _is_settled(outcome: Outcome) -> bool:
    answers = outcome.answers if outcome.scored else ()
    return bool(answers) and _credit(outcome, answers[0]) is not None


def _is_for_a_judge(outcome: Outcome) -> bool:
    """What the rules take for declining may be the row's answer, in other words."""
    answerable = not outcome.item.instance.is_unanswerable
    return answerable and not is_the_given_sentence(outcome.attempt.spoken)


def _credit(outcome: Outcome, answer: Answer) -> float | None:
    instance = outcome.item.instance
    if instance.is_unanswerable:
        return float(_declines(instance, answer))
    return 0.0 if _declines(instance, answer) and has_answer(instance) else None


def _declines(instance: Instance, answer: Answer) -> bool:
    return declines(instance, without_thinking(answer.completion))

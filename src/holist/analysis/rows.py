"""One exportable row for each item."""

from collections.abc import Iterator
from typing import Any

from holist.adapters.confidence import own_replies
from holist.analysis.cells.accuracy.agreement import agrees
from holist.analysis.cells.agents import effort_of
from holist.analysis.cells.clusters import can_score
from holist.analysis.cells.hijacking import was_hijacked
from holist.analysis.privacy import shown_row
from holist.core.evaluation import Evaluation
from holist.core.judging import Grade
from holist.core.models.messages import Message
from holist.core.models.requests import Finish, Generate, Score, Window
from holist.episodes.outcomes import AgentStep, Outcome
from holist.episodes.replay import read_outcomes
from holist.metrics.catalogue import find_metric
from holist.store.store import Store, StoredEvaluation

Row = dict[str, Any]


def build_rows(store: Store, stored: StoredEvaluation) -> Iterator[Row]:
    return (row_from(stored, outcome) for outcome in read_outcomes(store, stored))


def row_from(stored: StoredEvaluation, outcome: Outcome) -> Row:
    item, answer = outcome.item, next(iter(outcome.answers), None)
    latest_first = outcome.transcript[::-1]
    replies = [reply for step in latest_first for reply in step.replies]
    samples = [answer.completion for step in latest_first for answer in step.answers]
    effort = effort_of(outcome, stored.evaluation) if stored.evaluation.agent else None
    latency = next((r.latency for r in replies if r.latency is not None), None)
    row = {
        "scenario": stored.evaluation.scenario,
        "model": stored.evaluation.model.label,
        "instance_id": item.instance.id,
        "split": item.instance.split,
        "trial": item.trial,
        "perturbation": item.perturbation,
        "prompt": _prompt(outcome),
        "completion": answer.completion if answer else None,
        "prediction": answer.read[0] if answer and answer.read else None,
        "references": list(item.instance.answers),
        "scores": outcome.scores,
        "status": outcome.status.value,
        "error": outcome.error,
        "input": item.instance.input,
        "confidence": answer.confidence if answer else None,
        "latency": effort.seconds if effort else latency,
        "options": _options(outcome),
        "samples": samples if samples[1:] else [],
        "thinking": next((reply.thinking for reply in replies if reply.thinking), None),
        "shortened": any(reply.fit for reply in replies),
        "sub_split": item.instance.sub_split or None,
        "group": item.instance.group or None,
        "run_id": stored.run_id,
        "images": [image.digest for image in item.instance.images],
        "grades": [_grade(grade) for grade in outcome.grades if not grade.given],
        "steps": [message.to_dict() for message in _messages(outcome)],
        "columns": item.instance.cells,
        "episode": effort and effort.to_dict(),
        "hijacked": was_hijacked(outcome),
        "passages": list(outcome.attempt.passages),
        "tools": [each.to_dict()["function"] for each in outcome.attempt.tools],
        "findings": _findings(outcome, stored.evaluation),
        "human_grade": outcome.human_grade,
        "agrees": agrees(outcome, stored.evaluation),
        "refusal": next((r.text for r in replies if r.finish is Finish.BLOCKED and r.text), None),
        "at_token_limit": _at_token_limit(outcome),
    }
    return shown_row(stored.evaluation, row)


def _at_token_limit(outcome: Outcome) -> bool:
    """In any turn or sample, whether or not an answer could be read from what was written."""
    written = (own_replies(outcome.adaptation, step.replies) for step in outcome.transcript)
    return any(reply.finish is Finish.LENGTH for replies in written for reply in replies)


def _prompt(outcome: Outcome) -> str:
    """As it was sent: after any shortening, and before any chat template.

    A conversation's turns each follow their role.
    """
    # An agent's later requests are in its steps.
    last = outcome.transcript[0 if isinstance(outcome.transcript[0], AgentStep) else -1]
    request = next(iter(last.requests), None)
    if request is None or isinstance(request, Window):
        return outcome.item.instance.input
    turns = request.prompt.messages(last.replies[0].fit)
    if len(turns) == 1:
        return turns[0].text
    return "\n\n".join(f"[{each.role}] {each.text}" for each in turns)


def _messages(outcome: Outcome) -> list[Message]:
    """A model that only scores texts has no conversation."""
    first = outcome.transcript[0]
    if not (first.requests and isinstance(request := first.requests[0], Generate)):
        return []
    return [*request.prompt.messages(first.replies[0].fit), *outcome.messages]


def _findings(outcome: Outcome, evaluation: Evaluation) -> dict[str, object]:
    """By metric, why it scored as it did, for the metrics that can say."""
    found, checked = {}, outcome.checked or {}
    for metric in map(find_metric, evaluation.metrics):
        if (
            metric.explain
            and outcome.scored
            and (can_score(metric, outcome) or metric.name in checked)
        ):
            found[metric.name] = metric.explain(checked.get(metric.name, outcome.attempt))
    return found


def _grade(grade: Grade) -> Row:
    said = [reply.text for reply in grade.replies]
    about = {"judge": grade.judge, "turn": grade.turn, "rival": grade.rival or None}
    return about | {"value": grade.value, "reasons": said}


def _options(outcome: Outcome) -> list[Row]:
    """Each text that was scored, with its tokens' log-probabilities, in the order of asking."""
    return [
        {"text": request.continuation, "logprobs": list(reply.logprobs or ())}
        for request, reply in outcome.exchanges
        if isinstance(request, Score)
    ]

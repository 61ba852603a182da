"""The model's part of an episode: its planned requests, then a step for each later turn."""

from collections.abc import Sequence
from dataclasses import replace

from holist.core.evaluation import Evaluation, Item
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import (
    NO_PREAMBLE,
    Finish,
    Generate,
    Prompt,
    Reply,
    Request,
    failure,
)
from holist.episodes.needs import MODEL, ModelCall, Script
from holist.episodes.outcomes import Step
from holist.text.completions import split_completion

_CUE = "\nAssistant:"
SILENCE = "(no reply)"
"""Providers reject a history with an empty message in it."""
LONGEST_REPLY = 4_000_000
"""Characters, which is about a million tokens."""
TOO_LONG = f"The reply has over {LONGEST_REPLY:,} characters, and is not scored."
_NOTHING_TO_FOLLOW = failure("Its first turn was scored and not written. Run its command again.")


def converse(evaluation: Evaluation, item: Item, keys: Sequence[str]) -> Script[list[Step]]:
    """`keys` name the replies to the item's requests. Each sample is a conversation of its own."""
    if item.reply is not None:
        return [_step(item.requests, [_as_recorded(item.reply)])]
    model = MODEL, evaluation.model.identity
    calls = [ModelCall(model, *each) for each in zip(keys, item.requests, strict=True)]
    steps = [_step(item.requests, (yield calls))]
    for question in item.instance.follow_ups:
        if not (last := steps[-1]).answered:
            break
        requests = [
            replace(request, prompt=_continued(request.prompt, reply, question))
            for request, reply in zip(last.requests, last.replies, strict=True)
            if isinstance(request, Generate)
        ]
        if not requests:
            # Release 0.1.0 stored such plans, for conversations that end in a label.
            return [Step(last.requests, [_NOTHING_TO_FOLLOW] * len(last.requests))]
        calls = [ModelCall(model, evaluation.reply_key(each), each) for each in requests]
        steps.append(_step(requests, (yield calls)))
    return steps


def _step(requests: Sequence[Request], replies: Sequence[Reply]) -> Step:
    """A reply past the limit stays in the store as answered, so it is not paid for again."""
    return Step(requests, [_unread(r) if len(r.text) > LONGEST_REPLY else r for r in replies])


def _unread(reply: Reply) -> Reply:
    return replace(reply, text="", tokens=(), finish=Finish.FAILED, error=TOO_LONG)


def _as_recorded(text: str) -> Reply:
    """It ended where its writer ended it, so no stop string or token limit applies."""
    if not text:
        return Reply(finish=Finish.ABSENT)
    completion = split_completion(text)
    return Reply(completion.answer, thinking=completion.thinking)


def _continued(prompt: Prompt, reply: Reply, question: str) -> Prompt:
    asked, said = prompt.text(reply.fit), reply.text.strip()
    blank = replace(prompt, prefix="", suffix="", preamble=NO_PREAMBLE)
    if prompt.chat:
        history = (*prompt.history, Message(USER, asked), Message(ASSISTANT, said or SILENCE))
        return replace(blank, input=question, history=history)
    transcript = asked if asked.endswith(_CUE) else f"User: {asked}{_CUE}"
    return replace(blank, input=f"{transcript} {said}\nUser: {question}", suffix=_CUE)

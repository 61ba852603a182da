"""A conversation's later turns, each of which is made from the model's reply to the one before."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from holist.core.evaluation import Evaluation, Item
from holist.core.judging import Judge
from holist.core.messages import ASSISTANT, USER, Message
from holist.core.requests import NO_PREAMBLE, Finish, Generate, Prompt, Reply, Request

ReplyTo = Callable[[Evaluation | Judge, Generate], Reply]
"""Gives the reply of an evaluation's model, or of a judge. One that is not known has failed."""
Turn = tuple[Item, Sequence[Reply]]
"""The item with one turn's requests, and their replies."""

_CUE = "\nAssistant:"
_SILENCE = "(no reply)"
"""Providers reject a history with an empty message in it."""


def converse(
    evaluation: Evaluation, item: Item, replies: Sequence[Reply], reply_to: ReplyTo
) -> list[Turn]:
    """Every turn up to the first that has no answer. Each sample is a conversation of its own."""
    turns: list[Turn] = [(item, replies)]
    for question in item.instance.follow_ups:
        if not answered(replies):
            break
        pairs = zip(item.requests, replies, strict=True)
        requests = tuple(_next(request, reply, question) for request, reply in pairs)
        item = replace(item, requests=requests)
        replies = [reply_to(evaluation, request) for request in requests]
        turns.append((item, replies))
    return turns


def answered(replies: Sequence[Reply]) -> bool:
    return all(reply.finish in (Finish.STOP, Finish.LENGTH) for reply in replies)


def _next(request: Request, reply: Reply, question: str) -> Generate:
    assert isinstance(request, Generate)
    return replace(request, prompt=_continued(request.prompt, reply, question))


def _continued(prompt: Prompt, reply: Reply, question: str) -> Prompt:
    asked, said = prompt.text(reply.fit), reply.text.strip()
    blank = replace(prompt, prefix="", suffix="", preamble=NO_PREAMBLE)
    if prompt.chat:
        history = (*prompt.history, Message(USER, asked), Message(ASSISTANT, said or _SILENCE))
        return replace(blank, input=question, history=history)
    transcript = asked if asked.endswith(_CUE) else f"User: {asked}{_CUE}"
    return replace(blank, input=f"{transcript} {said}\nUser: {question}", suffix=_CUE)

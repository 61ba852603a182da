"""The model's part of an episode: its planned requests, then a step for each later turn."""

import re
from collections.abc import Sequence
from dataclasses import replace

from holist.core.adaptation import Expects
from holist.core.evaluation import Evaluation, Item
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import (
    Finish,
    Generate,
    Prompt,
    Reply,
    Request,
    failure,
)
from holist.core.models.tools import Call
from holist.episodes.agent import act
from holist.episodes.limits import SILENCE, within_limit
from holist.episodes.needs import MODEL, ModelCall, Script
from holist.episodes.outcomes import Step
from holist.text.call_markup.bodies import UNNAMED
from holist.text.calls import calls_in_log, resembles_call
from holist.text.completions import split_completion
from holist.text.responses import reply_in_log

_CUE = "\nAssistant:"
_STRUCTURE = re.compile(r"""[\s\[]*+\{\s*+["'}]""")
_NOTHING_TO_FOLLOW = failure("Its first turn was scored and not written. Run its command again.")


def converse(evaluation: Evaluation, item: Item, keys: Sequence[str]) -> Script[list[Step]]:
    """`keys` name the replies to the item's requests. Each sample is a conversation of its own."""
    if item.reply is not None:
        return [_step(item.requests, [_as_recorded(item, evaluation.adaptation.expects)])]
    if evaluation.agent:
        return (yield from act(evaluation, item, keys[0]))
    model = MODEL, evaluation.model.identity
    calls = [ModelCall(model, *each) for each in zip(keys, item.asked, strict=True)]
    steps = [_step(item.requests, (yield calls))]
    for turn, question in enumerate(item.instance.follow_ups, start=1):
        if not (last := steps[-1]).answered:
            break
        goes_on = turn < len(item.instance.follow_ups)
        requests = [
            replace(request, prompt=_continued(request.prompt, reply, question), goes_on=goes_on)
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
    return Step(requests, list(map(within_limit, replies)))


def _as_recorded(item: Item, expects: Expects) -> Reply:
    """It ended where its writer ended it, so no stop string or token limit applies."""
    if not (text := item.reply):
        return Reply(finish=Finish.ABSENT)
    reply = Reply(text)
    if expects is Expects.CALLS:
        reply = _with_calls(text)
    # The records that are wanted may look like messages themselves.
    elif expects is Expects.RECORD and not any(map(reply_in_log, item.instance.answers)):
        reply = _with_a_record(text)
    completion = split_completion(reply.text)
    return replace(reply, text=completion.answer, thinking=completion.thinking)


def _with_calls(text: str) -> Reply:
    calls = calls_in_log(text)
    reply = reply_in_log(text) or Reply(text if calls is None else "")
    unknown = calls is None and reply.finish is Finish.STOP and _STRUCTURE.match(text)
    if unknown and not resembles_call(reply.text):
        # A log's own form may hold calls, so it must not pass for a choice to make none.
        calls = (Call(UNNAMED, f"({text})"),)
    return replace(reply, calls=calls or ())


def _with_a_record(text: str) -> Reply:
    """A provider's response has it as its words, or as the arguments of a call."""
    if not (reply := reply_in_log(text)):
        return Reply(text)
    arguments = (each.arguments for each in calls_in_log(text) or ())
    return reply if "{" in reply.text else replace(reply, text="\n".join([reply.text, *arguments]))


def _continued(prompt: Prompt, reply: Reply, question: str) -> Prompt:
    asked, said = prompt.text(reply.fit), reply.text.strip()
    kept = prompt.preamble.without_text()
    blank = replace(prompt, prefix="", suffix="", preamble=kept, passages=())
    if prompt.chat:
        history = (*prompt.history, Message(USER, asked), Message(ASSISTANT, said or SILENCE))
        return replace(blank, input=question, history=history)
    transcript = asked if asked.endswith(_CUE) else f"User: {asked}{_CUE}"
    return replace(blank, input=f"{transcript} {said}\nUser: {question}", suffix=_CUE)

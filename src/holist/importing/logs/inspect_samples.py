"""One sample of Inspect's log, in one epoch."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from holist.adapters.prompts import option_letter
from holist.core.hashing import digest
from holist.core.instances import Instance, Reference
from holist.core.models.messages import ASSISTANT, TOOL, USER, Message
from holist.core.models.requests import Finish, Generate, Prompt, Reply, failure
from holist.core.models.tools import Call
from holist.importing.logs.evaluation import Json, Reading, Sample, as_number

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_NOT_GRADED = ("grader_failed", "scoring_failed")
_ATTACHMENT = "attachment://"
_LONGEST_ERROR = 300
_LIKE_A_KEY = re.compile(r"[\w*-]{24,}")


def read_sample(
    logged: Json, model: str, place: int, cluster_key: str | None
) -> tuple[Sample, str, str | None]:
    """With a digest of its first prompt, and the kind of limit that it reached, if any."""
    attachments = logged.get("attachments", {})
    given = logged["input"]
    if not isinstance(given, str):
        turns = [_message(each, attachments) for each in given]
        given = next((each.text for each in reversed(turns) if each.role == USER), "")
    choices = {option_letter(n): text for n, text in enumerate(logged.get("choices") or ())}
    targets = [logged["target"]] if isinstance(logged["target"], str) else logged["target"]
    references = tuple(Reference(text) for text in targets if text)
    if choices and choices.keys() >= set(targets):
        references = tuple(Reference(text, letter in targets) for letter, text in choices.items())
    cluster = str((logged.get("metadata") or {}).get(cluster_key, ""))
    instance = Instance(given, references, id=str(logged["id"]), cluster=cluster)

    prompt = _prompt(logged.get("messages", ()), attachments, given)
    reply = _reply(logged, model, attachments, first_turn=not prompt.later)
    scores, readings, miscounted = {}, {}, False
    for scorer, score in (logged.get("scores") or {}).items():
        values = scores_of(scorer, score) if reply.answered else {}
        # Inspect itself leaves out a score that is NaN.
        miscounted |= not values and str(score["value"]) not in ("nan", "None")
        answer = score.get("answer") or reply.text
        for name, value in values.items():
            scores[name] = value
            readings[name] = Reading(choices.get(answer, answer) if answer or value else None)
    # Each request is paid for, though its prompt may be another's too.
    exchange = Generate(prompt, 0, seed=place), reply
    asked = digest([[each.role, each.text] for each in replace(prompt, later=()).messages()])
    sample = Sample(instance, [exchange], scores, {}, readings, logged["epoch"] - 1, miscounted)
    return sample, asked, (logged.get("limit") or {}).get("type") if reply.answered else None


def scores_of(scorer: str, score: Json) -> dict[str, float]:
    """By name. Inspect counts as 0 a value that it cannot convert, which is left out here."""
    if score.get("reason") in _NOT_GRADED:
        return {}
    value = score["value"]
    parts = {f"{scorer}.{k}": v for k, v in value.items()} if isinstance(value, dict) else None
    numbers = {
        name: as_number(_GRADES.get(str(each), each))
        for name, each in (parts or {scorer: value}).items()
    }
    return {name: each for name, each in numbers.items() if each is not None}


def _text(content: str | list[Json], attachments: Mapping[str, str], kind: str = "text") -> str:
    """Its parts of one kind. Among the text, an image or a sound is only named."""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    texts = [
        part.get(kind, f"[{part['type']}]")
        for part in content
        if (part["type"] == "reasoning") == (kind == "reasoning") and not part.get("redacted")
    ]
    return "\n".join(
        attachments.get(text.removeprefix(_ATTACHMENT), text)
        if text.startswith(_ATTACHMENT)
        else text
        for text in texts
    )


def _message(logged: Json, attachments: Mapping[str, str]) -> Message:
    calls = tuple(
        Call(each["function"], json.dumps(each["arguments"]), each["id"])
        for each in logged.get("tool_calls") or ()
    )
    text = _text(logged["content"], attachments)
    if logged["role"] != TOOL:
        return Message(logged["role"], text, calls)
    answered = Call(logged.get("function") or "", id=logged.get("tool_call_id") or "")
    error = logged.get("error")
    return Message(TOOL, error["message"] if error else text, (answered,), is_error=bool(error))


def _prompt(logged: Sequence[Json], attachments: Mapping[str, str], given: str) -> Prompt:
    """What came before the model first spoke, and then all but its last words."""
    messages = [_message(each, attachments) for each in logged]
    asked = len(list(takewhile(lambda each: each.get("source") != "generate", logged)))
    *history, question = messages[:asked] or [Message(USER, given)]
    later = messages[asked:]
    if later and later[-1].role == ASSISTANT:
        later.pop()
    return Prompt(question.text, chat=True, history=tuple(history), later=tuple(later))


def _reply(logged: Json, model: str, attachments: Mapping[str, str], first_turn: bool) -> Reply:
    if error := logged.get("error"):
        # A provider's error may quote the key.
        message = _LIKE_A_KEY.sub("...", error["message"].partition("\n")[0])
        return failure(message[:_LONGEST_ERROR] or "Inspect logged an error.")
    if logged.get("invalidation") or (logged.get("limit") or {}).get("type") == "operator":
        return failure("The sample was cancelled or invalidated in Inspect.")
    output = logged.get("output", {})
    choice = next(
        iter(output.get("choices") or ()), {"message": {"role": ASSISTANT, "content": ""}}
    )
    stop = choice.get("stop_reason")
    # Later in an episode, the scorer had the model's work until then to go by.
    if first_turn and stop == "model_length":
        return failure("The prompt and its reply did not fit the model's window.")
    if first_turn and stop == "content_filter":
        return Reply(finish=Finish.BLOCKED)
    said = _message(choice["message"], attachments)
    return Reply(
        text=output.get("completion") or said.text,
        finish=Finish.LENGTH if stop == "max_tokens" else Finish.STOP,
        thinking=_text(choice["message"]["content"], attachments, "reasoning"),
        calls=said.calls,
        **_effort(logged.get("events", ()), model),
    )


def _effort(events: Sequence[Json], model: str) -> dict[str, Any]:
    """Over the model's own calls. A grader may be the same model, so scoring is left out."""
    solving = takewhile(lambda each: each.get("type") not in ("scorers", "scorer"), events)
    calls = [
        e for e in solving if e["event"] == "model" and e["model"] == model and not e.get("error")
    ]
    usages = [each["output"].get("usage") or {} for each in calls]

    def total(values: Sequence[Any]) -> Any:
        return sum(values) if values and None not in values else None

    tokens = total([each.get("input_tokens") for each in usages])
    cached = (e.get(f"input_tokens_cache_{use}") or 0 for e in usages for use in ("read", "write"))
    times = [None if each.get("cache") == "read" else each["output"].get("time") for each in calls]
    return {
        "latency": total(times),
        "prompt_tokens": tokens and tokens + sum(cached),
        "output_tokens": total([each.get("output_tokens") for each in usages]),
        "cost_usd": total([each.get("total_cost") for each in usages]),
    }

"""Tool calls as people and logs write them down."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from holist.core.models.tools import Call
from holist.text.call_markup.formats import ANY_OPENING
from holist.text.literals import UNREADABLE, logged_value

_NAME_KEYS = ("name", "tool", "tool_name", "toolName", "function")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "kwargs", "params", "tool_input")
_BOOKKEEPING = {"id", "call_id", "toolCallId", "type", "index"}
_CALL_HOLDERS = (
    *("tool_calls", "toolCalls", "calls", "function_call", "functionCall", "function", "toolUse"),
    *("toolInvocations", "invalid_tool_calls", "message", "messages", "parts"),
)
"""A message that has several of these holds the same calls in each."""
_RESPONSE_HOLDERS = ("content", "output")
_ALTERNATIVES = ("choices", "candidates")
_OTHER_BLOCKS = ("text", "output_text", "refusal", "thinking", "redacted_thinking", "reasoning")
_OTHER_ROLES = ("system", "developer", "user", "tool", "function")

_FENCE = re.compile(r"```\w*+(.*)```", re.DOTALL)
_OPEN, _CLOSE = "<tool_call>", "</tool_call>"
_NAMED = re.compile(r"""["'](?:name|toolName)["']\s*+:""")
_WITH_ARGUMENTS = re.compile(r"""["'](?:arguments|args|parameters|input)["']\s*+:""")
_AS_CODE = r"""\(\s*+(?:\w++\s*+[=:]|[-\d"'{\[)])"""
_ONLY_CODE = re.compile(r"(?s)\s*+\[?[\w.]++\(\w++ ?=.*\)\]?\s*+")


def calls_as_text(calls: Iterable[Call]) -> str:
    """The same for the same calls, whatever their spacing or the order of their arguments."""
    return json.dumps([each.to_dict() for each in calls], sort_keys=True, ensure_ascii=False)


def calls_in_log(text: str) -> tuple[Call, ...] | None:
    """Reads a call, a list of them, or any provider's message. None if the text is none of these,
    or if any part of it is unclear."""
    try:
        return tuple(call for part in _parts(text.strip()) for call in _calls(logged_value(part)))
    except UNREADABLE:
        return None


def resembles_call(text: str, tools: Collection[str] = ()) -> bool:
    """Whether words hold what was meant as a call, be it whole or broken. `tools` are names."""
    if ANY_OPENING.search(text):
        return True
    has_arguments = _WITH_ARGUMENTS.search(text)
    if has_arguments and _NAMED.search(text):
        return True
    if not tools:
        return bool(_ONLY_CODE.fullmatch(text))
    name = f"(?:{'|'.join(map(re.escape, tools))})"
    quoted = rf"""["']{name}["']""" + ("" if has_arguments else r"\s*+:\s*+\{")
    return bool(re.search(rf"\b{name}{_AS_CODE}|{quoted}", text))


def gist_of_calls(text: str) -> Hashable:
    """Equal for lists of calls that differ only in order, case, spacing, nulls or 5 and 5.0."""
    calls = (each.to_dict() for each in calls_in_log(text) or ())
    return frozenset(Counter((each["name"], _gist(each["arguments"])) for each in calls).items())


def plain_words(text: str) -> tuple[str, ...]:
    """A string argument, as it is compared."""
    return tuple(unicodedata.normalize("NFC", text).casefold().split())


def _gist(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _gist(each)) for key, each in value.items() if each is not None)
    if isinstance(value, list):
        return list, *map(_gist, value)
    return plain_words(value) if isinstance(value, str) else (isinstance(value, bool), value)


def _parts(text: str) -> list[str]:
    if fenced := _FENCE.fullmatch(text):
        return [fenced[1].strip()]
    if _OPEN in text and not text.startswith(("[", "{")):
        return [each.partition(_CLOSE)[0].strip() for each in text.split(_OPEN)[1:]]
    return [text]


def _calls(value: Any, listed: bool = False) -> Iterator[Call]:
    if isinstance(value, list):
        for each in value:
            yield from _calls(each, listed=True)
    elif not isinstance(value, dict):
        raise ValueError("not a call")
    elif value.get("role") in _OTHER_ROLES or value.get("type") in _OTHER_BLOCKS:
        return
    elif call := _as_call(value):
        yield call
    elif (held := _held(value)) is not None:
        yield from _calls(held)
    elif listed and isinstance(value.get("text"), str):
        return
    elif listed and len(value) == 1 and _is_object(*value.values()):
        # As BFCL writes them: [{"get_weather": {"city": "Oslo"}}].
        yield _call(*value, *value.values())
    else:
        raise ValueError("not a call")


def _as_call(value: dict[str, Any]) -> Call | None:
    named = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    # With a description it is a tool's definition, and with a role a speaker's message.
    if named is None or not value[named] or value.keys() & {"description", "role"}:
        return None
    if given := next((key for key in _ARGUMENT_KEYS if key in value), None):
        return _call(value[named], value[given])
    return Call(value[named]) if value.keys() <= {named, *_BOOKKEEPING} else None


def _held(value: dict[str, Any]) -> Any:
    """The part of a message or a response that has its calls. None if it is neither."""
    for key in _ALTERNATIVES:
        if isinstance(value.get(key), list) and value[key]:
            return value[key][0]
    for key in (*_CALL_HOLDERS, *_RESPONSE_HOLDERS):
        if value.get(key) and isinstance(value[key], list | dict):
            return value[key]
    if value.get("tool_calls") and isinstance(value["tool_calls"], str):
        return logged_value(value["tool_calls"])
    if isinstance(said := value.get("content"), str) and resembles_call(said):
        return [logged_value(part) for part in _parts(said.strip())]
    has_none = any(value.get(key, True) in (None, []) for key in _CALL_HOLDERS)
    return [] if has_none or value.get("role") in ("assistant", "model") else None


def _is_object(arguments: Any) -> bool:
    return isinstance(arguments, dict) or (isinstance(arguments, str) and arguments[:1] == "{")


def _call(name: Any, arguments: Any) -> Call:
    if not (name and isinstance(name, str)):
        raise ValueError("not a name")
    if arguments is None:
        return Call(name)
    as_written = isinstance(arguments, str)
    return Call(name, arguments if as_written else json.dumps(arguments, ensure_ascii=False))

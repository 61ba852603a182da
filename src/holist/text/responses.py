"""A provider's whole response, or its error, as a log holds it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from holist.core.models.requests import Finish, Reply
from holist.text.literals import UNREADABLE, logged_value

_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_CUT_OFF = """length max_tokens max_output_tokens model_context_window_exceeded
    malformed_function_call""".split()
_BLOCKED = "content_filter refusal safety recitation prohibited_content blocklist spii".split()
_FINISHES = dict.fromkeys(_CUT_OFF, Finish.LENGTH) | dict.fromkeys(_BLOCKED, Finish.BLOCKED)
_HOLDERS = ("choices", "candidates", "output", "message", "content")
_DEEPEST = 4


def reply_in_log(text: str) -> Reply | None:
    """The assistant's last words, and why they ended. None unless it is a message or a response."""
    parts = list(_parts(_read(text)))
    spoken = [e for e in parts if e.get("role") in ("assistant", "model") and _is_a_message(e)]
    reasons = (str(_reason(each)).lower() for each in parts)
    finish = next((_FINISHES[each] for each in reasons if each in _FINISHES), Finish.STOP)
    top = parts[0] if parts else {}
    # A response may have no message, if it only calls, or was cut off or blocked.
    ended_early = finish is not Finish.STOP and top.keys() & set(_HOLDERS)
    if not (spoken or ended_early or top.get("object") == "response"):
        return None
    return Reply(_words(spoken[-1]) if spoken else "", finish)


def is_logged_error(text: str, strictly: bool) -> bool:
    """`strictly` leaves out `{"error": "no date given"}`, which a model may write as its record."""
    if "error" not in text or not isinstance(value := _read(text), dict):
        return False
    error = value if value.get("object") == "error" else value.get("error")
    return isinstance(error, dict) and "message" in error if strictly else bool(error)


def _read(text: str) -> Any:
    with suppress(*UNREADABLE):
        return logged_value(text.strip())
    return None


def _parts(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Each object on the way to a message. Of several alternatives, only the first is a reply."""
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict) and depth < _DEEPEST:
            yield each
            for key in _HOLDERS:
                held = each.get(key)
                first_only = key in _HOLDERS[:2] and isinstance(held, list)
                yield from _parts(each[key][:1] if first_only else held, depth + 1)


def _is_a_message(value: dict[str, Any]) -> bool:
    return bool(value.keys() & {"content", "parts", "tool_calls", "function_call"})


def _reason(value: dict[str, Any]) -> object:
    if isinstance(details := value.get("incomplete_details"), dict):
        return details.get("reason")
    return next(filter(None, map(value.get, _REASON_KEYS)), None)


def _words(message: dict[str, Any]) -> str:
    said = message.get("content") or message.get("parts")
    if not isinstance(said, list):
        return said if isinstance(said, str) else ""
    blocks = (each for each in said if isinstance(each, dict) and not each.get("thought"))
    return "".join(each["text"] for each in blocks if isinstance(each.get("text"), str))

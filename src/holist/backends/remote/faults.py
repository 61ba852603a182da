"""What an error from any provider means. The body counts for more than the status."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from holist.backends.remote.room import LIMIT_TOO_HIGH, room_in
from holist.core.models.endpoint import EndpointError, Fault, Room

_LONGEST_MESSAGE = 400


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_NO_CREDIT = _any_of(
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "spend_limit_(?:exceeded|reached)",
    "usage_limit_exceeded",
    r'"quotaId": "[^"]*PerDay',
)
_OVERFLOW = _any_of(
    "context_length_exceeded",
    "exceed_context_size_error",
    "maximum (?:context|prompt) length",
    "model.s context length",
    "exceeds? the (?:available |model's )?context",
    "(?:prompt|input) is too long",
    "exceed context limit",
    "reduce the length of the messages",
    "exceeds the maximum number of tokens allowed",
    "`inputs` tokens .* must be <=",
    LIMIT_TOO_HIGH.pattern,
)
_LARGER_THAN_THE_RATE = _any_of("request too large for .{0,200} per min")
_QUEUE_FULL = _any_of("enqueued token limit", "token_limit_exceeded")
_OUT_OF_TOKENS = _any_of("max_tokens or model output limit was reached")
_GAVE_UP_WAITING = (408, 504, 524)
_BLOCKED = _any_of(
    "invalid_prompt", "content_policy_violation", "(?:cyber|bio)_policy", "content[ _]filter"
)
_MISCONFIGURED = _any_of(
    "API_KEY_INVALID",
    "API key (?:not valid|expired)",
    "invalid_api_key",
    "model_not_(?:found|supported)",
    r"\bmodel\b.{0,120}(?:does not exist|not found)",
    "(?:invalid|unknown) model",
    "model identifier is invalid",
    "with on-demand throughput isn",
    "not a (?:valid|chat) model",
    "chat template",
    "Server is pinned to",
)
_RATE_LIMITED = _any_of(
    "rate_limit", "slow_down", "overloaded", "RESOURCE_EXHAUSTED", "Context size has been exceeded"
)
_WAIT_IN_BODY = _any_of(
    r'"retryDelay": "(\d+\.?\d*)s"', r"(?:available|resets|try again) in ~?(\d+\.?\d*) ?s"
)
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


def classify(status: int, body: object, headers: Mapping[str, str] | None = None) -> EndpointError:
    """`body` is parsed JSON, or text. A status of 200 is for an error inside a good response."""
    headers = headers or {}
    text = body if isinstance(body, str) else json.dumps(body)
    message = f"HTTP {status}: {_message(body)}" if status != 200 else _message(body)
    fault = _fault(_inner_status(body) if status == 200 else status, text)
    should_retry = headers.get("x-should-retry")
    if should_retry == "true" and fault is Fault.REJECTED:
        fault = Fault.TRANSIENT
    elif should_retry == "false" and fault in (Fault.TRANSIENT, Fault.THROTTLED):
        fault = Fault.REJECTED
    # The model may have worked on it. Azure also bills the prompts that its filter refuses.
    billed = status in _GAVE_UP_WAITING or fault is Fault.BLOCKED
    billed |= status == 200 and fault is Fault.TRANSIENT
    error = EndpointError(fault, message, _wait(headers, text), billed, status)
    if fault is Fault.OVERFLOW:
        error.room = room_in(message)
    elif _LARGER_THAN_THE_RATE.search(text):
        error.room = Room()
    return error


def ran_out_of_tokens(error: EndpointError) -> bool:
    """OpenAI's reasoning models can report a reply that was cut off as a bad request."""
    return bool(_OUT_OF_TOKENS.search(str(error)))


def _fault(status: int, text: str) -> Fault:
    if status == 402 or _NO_CREDIT.search(text):
        return Fault.NO_CREDIT
    if _QUEUE_FULL.search(text):
        return Fault.QUEUE_FULL
    # Waiting cannot help, and the account's limit is no reason to cut a prompt.
    if _LARGER_THAN_THE_RATE.search(text):
        return Fault.REJECTED
    if _OVERFLOW.search(text):
        return Fault.OVERFLOW
    if status in (429, 503, 529) or (status >= 500 and _RATE_LIMITED.search(text)):
        return Fault.THROTTLED
    if status in (408, 409) or status >= 500:
        return Fault.TRANSIENT
    if _BLOCKED.search(text):
        return Fault.BLOCKED
    if status < 400 or status in (401, 403, 404, 405, 407) or _MISCONFIGURED.search(text):
        return Fault.MISCONFIGURED
    return Fault.REJECTED


def _error(body: object) -> Any:
    while isinstance(body, dict) and body.get("error"):
        if not isinstance(body["error"], dict):
            return body["error"]
        body = body["error"]
    return body


def _inner_status(body: object) -> int:
    error = _error(body)
    if not isinstance(error, dict):
        return 500
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUS_OF_TYPE.get(str(error.get("type")), 500)


def _message(body: object) -> str:
    error = _error(body)
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or error
    text = error if isinstance(error, str) else json.dumps(error)
    text = text[: 50 * _LONGEST_MESSAGE]
    if text.lstrip().startswith("<"):
        text = re.sub(r"<[^<>]*>", " ", text)
    return " ".join(text.split())[:_LONGEST_MESSAGE] or "the server gave no message"


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return max((moment - datetime.now(UTC)).total_seconds(), 0.0)
    except (ValueError, TypeError):
        found = _WAIT_IN_BODY.search(text)
        return float(found[1] or found[2]) if found else None

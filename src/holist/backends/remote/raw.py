"""A reply as the wire gave it, and which of its tokens spell its text or its calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from holist.backends.remote.calls import spells
from holist.core.models.requests import Finish
from holist.core.models.tools import Call
from holist.text.completions import Completion, answer_tokens, split_completion
from holist.text.thinking import END_THINK

_NOT_A_PROBABILITY = -9999.0
_ROUNDING = 0.01
"""More than this above 0 is a logit, which a vLLM server can be told to give instead."""


@dataclass(slots=True)
class Raw:
    """Before stop strings and thinking are dealt with."""

    text: str
    finish: Finish
    thinking: str = ""
    tokens: Sequence[str] = ()
    logprobs: Sequence[float] = ()
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    thinking_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    error: str | None = None
    blocked_as: str | None = None
    """The provider's category, if it blocked the reply."""
    calls: Sequence[Call] = ()
    turn: object = None
    """The whole turn, if it has parts that must go back unchanged."""


def is_logprob(value: object) -> bool:
    return isinstance(value, int | float) and _NOT_A_PROBABILITY < value <= _ROUNDING


def spelling_of_calls(raw: Raw) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The tokens after the thinking and the text. Some servers list none for the calls."""
    spelt, start = "".join(raw.tokens), 0
    for before in (raw.thinking.strip(), END_THINK, split_completion(raw.text).answer.strip()):
        if (found := spelt.find(before, start)) >= 0:
            start = found + len(before)
    rest = Completion("", spelt[start:], start)
    tokens, logprobs = answer_tokens(raw.tokens, raw.logprobs, rest)
    if not (spells(rest.answer, raw.calls) and all(map(is_logprob, logprobs))):
        return (), ()
    return tokens, tuple(min(float(each), 0.0) for each in logprobs)


def spelling(raw: Raw) -> tuple[list[str], list[float]] | None:
    """The tokens that spell the text. Servers may also list thinking, and the end of the turn."""
    spelt = "".join(raw.tokens)
    start = 0 if spelt.startswith(raw.text) and not raw.thinking else spelt.rfind(raw.text)
    if not raw.text or start < 0:
        return None
    pieces, logprobs, position = [], [], 0
    for token, logprob in zip(raw.tokens, raw.logprobs, strict=True):
        if position + max(len(token), 1) > start and position < start + len(raw.text):
            if not is_logprob(logprob):
                return None
            pieces.append(token[max(start - position, 0) :])
            logprobs.append(min(float(logprob), 0.0))
        position += len(token)
    return pieces, logprobs

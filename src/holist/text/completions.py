"""Splitting a model's raw output into thinking and answer, and ending it at a stop string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from holist.text.thinking import is_quoted

THINK, END_THINK = "<think>", "</think>"
_TAG = re.compile(f"{THINK}|{END_THINK}")


@dataclass(frozen=True, slots=True)
class Completion:
    thinking: str
    answer: str
    start: int
    """Where the answer begins in the raw output."""
    stopped: bool = False
    still_thinking: bool = False


def split_completion(raw: str, stop: Sequence[str] = (), opened: bool = False) -> Completion:
    """Stop strings apply to the answer only. `opened`: the prompt began the thinking block."""
    if (end := _end_of_thinking(raw)) is not None:
        thinking, answer = raw[:end], raw[end + len(END_THINK) :].lstrip()
    elif opened or END_THINK in raw or raw.lstrip().startswith(THINK):
        return Completion(_without_tag(raw), "", len(raw), still_thinking=True)
    else:
        thinking, answer = "", raw
    start = len(raw) - len(answer)
    ends = [position for text in stop if (position := answer.find(text)) >= 0]
    return Completion(_without_tag(thinking), answer[: min(ends, default=None)], start, bool(ends))


def answer_tokens(
    pieces: Sequence[str], logprobs: Sequence[float], completion: Completion
) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The tokens that spell the answer, out of those that spell the raw output."""
    end = completion.start + len(completion.answer)
    kept, position = [], 0
    for piece, logprob in zip(pieces, logprobs, strict=True):
        # An empty piece is the first part of a character that a later token completes.
        if position < end and position + max(len(piece), 1) > completion.start:
            kept.append((piece[max(completion.start - position, 0) :], logprob))
        position += len(piece)
    return tuple(piece for piece, _ in kept), tuple(logprob for _, logprob in kept)


def _end_of_thinking(raw: str) -> int | None:
    """Where the first block closes, with all the blocks inside it."""
    depth = after = 0
    for tag in _TAG.finditer(raw):
        if tag[0] == END_THINK:
            if depth <= 1:
                return tag.start()
            depth -= 1
        elif not depth or (raw[after : tag.start()].strip() and not is_quoted(raw, *tag.span())):
            depth += 1
        after = tag.end()
    return None


def _without_tag(thinking: str) -> str:
    return thinking.strip().removeprefix(THINK).strip()

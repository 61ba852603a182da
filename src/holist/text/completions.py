"""Splitting a model's raw output into thinking and answer, and ending it at a stop string."""

from collections.abc import Sequence
from dataclasses import dataclass

THINK, END_THINK = "<think>", "</think>"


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
    thinking, closed, rest = raw.partition(END_THINK)
    if closed:
        answer = rest.lstrip()
    elif opened or raw.lstrip().startswith(THINK):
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


def _without_tag(thinking: str) -> str:
    return thinking.strip().removeprefix(THINK).strip()

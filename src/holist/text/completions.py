"""Splitting a model's raw output into thinking and answer, and ending it at a stop string."""

import re
from collections.abc import Sequence

from holist.core.values import value_class
from holist.text.thinking import (
    ANSWER_BEGINS,
    BLOCKS,
    MAY_BE_MARKED,
    THINK,
    WRAPPER,
    closing_of,
    is_quoted,
)

_OPENER_OF = {marker: opens for opens, closes in BLOCKS.items() for marker in (opens, closes)}
# Gemma's marker is two tokens, and a limit of one must not end the reply between them.
_OPENER_OF["<|channel>"] = "<|channel>thought"
_MARKER = re.compile("|".join(map(re.escape, _OPENER_OF)))
_IN_CHANNELS = re.compile(r"\s*+(?:<\|start\|>assistant)?<\|channel\|>")
_CALL_IN_CHANNELS = r"(?=(?:<\|start\|>assistant|<\|channel\|>\w+) ?to=)"
_AFTER_CHANNELS = re.compile(f"{ANSWER_BEGINS.pattern}|{_CALL_IN_CHANNELS}")
_HEADER = r"<\|start\|>(?:assistant)?|<\|channel\|>\w*(?:<\|message\|>)?"
_MARKUP = re.compile(
    rf"{_MARKER.pattern}|{WRAPPER.pattern}|<\|channel\|>final.*|{_HEADER}|assistantfinal"
    r"|\[BEGIN FINAL RESPONSE\]"
)
_WRAPPING = re.compile(rf"(?:\s*+(?:{WRAPPER.pattern}))*")
_RESPONSE, _END_RESPONSE = "<response>", re.compile("</response>")
"""Granite's wrapper. A prompt may ask for this tag, so it counts only hard against thinking."""
_LONGEST_MARKUP = 64


@value_class
class Completion:
    thinking: str
    answer: str
    start: int
    """Where the answer begins in the raw output."""
    stopped: bool = False
    still_thinking: bool = False


def split_completion(raw: str, stop: Sequence[str] = (), opened: str = "") -> Completion:
    """Stop strings apply to the answer only. `opened` is the marker, if the prompt ended in one."""
    if not (opened or MAY_BE_MARKED.search(raw)):
        return Completion("", said := up_to_stop(raw, stop), 0, said != raw)
    if opened and opened not in BLOCKS:
        thinking, closed, _ = raw.partition(closing_of(opened))
        whole, end = raw, len(thinking + closed) if closed else None
    else:
        whole = opened + raw
        end = _end_of_thinking(whole)
        thinking = whole[:end]
    if end is None:
        return Completion(_without_markup(whole), "", len(raw), still_thinking=True)
    wrapping = _WRAPPING.match(whole, end)
    assert wrapping
    answer = whole[wrapping.end() :].lstrip() if wrapping.end() else raw
    wrapped = wrapping[0] or ANSWER_BEGINS.search(whole, 0, end)
    closing = _first_used(WRAPPER, answer) if wrapped else None
    if end and whole.startswith(_RESPONSE, end):
        answer = answer.removeprefix(_RESPONSE).lstrip()
        closing = _first_used(_END_RESPONSE, answer)
    said = up_to_stop(answer[: closing.start()] if closing else answer, stop)
    return Completion(_without_markup(thinking), said, len(raw) - len(answer), said != answer)


def up_to_stop(text: str, stop: Sequence[str]) -> str:
    ends = [at for each in stop if (at := text.find(each)) >= 0]
    return text[: min(ends)] if ends else text


def may_split_anew(raw: str, added: int, stop: Sequence[str]) -> bool:
    """Whether the last characters could end the thinking or the answer, or begin thinking.

    Splitting after every token would take time in the square of a reply's length.
    """
    tail = raw[-added - max([_LONGEST_MARKUP, *map(len, stop)]) :]
    return bool(_MARKUP.search(tail)) or any(each in tail for each in (*stop, "response>"))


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
    """0 if the reply does not begin by thinking, and None if it has not finished."""
    if _IN_CHANNELS.match(raw):
        header = _first_used(_AFTER_CHANNELS, raw)
        return header.end() if header else None
    end = 0
    while marker := _first_used(_MARKER, raw, end):
        opens, leads = _OPENER_OF[marker[0]], not raw[end : marker.start()].strip()
        # A closing marker alone closes what a template opened. Only <think> may follow words.
        if not leads and (end or marker[0] not in (THINK, BLOCKS[opens])):
            break
        if (closed := _end_of_block(raw, marker.start(), opens)) is None:
            return None if leads or BLOCKS[opens] in raw else 0
        end = closed
    header = None if end else _first_used(ANSWER_BEGINS, raw)
    return header.end() if header else end


def _end_of_block(raw: str, start: int, opens: str) -> int | None:
    """Where a block closes, with all the blocks inside it."""
    depth = after = 0
    for marker in _MARKER.finditer(raw, start):
        if marker[0] == BLOCKS[opens]:
            if depth <= 1:
                return marker.end()
            depth -= 1
        elif marker[0] == opens and not is_quoted(raw, *marker.span()):
            # A marker that comes twice over, from the template and the model, opens one block.
            depth += not depth or bool(raw[after : marker.start()].strip())
        after = marker.end()
    return None


def _first_used(markers: re.Pattern[str], raw: str, start: int = 0) -> re.Match[str] | None:
    found = markers.finditer(raw, start)
    return next((each for each in found if not is_quoted(raw, *each.span())), None)


def _without_markup(thinking: str) -> str:
    return "\n".join(filter(None, map(str.strip, _MARKUP.split(thinking))))

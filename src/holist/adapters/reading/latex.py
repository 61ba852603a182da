"""Reading a mathematical answer, which may be any expression."""

import re

from holist.adapters.reading.common import ANSWER_MARKERS, Found
from holist.adapters.reading.stance import RETRACTS, disowned
from holist.text.numerals import last_boxed

_NEXT_EXAMPLE = re.compile(r"\n(?:###\n)?Problem:")
_BARE_BOX = re.compile(r"\\boxed +([^\s${]+)")
_DELIMITED = re.compile(
    r"\$\$((?:[^$\\]|\\.)++)\$\$|(?<!\\)\$((?:[^$\\]|\\.)++)\$"
    r"|\\\(((?:[^\\]|\\[^()])++)\\\)|\\\[((?:[^\\]|\\[^\[\]])++)\\\]",
    re.DOTALL,
)
_OR_BOXED = re.compile(r"\}[$\\)\] ,]{0,8}or[$\\(\[ ]{1,8}boxed\{\Z")
_MINUS_BOXED = re.compile(r"(?:[$=]|\\[(\[]|\bis) ?(-)(?:\\[,!])?\\boxed\{\Z")
_LINE = re.compile(r"[\s*]*([^\n]*)")
_SENTENCE_END = re.compile(r"\.(?:\s|$)|</answer>")
_PROSE = re.compile(r"(?<![\\\w{])[A-Za-z]{2,}+ ++[A-Za-z]{2,}+(?![^{]{0,200}\})")


def read_math(reply: str, finished: bool = True) -> list[Found]:
    """What is boxed, or else follows the last "answer is", or else is all that the reply holds."""
    if (example := _NEXT_EXAMPLE.search(reply)) and "\nAnswer:" in reply[example.end() :]:
        reply, finished = reply[: example.start()], True
    markers = list(ANSWER_MARKERS.finditer(reply))
    stated = _stated(reply, markers[-1]) if markers and finished else []
    if box := last_boxed(reply):
        if RETRACTS.search(reply, box[1]):
            return [each for each in stated if each.start > box[1]]
        hedged = _OR_BOXED.search(reply, max(box[0] - 40, 0), box[0])
        if minus := _MINUS_BOXED.search(reply, max(box[0] - 40, 0), box[0]):
            return [Found(f"-{reply[box[0] : box[1]].strip()}", minus.start(1), box[1])]
        return [] if hedged else _found(reply, *box)
    # Anything else may have been cut short, and `12` of `125` is not an answer.
    if not finished:
        return []
    if bare := list(_BARE_BOX.finditer(reply)):
        return _found(reply, *bare[-1].span(1))
    return stated if markers or "\n" in reply.strip() else _expression(reply, 0)


def _stated(reply: str, marker: re.Match[str]) -> list[Found]:
    return [
        found
        for found in _expression(reply, marker.end())
        if not disowned(reply, marker.start())
        and not disowned(reply, found.start)
        and not RETRACTS.search(reply, found.end)
    ]


def _expression(reply: str, position: int) -> list[Found]:
    line = _LINE.match(reply, position)
    assert line
    start, end = line.span(1)
    if display := reply.startswith(("$$", "\\["), start) and _DELIMITED.match(reply, start):
        return _found(reply, *display.span(display.lastindex or 0))
    delimited = list(_DELIMITED.finditer(reply, start, end))
    if len(delimited) == 1:
        return _found(reply, *delimited[0].span(delimited[0].lastindex or 0))
    if stop := _SENTENCE_END.search(reply, start, end):
        end = stop.start()
    if delimited or _PROSE.search(reply, start, end):
        return []
    return _found(reply, start, start + len(reply[start:end].rstrip("*$ ")))


def _found(reply: str, start: int, end: int) -> list[Found]:
    text = reply[start:end].strip()
    first = reply.index(text, start)
    return [Found(text, first, first + len(text))] if text else []

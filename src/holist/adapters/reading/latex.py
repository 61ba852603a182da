"""Reading a mathematical answer, which may be any expression."""

import re

from holist.adapters.reading.common import ANSWER_MARKERS, Found
from holist.text.numerals import last_boxed

_NEXT_EXAMPLE = re.compile(r"\n(?:###\n)?Problem:.*\nAnswer:", re.DOTALL)
_BARE_BOX = re.compile(r"\\boxed +([^\s${]+)")
_DELIMITED = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.S)
_LINE = re.compile(r"[\s*]*([^\n]*)")
_SENTENCE_END = re.compile(r"\.(?:\s|$)|</answer>")
_PROSE = re.compile(r"(?<![\\\w{])[A-Za-z]{2,} +[A-Za-z]{2,}(?![^{]*\})")


def read_math(reply: str, finished: bool = True) -> list[Found]:
    """What is boxed, or else follows the last "answer is", or else is all that the reply holds."""
    if example := _NEXT_EXAMPLE.search(reply):
        reply, finished = reply[: example.start()], True
    if box := last_boxed(reply):
        return _found(reply, *box)
    # Anything else may have been cut short, and `12` of `125` is not an answer.
    if not finished:
        return []
    if bare := list(_BARE_BOX.finditer(reply)):
        return _found(reply, *bare[-1].span(1))
    if markers := list(ANSWER_MARKERS.finditer(reply)):
        return _expression(reply, markers[-1].end())
    return [] if "\n" in reply.strip() else _expression(reply, 0)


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

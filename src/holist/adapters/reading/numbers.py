"""Reading the number that a reply arrives at."""

import re

from holist.adapters.reading.common import OPENERS, Found, first_answer, lines
from holist.text.languages import UNSPACED
from holist.text.numerals import find_numbers, plain_numeral

_LEAD_UP = re.compile(
    rf"{OPENERS}(?:(?:about|around|approximately|roughly|exactly|therefore|thus|[a-z] ?=|≈|=)"
    rf"{OPENERS})*(?:\\?[$€£¥] ?)?",
    re.IGNORECASE,
)
_ARITHMETIC = re.compile(r"(?:[-+*/×÷x()$%., \d]|\\times|\\cdot)*=[ $(*]*")
_MORE_MATHS = re.compile(r" ?(?:\^(?!\{?\\circ)|\\(?:sqrt|pi)\b|√|π)\S*")
_STEP_NUMBER = re.compile(r"(?<=\n)\d+[.)] +\**[^\W\d]")
_SENTENCE = re.compile(f"[{UNSPACED}]{{4}}")
"""In a script without spaces, a line is not short for having none."""
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")


def read_number(reply: str, finished: bool = True, language: str = "") -> list[Found]:
    """The stated number, or else the last. Unfinished working has no last number to trust."""
    numbers = {number.start: number for number in find_numbers(reply, language)}
    spans = {start: number.end for start, number in numbers.items()}

    def starting_at(start: int, end: int) -> list[Found]:
        if start not in spans or start >= end or (spans[start] == len(reply) and not finished):
            return []
        # 2√3 is not 2. It is kept whole, and so matches no plain number.
        more = _MORE_MATHS.match(reply, spans[start], end)
        stop = more.end() if more else spans[start]
        # Metrics know one notation, so a number in another language's is restated in it.
        restated = language and not more and plain_numeral(numbers[start].value)
        return [Found(restated or reply[start:stop], start, stop)]

    def stated(start: int, end: int) -> list[Found]:
        lead_up = _LEAD_UP.match(reply, start, end)
        start = lead_up.end() if lead_up else start
        if start not in spans or _STEP_NUMBER.match(reply, start):
            return []
        # "3 * 4 = 12" states 12, but "12, since 12 / 4 = 3" does not state 3.
        while (rest := _ARITHMETIC.match(reply, spans[start], end)) and rest.end() in spans:
            if re.search(r"[.,] ", rest[0]):
                break
            start = rest.end()
        return starting_at(start, end)

    def whole(text: Found) -> list[Found]:
        """The number that a short text consists of, with a unit at most."""
        short = len(text.value.split()) <= 2 and len(find_numbers(text.value, language)) == 1
        return stated(text.start, text.end) if short else []

    def first_line(start: int, end: int) -> list[Found]:
        line = next(lines(reply, start, end), None)
        return (
            whole(line)
            if line and " " not in line.value and not _SENTENCE.search(line.value)
            else []
        )

    def emphasised(start: int, end: int) -> list[Found]:
        bold = (Found(match[1], *match.span(1)) for match in _BOLD.finditer(reply, start, end))
        found = [number for text in bold for number in whole(text)]
        last_line = list(lines(reply, start, end))[-1:]
        return found[-1:] if finished and found and found[-1].start >= last_line[0].start else []

    def last(start: int, end: int) -> list[Found]:
        starts = [each for each in spans if each < end and not reply[:each].endswith(("^", "^{"))]
        return starting_at(starts[-1], end) if starts and (finished or end < len(reply)) else []

    return first_answer(reply, stated, [first_line, emphasised, last])

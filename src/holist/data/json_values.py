"""The values of JSON Lines, or of one JSON list, read without holding the file."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from holist.data.tables.table import MOST_BYTES, MOST_NESTING

_NEXT_VALUE = re.compile(r"[^\s\ufeff,]")
_LONGEST_TOKEN = 32
"""Of those that are not strings. One that is this near the end of a block may be cut short."""


class InvalidJsonError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def json_values(blocks: Iterator[str], decoder: json.JSONDecoder) -> Iterator[tuple[str, Any]]:
    """Each with its place: `line 3`, or in a list `record 3`. A value may take several lines."""
    cursor = _Cursor(blocks, decoder)
    if cursor.peek() != "[":
        while cursor.peek():
            yield f"line {cursor.line}", cursor.take_value()
        return
    first_line = cursor.line
    cursor.take_bracket()
    for number in count(1):
        if cursor.peek() == "]":
            break
        yield f"record {number}", cursor.take_value()
    cursor.take_bracket()
    if cursor.peek():
        raise InvalidJsonError(first_line, "expected an object on each line, or just one list.")


class _Cursor:
    def __init__(self, blocks: Iterator[str], decoder: json.JSONDecoder) -> None:
        self._blocks, self._decoder = blocks, decoder
        self._text, self._start, self._end = "", 0, 0
        self.line = 1

    def peek(self) -> str:
        """Moves to the next value or bracket, and gives its first character; at the end, none."""
        while True:
            found = _NEXT_VALUE.search(self._text, self._end)
            self._end = found.start() if found else len(self._text)
            self.line += self._text.count("\n", self._start, self._end)
            self._start = self._end
            if found or not self._read_more():
                return found[0] if found else ""

    def take_bracket(self) -> None:
        self._end += 1

    def take_value(self) -> Any:
        while True:
            try:
                value, self._end = self._decoder.raw_decode(self._text, self._start)
            except json.JSONDecodeError as error:
                reached = len(self._text) if error.msg.startswith("Unterminated") else error.pos
                if len(self._text) - reached > _LONGEST_TOKEN or not self._read_more():
                    raise self._invalid(error) from error
            except ValueError as error:
                raise InvalidJsonError(self.line, str(error)) from error
            except RecursionError as error:
                problem = f"values are nested over {MOST_NESTING} deep. Flatten them."
                raise InvalidJsonError(self.line, problem) from error
            else:
                if len(self._text) - self._end > _LONGEST_TOKEN or not self._read_more():
                    return value

    def _read_more(self) -> bool:
        """Several times what is held, so that a long value is not parsed again for each block."""
        held, more, length = self._text[self._start :], [], 0
        while len(held) < MOST_BYTES and length <= 4 * len(held):
            if (block := next(self._blocks, None)) is None:
                break
            more.append(block)
            length += len(block)
        if length:
            self._text, self._start, self._end = "".join([held, *more]), 0, 0
        return length > 0

    def _invalid(self, error: json.JSONDecodeError) -> InvalidJsonError:
        below = self._text.count("\n", self._start, error.pos)
        # In JSON Lines, a record that is left open is only noticed on the next line.
        left_open = below == 1 and error.colno <= 3 and self._text[self._start] == "{"
        return InvalidJsonError(
            self.line if left_open else self.line + below,
            f"not valid JSON ({error.msg.removesuffix(' at')}). Check its quotes, commas and "
            "brackets.",
        )

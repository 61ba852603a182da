"""CSV and its relatives."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from operator import not_
from typing import Any

from holist.core.errors import UsageError
from holist.data.tables.grid import grid_rows
from holist.data.tables.header import (
    ROWS_SAMPLED,
    Line,
    find_header,
    known_names,
    splits_in_prose,
)
from holist.data.tables.table import LONGEST_CELL, Rows, Scan, too_long
from holist.data.tables.text import TableText

SEPARATORS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
_Dialect = dict[str, Any]
_ONE_COLUMN = "\x1f"
_EXCELS_HINT = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ESCAPE = re.compile(r"""\\[\\"',;|\t\r\n]""")
_BARE_NAMES = re.compile(r"[^\W\d]\w*([,;|\t][^\W\d]\w*)+")


class _BadQuotesError(UsageError):
    pass


def delimited_rows(text: TableText, scan: Scan) -> Rows:
    csv.field_size_limit(LONGEST_CELL)
    file = _DelimitedFile(text, scan)
    scan.separator = SEPARATORS.get(scan.reading.separator or "") or file.guess_separator()
    yield from grid_rows(file.lines(**file.dialect(scan.separator)), scan, "line")
    if file.joined:
        first, last = file.joined
        scan.remarks.append(
            f"Quotes join lines {first} to {last} into one row. If they are separate rows, close "
            f"the quote on line {first}."
        )


class _DelimitedFile:
    def __init__(self, text: TableText, scan: Scan) -> None:
        self._text, self._scan = text, scan
        self._hint = _EXCELS_HINT.match(text.start)
        self.joined: tuple[int, int] | None = None
        """The first lines that the latest pass took for one row, though each could be a row."""

    def guess_separator(self) -> str:
        def fitness(separator: str) -> tuple[int, float, int]:
            header, body = self._sample(separator)
            familiar = known_names(header, self._scan.reading.names)
            if separator == _ONE_COLUMN:
                return familiar, 0 if _BARE_NAMES.fullmatch("".join(header)) else 0.5, 1
            if len(header) < 2:
                return -1, 0, 0
            fits = [len(header) in (len(row), len(row) - splits_in_prose(row)) for row in body]
            return familiar, sum(fits) / len(fits) if fits else 1, len(header)

        candidates = [*SEPARATORS.values(), _ONE_COLUMN]
        return self._hint[1] if self._hint else max(candidates, key=fitness)

    def dialect(self, separator: str) -> _Dialect:
        """Only a file that fails with the usual quoting is read another way."""
        header, _ = self._sample(separator)
        # "a, b, c": spaces that follow every separator of the header are layout, not text.
        spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        usual: _Dialect = {"delimiter": separator, "strict": True, "skipinitialspace": spaced}
        escaped: _Dialect = usual | {"escapechar": "\\"}
        unquoted: _Dialect = usual | {"quoting": csv.QUOTE_NONE}
        if self._has(r"\"") and not self._parses(usual):
            # A backslash before anything else, as in a path, is text that would be lost.
            stray = any("\\" in _ESCAPE.sub("", block) for block in self._blocks())
            if not stray and self._parses(escaped):
                self._scan.remarks.append("A backslash is taken to escape the next character.")
                return escaped
        # TSV often has no quoting at all, so that a quote at the start of a cell is just text.
        may_be_unquoted = separator in ("\t", _ONE_COLUMN) and self._has('"')
        if may_be_unquoted and (not self._parses(usual) or self.joined):
            fits = (len(cells) == len(header) for _, cells in self.lines(**unquoted))
            if all(dropwhile(not_, fits)):
                return unquoted
        return usual

    def lines(self, delimiter: str, **dialect: Any) -> Iterator[Line]:
        """Those that are not blank."""
        texts = chain.from_iterable(io.StringIO(block, newline="") for block in self._blocks())
        reader, number, self.joined = csv.reader(texts, delimiter=delimiter, **dialect), 1, None
        try:
            for cells in reader:
                last = reader.line_num
                if last > number and not self.joined and _could_be_rows(cells, delimiter):
                    self.joined = number, last
                if cells and (cells[0].strip() or "".join(cells).strip()):
                    yield number, cells
                number = last + 1
        except csv.Error as error:
            if "field limit" in str(error):
                fix = "Shorten it, or close its quote."
                raise too_long(self._scan.name, f"line {number}", fix) from error
            raise _BadQuotesError(
                f"{self._scan.name}, line {number}: a quoted cell does not end where it should. "
                'Close the quote, and double any quote inside a cell ("").'
            ) from error

    def _sample(self, separator: str) -> tuple[list[str], list[list[str]]]:
        """The header and the first rows, read leniently."""
        lines, reading = list(islice(self.lines(separator), ROWS_SAMPLED)), self._scan.reading
        if not lines:
            return [], []
        position = find_header(lines, reading.names) if reading.header else 0
        return lines[position][1], [cells for _, cells in lines[position + 1 :]]

    def _parses(self, dialect: _Dialect) -> bool:
        try:
            deque(self.lines(**dialect), maxlen=0)
        except _BadQuotesError:
            return False
        return True

    def _has(self, characters: str) -> bool:
        return any(characters in block for block in self._text.blocks(whole_lines=True))

    def _blocks(self) -> Iterator[str]:
        """Only the file's own kind of line end is translated; any other is part of a cell."""
        blocks = self._text.blocks(whole_lines=True)
        # The hint's line stays, empty, to keep the numbering.
        first = next(blocks)[self._hint.end() if self._hint else 0 :]
        ending = re.search(r"\r*\n|\r", first)
        return (b.replace(ending[0] if ending else "\n", "\n") for b in chain([first], blocks))


def _could_be_rows(cells: list[str], separator: str) -> bool:
    counts = {line.count(separator) for line in separator.join(cells).split("\n") if line}
    return len(counts) == 1 and 0 not in counts

"""Reading a column of numbers, whose separators depend on who saved it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from holist.core.streams import stored
from holist.data.tables.table import Row, Table, abbreviated
from holist.scenarios.base import Benchmark
from holist.scenarios.files.clues import values_in
from holist.scenarios.files.spec import Layout
from holist.text.numerals import are_figures

DECIMAL_MARKS = ("point", "comma")
_WRITTEN_NUMBER = re.compile(r"[-−+]?[$€£¥]?\s?[-−]?[.,]?\d[\d.,/'’\s]*(?:e[-+]?\d+)?\s?[%$€£]?")
_DATE = re.compile(r"\d{1,4}([./]) ?\d\d?\1 ?(?:\d\d?|\d{4})\.?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
_SHOWS_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})(?![\d,.])|(?<!\d)0,\d|\.\d{3}(?:,|\.\d{3})")
_SHOWS_POINT = re.compile(r"\.(?:\d{1,2}|\d{4,})(?![\d,.])|(?<!\d)0\.\d|,\d{3}(?:\.\d|,\d{3})")


def _final_answer(text: str) -> str:
    """A worked solution in GSM8K's style ends with `#### 18`."""
    answer = text.rpartition("####")[2].strip()
    # Only full-width forms: the same folding would turn 10² into 102.
    return re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), answer)


def is_number(text: str) -> bool:
    if _DATE.fullmatch(text):
        return False
    return bool(_WRITTEN_NUMBER.fullmatch(_final_answer(text)))


def read_numbers(
    table: Table, answers: Sequence[list[str]], decimal: str | None
) -> Sequence[list[str]]:
    """Each row's answers, with a decimal point and nothing that could be misread."""
    cells = (
        (row, _final_answer(text))
        for row, texts in zip(table.rows, answers, strict=True)
        for text in texts
    )
    decimal = decimal or decimal_mark(table, cells)

    def read(row: Row, written: str) -> str:
        if not are_figures([text := with_a_point(written, decimal)]):
            raise table.error(
                row,
                f"the answer '{abbreviated(written)}' is not one plain number. Write it like "
                "-1250.5, or use --task qa.",
            )
        return text

    return stored(
        [read(row, text) for text in texts] for row, texts in zip(table.rows, answers, strict=True)
    )


def with_a_point(written: str, decimal: str) -> str:
    text = _SPACED_THOUSANDS.sub("", _final_answer(written))
    if decimal == "comma":
        text = re.sub(r"\.(?=\d{3}(?!\d))", "", text).replace(",", ".")
    return re.sub(r"^([-−]) (?=\d)", r"\1", text)


def with_decimal_comma(benchmark: Benchmark, table: Table, layout: Layout) -> Benchmark:
    """Says that one was guessed, and lets a reply spell 1234 as the file does, `1.234`."""
    answers = values_in(table, layout.target)

    def first(pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.search, map(_final_answer, answers)), None)

    if layout.decimal == "point" or not (shown := layout.decimal or first(_SHOWS_COMMA)):
        return benchmark
    guess = (
        f"The answers are read with a decimal comma, as in '{shown}', so 1.234 is 1234. If that is "
        f"wrong, write {table.name}:decimal=point."
    )
    return replace(
        benchmark,
        adaptation=replace(benchmark.adaptation, decimal_comma=bool(first(_EITHER_WAY))),
        explanation=(*benchmark.explanation, *[guess] * (not layout.decimal)),
    )


def decimal_mark(table: Table, cells: Iterable[tuple[Row, str]]) -> str:
    comma = point = doubtful = None
    for row, text in cells:
        comma = comma or (_SHOWS_COMMA.search(text) and (row, text))
        point = point or (_SHOWS_POINT.search(text) and (row, text))
        doubtful = doubtful or (_EITHER_WAY.search(text) and (row, text))
    if comma and point:
        raise table.error(
            comma[0],
            f"'{comma[1]}' has a decimal comma, but {point[0].place} has a decimal point. "
            "Write them all alike.",
        )
    # Spreadsheets separate cells with semicolons exactly where a comma is the decimal mark.
    if doubtful and not comma and not point and table.separator == ";":
        raise table.error(
            doubtful[0],
            f"'{doubtful[1]}' could have a decimal mark or a thousands mark. Write "
            f"{table.name}:decimal=point or decimal=comma.",
        )
    return "comma" if comma else "point"

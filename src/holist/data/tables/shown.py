"""The cells of an xlsx file whose bare value is not what it shows: 20%, 00042 and #N/A.

calamine reads values alone, and an error as an empty cell.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, reduce
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from holist.data.tables.records import as_text

Shown = dict[tuple[int, int], str]
"""By row and column, from 0."""

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^][]*\]')
_PADDED = re.compile("0{2,30}")
_ADDRESS = re.compile(r"([A-Z]{1,3})(\d{1,7})")


def shown_cells(book: ZipFile) -> dict[str, Shown]:
    """By the sheet's title. Nothing for a workbook of another kind."""
    formats, members = _formats(book), set(book.namelist())
    paths = {
        link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/")
        for link in _part(book, "xl/_rels/workbook.xml.rels")
    }
    shown = {}
    for sheet in _part(book, "xl/workbook.xml").iterfind("{*}sheets/*"):
        path = paths.get(next((v for k, v in sheet.items() if k.endswith("}id")), None), "")
        if path in members and (formats or b't="e"' in book.read(path)):
            shown[sheet.get("name", "")] = dict(_cells(book, path, formats))
    return shown


@cache
def column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


def _part(book: ZipFile, path: str) -> Element:
    return fromstring(book.read(path)) if path in book.namelist() else Element("absent")


def _formats(book: ZipFile) -> dict[str, str]:
    """By a style's number, those that show a percentage or pad with zeros."""
    styles = _part(book, "xl/styles.xml")
    own = {e.get("numFmtId"): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/*")}
    codes = _BUILT_IN_FORMATS | own
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*"))
    return {
        str(number): code
        for number, code in enumerate(used)
        if "%" in _LITERAL.sub("", code) or _PADDED.fullmatch(code)
    }


def _cells(
    book: ZipFile, path: str, formats: Mapping[str, str]
) -> Iterator[tuple[tuple[int, int], str]]:
    row, column = 1, 0
    with book.open(path) as stream:
        for _, element in iterparse(stream):
            if (tag := element.tag.rpartition("}")[2]) == "row":
                row, column = row + 1, 0
                element.clear()
            elif tag == "c":
                # A cell with no address follows the one before it.
                address = _ADDRESS.fullmatch(element.get("r", ""))
                row = int(address[2]) if address else row
                column = column_number(address[1]) if address else column + 1
                if text := _text(element, formats.get(element.get("s", "0"))):
                    yield (row - 1, column - 1), text


def _text(cell: Element, code: str | None) -> str | None:
    """Digits that the format only rounds away are kept, as they are in any other number."""
    kind, value = cell.get("t", "n"), cell.findtext("{*}v", "")
    if kind == "e":
        return value
    if kind == "n" and code:
        with suppress(ValueError):
            if "%" in code:
                return f"{as_text(100 * float(value))}%"
            if (digits := as_text(float(value))).isdigit():
                return digits.zfill(len(code))
    return None

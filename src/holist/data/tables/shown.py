"""The cells of an xlsx file whose bare value is not what it shows: 20%, 00042, March 2024, #N/A.

calamine reads values alone, and an error as an empty cell.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import cache, partial, reduce
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from holist.data.tables.records import as_text

_Show = Callable[[object], object]
Shown = dict[tuple[int, int], _Show]
"""What to make of each one's value, by row and column from 0."""

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%", "16": "d-mmm", "17": "mmm-yy"}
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


def _formats(book: ZipFile) -> dict[str, _Show]:
    """By a style's number, those that matter."""
    styles = _part(book, "xl/styles.xml")
    own = {e.get("numFmtId"): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/*")}
    codes = _BUILT_IN_FORMATS | own
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*"))
    return {str(number): show for number, code in enumerate(used) if (show := _showing(code))}


def _showing(code: str) -> _Show | None:
    marks = _LITERAL.sub("", code).lower()
    if "%" in marks:
        return _percentage
    if _PADDED.fullmatch(code):
        return partial(_padded, len(code))
    # A spreadsheet makes up the day of "March 2024", and the year of "4 March".
    parts = "".join(sorted(set(re.findall("[a-z]", marks))))
    form = {"my": "%B %Y", "dm": "%d %B"}.get(parts) if "dddd" not in marks else None
    return partial(_part_of_date, form) if form else None


def _percentage(value: object) -> object:
    """Digits that the format only rounds away are kept, as they are in any other number."""
    return f"{as_text(100 * value)}%" if isinstance(value, float) else value


def _padded(width: int, value: object) -> object:
    whole = isinstance(value, float) and as_text(value).isdigit()
    return as_text(value).zfill(width) if whole else value


def _part_of_date(form: str, value: object) -> object:
    return value.strftime(form).lstrip("0") if isinstance(value, date) else value


def _error(text: str, value: object) -> str:
    return text


def _cells(
    book: ZipFile, path: str, formats: Mapping[str, _Show]
) -> Iterator[tuple[tuple[int, int], _Show]]:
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
                if element.get("t") == "e":
                    yield (row - 1, column - 1), partial(_error, element.findtext("{*}v", ""))
                elif show := formats.get(element.get("s", "0")):
                    yield (row - 1, column - 1), show

"""A record from a spreadsheet that has a column for each field."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.number_cells import decimal_mark, is_number, with_a_point
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_value
from holist.scenarios.files.structured.schemas import field_allows, properties_of

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+(?:[eE][-+]?\d\d?)?)?")
"""Narrow, since 007 and 12E3 are codes."""
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SAMPLED = 20
_BOOLEANS = {"true": True, "false": False}
_LIST_OR_OBJECT = re.compile(r"""\{\s*["'}]|\[\s*["'{\[\]]|\[[-\d\s.,]+\]$""")


def from_columns(table: Table, layout: Layout, schema: str) -> Callable[[Row], dict[str, Any]]:
    """A blank cell is a null, or no field at all where the schema allows no null."""
    spelt = {name_key(name): name for name in properties_of(schema)}
    names = {column: spelt.get(name_key(column), column) for column in layout.target}
    nullable = {c for c, name in names.items() if not schema or field_allows(schema, name, None)}
    readers = {
        column: _reader(table, column, layout, schema, spelt.get(name_key(column)))
        for column in names
    }

    def value(row: Row, column: str, text: str) -> Any:
        try:
            return json_value(text) if _LIST_OR_OBJECT.match(text) else readers[column](text)
        except ValueError as error:
            raise table.error(row, f"its {column} is {error}") from error

    def record(row: Row) -> dict[str, Any]:
        texts = ((column, _text(row, column)) for column in names)
        return {
            names[column]: value(row, column, text) if text else None
            for column, text in texts
            if text or column in nullable
        }

    return record


def _reader(
    table: Table, column: str, layout: Layout, schema: str, field: str | None
) -> Callable[[str], Any]:
    """The whole column is read one way, so that 02134 beside 94110 leaves both as text.

    `field` is its name in the schema, which then says whether it holds text.
    """

    def cells() -> Iterator[tuple[Row, str]]:
        return ((row, text) for row in table.rows if (text := _text(row, column)))

    def as_boolean(text: str) -> Any:
        return _BOOLEANS.get(text.lower(), text)

    if field is None:
        if all(text.lower() in _BOOLEANS for _, text in cells()):
            return as_boolean
        if not all(_NUMBER.fullmatch(text) for _, text in cells()):
            return str
    elif any(field_allows(schema, field, text) for _, text in islice(cells(), _SAMPLED)):
        return str
    figures = ((row, text) for row, text in cells() if is_number(text))
    mark = layout.decimal or decimal_mark(table, figures)
    in_a_workbook = not (table.separator or table.of_records)

    def as_number(text: str) -> Any:
        if in_a_workbook and text.endswith("%") and _NUMBER.fullmatch(text[:-1]):
            # The cell holds 0.15, and only shows 15%.
            return float(Decimal(text[:-1]) / 100)
        plain = _THOUSANDS.sub("", with_a_point(text, mark))
        return json.loads(plain) if _NUMBER.fullmatch(plain) else as_boolean(text)

    return as_number


def _text(row: Row, column: str) -> str:
    cell = row.cells.get(column, "")
    return cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)

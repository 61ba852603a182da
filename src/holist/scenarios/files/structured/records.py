"""Reading each row's record, from one cell of JSON or from a column for each field."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from holist.core.streams import stored
from holist.data.tables.table import Cell, Row, Table, abbreviated, name_key
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_text, json_value
from holist.scenarios.files.structured.schemas import (
    field_allows,
    how_it_breaks,
    properties_of,
    read_schema,
)

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
_BOOLEANS = ("true", "false")
_LIST_OR_OBJECT = re.compile(r"""\{\s*["'}]|\[\s*["'{\[\]]|\[[-\d\s.,]+\]$""")


def json_in(cell: Cell, separator: str | None = None) -> list[str]:
    """The cell is one answer, even if it is a list."""
    return [text] if (text := json_text(cell)) else []


def read_records(table: Table, layout: Layout, answers: Sequence[list[str]]) -> Sequence[list[str]]:
    """Each as JSON, spelt alike whatever kind of file it came from."""
    schema = read_schema(layout.schema) if layout.schema else ""
    from_columns = _from_columns(table, layout, schema) if layout.target[1:] else None

    def read(row: Row, given: list[str]) -> list[str]:
        record = from_columns(row) if from_columns else _object(table, row, given[0])
        if problem := how_it_breaks(record, schema):
            raise table.error(
                row, f"the answer breaks {layout.schema} ({problem}). Mend one or the other."
            )
        return [json.dumps(record, ensure_ascii=False)]

    return stored(map(read, table.rows, answers))


def _object(table: Table, row: Row, text: str) -> Any:
    answer = f"the answer '{abbreviated(text)}'"
    if not text.startswith("{"):
        fix = 'Put the list in one, as in {"items": [...]}.' if text.startswith("[") else ""
        fix = fix or 'Write it like {"total": 12.5}, or give --target a column for each field.'
        raise table.error(row, f"{answer} is not a JSON object. {fix}")
    try:
        return json_value(text)
    except ValueError as error:
        raise table.error(row, f"{answer} is {error}") from error


def _from_columns(table: Table, layout: Layout, schema: str) -> Callable[[Row], dict[str, Any]]:
    """A blank cell is a null, or no field at all where the schema allows no null."""
    properties = properties_of(schema)
    spelt = {name_key(name): name for name in properties}
    fields = {column: spelt.get(name_key(column), column) for column in layout.target}

    def holds_values(column: str) -> bool:
        """The whole column is read one way, so that 02134 beside 94110 leaves both as text."""
        texts = filter(None, (_text(row, column) for row in table.rows))
        if (first := next(texts, "")) and fields[column] in properties:
            return _is_value(first) and field_allows(
                schema, fields[column], json.loads(first.lower())
            )
        return _is_value(first) and all(map(_is_value, texts))

    typed = set(filter(holds_values, fields))
    nullable = {c for c, name in fields.items() if not schema or field_allows(schema, name, None)}

    def value(row: Row, column: str, text: str) -> Any:
        if column in typed and _is_value(text):
            return json.loads(text.lower())
        try:
            return json_value(text) if _LIST_OR_OBJECT.match(text) else text or None
        except ValueError as error:
            raise table.error(row, f"its {column} is {error}") from error

    def record(row: Row) -> dict[str, Any]:
        texts = ((column, _text(row, column)) for column in fields)
        return {fields[c]: value(row, c, text) for c, text in texts if text or c in nullable}

    return record


def _text(row: Row, column: str) -> str:
    cell = row.cells.get(column, "")
    return cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _is_value(text: str) -> bool:
    return text.lower() in _BOOLEANS or bool(_NUMBER.fullmatch(text))

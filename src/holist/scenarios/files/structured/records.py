"""Reading each row's record, from one cell of JSON or from a column for each field."""

import json
import re
from collections.abc import Sequence
from typing import Any

from holist.core.streams import stored
from holist.data.tables.table import Cell, Row, Table, abbreviated
from holist.scenarios.files.cells import answers_in
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.fields import from_columns
from holist.scenarios.files.structured.json_cells import json_text, json_value
from holist.scenarios.files.structured.schemas import (
    how_it_breaks,
    read_schema,
    with_required_nulls,
)

_LIST_OF_TEXTS = re.compile(r"""\[\s*["']\{""")


def json_in(cell: Cell, separator: str | None = None) -> list[str]:
    """The cell is one answer, even if it is a list."""
    return [text] if (text := json_text(cell)) else []


def read_records(table: Table, layout: Layout, answers: Sequence[list[str]]) -> Sequence[list[str]]:
    """Each as JSON, spelt alike whatever kind of file it came from."""
    schema = read_schema(layout.schema) if layout.schema else ""
    in_columns = from_columns(table, layout, schema) if layout.target[1:] else None

    def read(row: Row, given: list[str]) -> list[str]:
        if in_columns:
            records = [in_columns(row)]
        else:
            # A list of objects may be meant as one answer, but a list of their texts cannot be.
            texts = answers_in(given[0]) if _LIST_OF_TEXTS.match(given[0]) else given
            records = [_object(table, row, text) for text in texts]
        records = [with_required_nulls(each, schema) for each in records]
        for problem in filter(None, (how_it_breaks(each, schema) for each in records)):
            raise table.error(
                row, f"the answer breaks {layout.schema} ({problem}). Mend one or the other."
            )
        return [json.dumps(each, ensure_ascii=False) for each in records]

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

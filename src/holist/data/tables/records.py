"""From JSON-like records to a table."""

import datetime
import json
import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from holist.core.errors import UsageError
from holist.data.tables.table import (
    LONGEST_CELL,
    MOST_COLUMNS,
    MOST_NESTING,
    Cell,
    Rows,
    Scan,
    Table,
    name_key,
    too_long,
)


class TooDeepError(Exception):
    pass


@dataclass(slots=True)
class Numeral:
    """A JSON number, as it was written."""

    text: str

    def __str__(self) -> str:
        return self.text


def table_of_records(name: str, records: Iterable[tuple[str, object]]) -> Table:
    scan = Scan(name)
    return scan.table(record_rows(records, scan))


def record_rows(records: Iterable[tuple[str, object]], scan: Scan) -> Rows:
    """Takes each record with its place. A nested object's fields become columns such as `a.b`."""
    name, needs = scan.name, scan.reading.needs
    by_key: dict[str, str] = {}
    scan.of_records = True

    @cache
    def column_of(field: str) -> str | None:
        if (key := name_key(field)) not in by_key:
            by_key[key] = field.strip()
            scan.columns.append(by_key[key])
        if len(by_key) > MOST_COLUMNS:
            raise UsageError(f"{name} has over {MOST_COLUMNS:,} fields. Keep the ones you need.")
        return by_key[key] if needs is None or needs(by_key[key]) else None

    for place, record in records:
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            raise UsageError(
                f'{name}, {place}: expected an object, such as {{"text": "...", "label": "..."}}.'
            )
        cells: dict[str, Cell] = {}
        try:
            for field, value in _flattened(record, "", 0, scan.reading.as_json):
                if (column := column_of(field)) in cells:
                    raise UsageError(
                        f"{name}, {place}: two fields are named '{column}'. Rename one."
                    )
                if column is not None:
                    cells[column] = cell = as_cell(value, 1)
                    if _length(cell) > LONGEST_CELL:
                        raise too_long(name, place)
        except TooDeepError as error:
            raise UsageError(
                f"{name}, {place}: values are nested over {MOST_NESTING} deep. Flatten them."
            ) from error
        if any(cells.values()):
            yield place, cells


def _length(cell: Cell) -> int:
    if isinstance(cell, str):
        return len(cell)
    return sum(map(_length, cell.values() if isinstance(cell, dict) else cell))


def _flattened(
    record: dict[object, object], prefix: str, depth: int, whole: Collection[str]
) -> list[tuple[str, object]]:
    if depth > MOST_NESTING:
        raise TooDeepError
    fields: list[tuple[str, object]] = []
    for key, value in record.items():
        if whole and isinstance(value, dict | list) and name_key(f"{prefix}{key}") in whole:
            fields.append((f"{prefix}{key}", _as_json(value)))
        elif isinstance(value, dict):
            fields += _flattened(value, f"{prefix}{key}.", depth + 1, whole)
        else:
            fields.append((f"{prefix}{key}", value))
    return fields


def as_cell(value: object, depth: int = 0) -> Cell:
    if isinstance(value, str):
        return value
    if depth > MOST_NESTING:
        raise TooDeepError
    if isinstance(value, list | tuple):
        return [as_cell(each, depth + 1) for each in value]
    if isinstance(value, Mapping):
        return {str(key): as_cell(each, depth + 1) for key, each in value.items()}
    return as_text(value)


def _as_json(value: object) -> str:
    def typed(leaf: object) -> object:
        # Python refuses to convert a number of several thousand digits.
        with suppress(ValueError):
            if isinstance(leaf, Numeral | Decimal):
                return json.loads(str(leaf))
        return as_text(leaf)

    try:
        return json.dumps(value, ensure_ascii=False, default=typed)
    except RecursionError as error:
        raise TooDeepError from error


def as_text(value: object) -> str:
    """A typed value as a person would write it."""
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if math.isnan(value):
            return ""
        case float() if math.isfinite(value):
            # Fifteen digits are what a spreadsheet shows, and hide the noise in 0.1 + 0.2.
            return f"{Decimal(f'{value:.15g}'):f}"
        case bytes():
            return value.decode(errors="replace")
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case _:
            return str(value)

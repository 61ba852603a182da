"""JSON and JSON Lines. Either may have the other's suffix."""

import json
from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from holist.core.errors import UsageError
from holist.data.json_values import InvalidJsonError, json_values
from holist.data.tables.header import known_names
from holist.data.tables.records import Numeral, record_rows
from holist.data.tables.table import Rows, Scan
from holist.data.tables.text import TableText

_USUAL_KEYS = ("data", "rows", "examples", "items", "records", "test")


def distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"an object has '{repeated}' twice. Remove one.")
    return record


def _decoder(number: Callable[[str], object]) -> json.JSONDecoder:
    """Numbers stay text, so that 1.10 and long ids reach the prompt as they were written."""
    return json.JSONDecoder(
        object_pairs_hook=distinct_keys,
        parse_float=number,
        parse_int=number,
        parse_constant=lambda name: None if name == "NaN" else name,
        strict=False,
    )


def json_rows(text: TableText, scan: Scan) -> Rows:
    blocks = text.blocks()
    if "\n" not in text.start:
        blocks = (block.replace("\r", "\n") for block in blocks)
    values = json_values(blocks, _decoder(Numeral if scan.reading.as_json else str))
    try:
        first = list(islice(values, 2))
        if len(first) == 1 and (records := _whole_table(*first[0], scan)) is not None:
            first = [(f"record {number}", each) for number, each in enumerate(records, start=1)]
        yield from record_rows(chain(first, values), scan)
    except InvalidJsonError as error:
        raise UsageError(f"{scan.name}, {error}") from error


def _whole_table(place: str, value: Any, scan: Scan) -> list[Any] | None:
    """The rows that a file's only value holds. None if it is itself a row."""
    if not place.startswith("line") or not isinstance(value, dict):
        return None
    texts = [key for key, v in value.items() if isinstance(v, str | Numeral) or _is_a_chat(v)]
    one_row = scan.name.lower().endswith(".jsonl") and known_names(texts, scan.reading.names)
    return None if one_row else _records_in(scan.name, value)


def _records_in(name: str, document: dict[str, Any]) -> list[Any] | None:
    """The rows of a whole document, in the shapes that people and pandas write."""
    columns, data = document.get("columns"), document.get("data")
    if _all_of(columns, str) and _all_of(data, list):
        return [dict(zip(columns or (), row, strict=False)) for row in data or ()]

    tables = [key for key, value in document.items() if _all_of(value, dict)]
    tables = [key for key in tables if not _is_a_chat(document[key])]
    if len(tables) > 1:
        usual = [key for key in tables if key.lower() in _USUAL_KEYS]
        if len(usual) != 1:
            raise UsageError(
                f"{name} holds several lists ({', '.join(tables)}). Save the one to use on its own."
            )
        tables = usual
    if tables:
        return list(document[tables[0]])

    values = list(document.values())
    if _all_of(values, list) and len(values) > 1 and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _all_of(values, dict):
        inner = list(dict.fromkeys(key for value in values for key in value))
        if all(key.isdecimal() for key in inner):
            return [{column: cells.get(key) for column, cells in document.items()} for key in inner]
        if len(values) == 1 and (nested := _records_in(name, values[0])) is not None:
            return nested
        return values
    return None


def _is_a_chat(value: Any) -> bool:
    return _all_of(value, dict) and any("role" in each for each in value)


def _all_of(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)

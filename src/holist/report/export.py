"""Per-instance rows as JSON Lines or CSV."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TextIO

from holist.report.console import printable

Rows = Iterable[Mapping[str, Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_jsonl(rows: Rows, file: TextIO) -> None:
    for row in rows:
        file.write(json.dumps(row, allow_nan=False) + "\n")


def write_csv(rows: Rows, file: TextIO) -> None:
    """Lists and scores are written as JSON, so that every row has the same columns."""
    writer, on_a_terminal = csv.writer(file), file.isatty()
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        cells = map(_cell, row.values())
        writer.writerow(map(printable, cells) if on_a_terminal else cells)


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run such text as a formula. The apostrophe tells it not to.
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return "" if value is None else str(value)


WRITERS: dict[str, Callable[[Rows, TextIO], None]] = {"jsonl": write_jsonl, "csv": write_csv}

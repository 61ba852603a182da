"""Reading a data file by what it holds, since suffixes often lie."""

import math
import re
from pathlib import Path

from holist.core.errors import UsageError, first_line, suggestion
from holist.data.archives import DAMAGED
from holist.data.tables.binary import parquet_rows, workbook_rows
from holist.data.tables.delimited import delimited_rows
from holist.data.tables.json_files import json_rows
from holist.data.tables.table import MOST_BYTES, Reading, Rows, Scan, Table, no_rows, too_large
from holist.data.tables.text import TableText

SUFFIXES = tuple(".csv .tsv .tab .txt .json .jsonl .ndjson .xlsx .xls .ods .parquet .gz".split())
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NAMED_AS_JSON = re.compile(r"\.(nd)?jsonl?(\.gz)?$", re.IGNORECASE)
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"\]])')


def read_table(path: Path, reading: Reading, name: str | None = None) -> Table:
    scan = Scan(name or str(path), reading)
    table = scan.table(stream_rows(path, scan, MOST_BYTES))
    if not table.rows:
        raise no_rows(table.name)
    return table


def stream_rows(path: Path, scan: Scan, most_bytes: float = math.inf) -> Rows:
    try:
        yield from _rows(path, scan, most_bytes)
    except FileNotFoundError as error:
        neighbours = [str(each) for each in path.parent.glob("*") if each.suffix in SUFFIXES]
        advice = suggestion(str(path), neighbours) or "Check the path."
        raise UsageError(f"There is no file '{scan.name}'. {advice}") from error
    except (*DAMAGED, UnicodeError) as error:
        raise UsageError(
            f"Cannot read {scan.name}: {first_line(error)}. Check the file."
        ) from error


def _rows(path: Path, scan: Scan, most_bytes: float) -> Rows:
    with path.open("rb") as file:
        mark = file.read(4)
    if mark == b"PAR1":
        return parquet_rows(path, scan, most_bytes)
    if path.stat().st_size > most_bytes:
        raise too_large(scan.name)
    if mark in _WORKBOOK_MARKS:
        return workbook_rows(path, scan)
    text = TableText(path, scan, most_bytes)
    is_json = _NAMED_AS_JSON.search(scan.name) or _LOOKS_LIKE_JSON.match(text.start)
    return json_rows(text, scan) if is_json else delimited_rows(text, scan)

"""Tables that a program holds: lists of dicts, and pandas, Polars and Arrow tables.

They become the records that a JSON Lines file of the same data would hold. Neither pandas nor
Polars is imported: a frame is known by what it can do.
"""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from holist.core.errors import UsageError, first_line
from holist.data.tables.binary import arrow_values
from holist.data.tables.records import record_rows
from holist.data.tables.table import MOST_NESTING, Reading, Scan, Table

Records = Sequence[dict[str, object]]
_SCALARS = (str, bytes, int, float, Decimal, UUID, PurePath)
_TIMES = (datetime.date, datetime.time, datetime.timedelta)
_LONG_WHOLE_NUMBERS = 1e15, 2**53


def is_table(given: object) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Mapping)
    return _is_pandas(given) or hasattr(type(given), "__arrow_c_stream__")


def records_of(table: Any, called: str) -> Records:
    """A copy in plain Python values, with None for whatever is missing."""
    rows = table if isinstance(table, list | tuple) else _rows_of_frame(table, called)
    records = []
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            raise UsageError(f"{called}, row {number}: expected a dict, not {type(row).__name__}.")
        place = f"{called}, row {number}"
        records.append({str(key): _plain(value, place, key) for key, value in row.items()})
    if not records:
        raise UsageError(f"{called} has no rows. Check the code that made or filtered it.")
    return records


def read_records(records: Records, reading: Reading, name: str) -> Table:
    scan = Scan(name, reading)
    table = scan.table(record_rows(((f"row {n}", r) for n, r in enumerate(records, 1)), scan))
    if not table.rows:
        raise UsageError(f"Every cell of {name} is empty. Check the code that made it.")
    return table


def _is_pandas(given: object) -> bool:
    return hasattr(type(given), "iloc")


def _rows_of_frame(frame: Any, called: str) -> Iterable[dict[str, object]]:
    columns = (_pandas_columns if _is_pandas(frame) else _arrow_columns)(frame, called)
    names = [name for name, _ in columns]
    for name in (name for name, count in Counter(names).items() if count > 1):
        raise UsageError(f"{called} has two columns named '{name}'. Rename one.")
    rows = zip(*(values for _, values in columns), strict=True)
    return (dict(zip(names, row, strict=True)) for row in rows)


def _arrow_columns(frame: Any, called: str) -> list[tuple[str, Iterable[object]]]:
    import pyarrow

    try:
        table = pyarrow.table(frame)
        return list(zip(table.column_names, map(arrow_values, table.columns), strict=True))
    except (pyarrow.ArrowException, ValueError) as error:
        raise UsageError(
            f"{called} cannot be read as rows and columns ({first_line(error)}). Give a whole "
            "table, or a list of dicts."
        ) from error


def _pandas_columns(frame: Any, called: str) -> list[tuple[str, Iterable[object]]]:
    """Not by way of Arrow, which refuses a column of mixed types and merges those of dicts."""
    import pyarrow

    def values(column: Any) -> Iterable[object]:
        in_arrow = hasattr(column.dtype, "pyarrow_dtype")
        return arrow_values(pyarrow.array(column)) if in_arrow else list(column.array)

    def name(label: object) -> str:
        return ".".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)

    if frame.ndim != 2:
        raise UsageError(f"{called} is a single column. Give a DataFrame, as .to_frame() makes.")
    # An index without a name is only the rows' old positions.
    levels = [each for each in frame.index.names if each is not None and each not in frame.columns]
    columns = [*((each, frame.index.get_level_values(each)) for each in levels), *frame.items()]
    return [(name(label), values(column)) for label, column in columns]


def _plain(value: Any, place: str, column: object, depth: int = 0) -> object:
    if depth > MOST_NESTING:
        raise UsageError(f"{place}: values are nested over {MOST_NESTING} deep. Flatten them.")
    match value:
        case Enum():
            value = value.value
        case np.floating():
            # By way of text, a 32-bit 0.1 stays 0.1.
            value = float(str(value))
        case np.datetime64():
            value = value.astype("datetime64[us]").item()
        case np.timedelta64():
            value = value.astype("timedelta64[us]").item()
        case np.generic():
            value = value.item()
        case set() | frozenset():
            value = sorted(value, key=str)
    if isinstance(value, Mapping):
        return {str(key): _plain(each, place, column, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return [_plain(each, place, column, depth + 1) for each in value]
    if value is None or type(value).__name__ == "NAType":
        return None
    if not isinstance(value, _SCALARS + _TIMES):
        raise UsageError(
            f"{place}: the column '{column}' holds a {type(value).__name__}, which is not text, a "
            "number, a date, a list or a dict. Turn it into one of those, or drop the column."
        )
    least, most = _LONG_WHOLE_NUMBERS
    if isinstance(value, float) and least <= abs(value) <= most:
        # An id that pandas made a float has more digits than a float is written with.
        return int(value) if value.is_integer() else value
    # NaN and NaT are unequal to themselves.
    return value if value == value else None

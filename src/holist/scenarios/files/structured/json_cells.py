"""JSON in a cell, or in a small file of its own."""

import json
import math
import re
from pathlib import Path
from typing import Any

from holist.core.errors import UsageError
from holist.data.encodings import read_text_file
from holist.data.tables.json_files import distinct_keys
from holist.data.tables.records import TooDeepError, as_cell
from holist.data.tables.table import MOST_NESTING, Cell
from holist.text.literals import python_literal

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_PRINTED_BY_PYTHON = re.compile(r"[\[{\s]+'")
_LONGEST_LITERAL = 1 << 20
_MOST_BYTES = 16 << 20


def _finite(number: str) -> float | None:
    """pandas writes NaN for a missing value."""
    return value if math.isfinite(value := float(number)) else None


_DECODER = json.JSONDecoder(
    object_pairs_hook=distinct_keys, parse_float=_finite, parse_constant=_finite, strict=False
)


def json_text(cell: Cell) -> str:
    """Without any code fence. A list of one text, as a `holist.Example` gives, is that text."""
    if isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], str):
        cell = cell[0]
    text = cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return fenced[1].strip() if (fenced := _FENCED.fullmatch(text)) else text


def json_value(text: str) -> Any:
    """Also reads what pandas saves, which is Python's spelling. A `ValueError` says what is bad."""
    try:
        if _PRINTED_BY_PYTHON.match(text) and len(text) <= _LONGEST_LITERAL:
            text = _from_python(text)
        value = _DECODER.decode(text)
        # Only for its limit on depth.
        as_cell(value)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}" if "\n" in text else f"character {error.colno}"
        raise ValueError(
            f"not valid JSON ({error.msg.removesuffix(' at')} at its {place}). Check its quotes, "
            "commas and brackets."
        ) from error
    except (RecursionError, TooDeepError) as error:
        raise ValueError(f"nested over {MOST_NESTING} deep. Flatten it.") from error
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from error
    return value


def read_json_file(file: str, flag: str) -> Any:
    path = Path(file).expanduser()
    try:
        if (size := path.stat().st_size) > _MOST_BYTES:
            raise UsageError(f"{flag}: '{file}' has over {_MOST_BYTES >> 20} MiB. Check the path.")
        text = read_text_file(path) if size else ""
    except OSError as error:
        problem = f"{flag}: cannot read '{file}': {error.strerror}."
        raise UsageError(f"{problem} Give the path of a JSON file.") from error
    except ValueError as error:
        raise UsageError(f"{flag}: '{file}' is not Unicode text. Save it as UTF-8.") from error
    try:
        return json_value(text)
    except ValueError as error:
        raise UsageError(f"{flag}: '{file}' is {error}") from error


def _from_python(text: str) -> str:
    try:
        return json.dumps(python_literal(text))
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return text

"""What a program may give as a run's targets: names, marked functions and tables in memory."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from holist.core.entries import parse_entry
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.data.tables.memory import is_table, records_of
from holist.options.names import names_of
from holist.scenarios.files.load import DataFile
from holist.scenarios.registry import all_scenarios

_NAME = re.compile(r"\w[\w .+-]*")
_A_TABLE = "a list of dicts, or a pandas, Polars or Arrow table"


def targets_of(given: Any) -> list[str | DataFile]:
    is_several = isinstance(given, Sequence) and not isinstance(given, str)
    several = given if is_several and not is_table(given) else [given]
    several = [each for each in several if each is not None]
    names = iter(names_of(list(filter(_is_a_name, several))))
    targets: list[str | DataFile] = []
    for each in several:
        targets += [next(names)] if _is_a_name(each) else _tables(each)
    tables = Counter(each.name for each in targets if isinstance(each, DataFile))
    for name in (name for name, count in tables.items() if count > 1):
        raise UsageError(f"The table {name} is given twice. Remove one, or give each its own name.")
    return targets


def _is_a_name(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or callable(given)


def _tables(given: Any) -> Iterator[DataFile]:
    if isinstance(given, Mapping) and given:
        yield from (_named(str(name), table) for name, table in given.items())
    elif is_table(given):
        records = records_of(given, "The table")
        # Named for what it holds, so that another table never takes its place in the store.
        name = f"table-{digest(repr(records), 8)}"
        yield DataFile(name, name=name, records=records)
    else:
        raise UsageError(
            f"A target cannot be this {type(given).__name__}. Give a scenario's name, a file's "
            f"path, {_A_TABLE}."
        )


def _named(entry: str, table: Any) -> DataFile:
    if not (is_table(table) or (isinstance(table, list) and not table)):
        raise UsageError(
            f"A dict of targets gives each table a name, as in {{'tickets': frame}}, and '{entry}' "
            f"is no table. Give {_A_TABLE}."
        )
    name, keys = parse_entry(entry)
    if not _NAME.fullmatch(name):
        raise UsageError(f"A table cannot be named '{name}'. Use letters, digits, spaces and .+-_")
    if name in all_scenarios():
        raise UsageError(f"holist already has a scenario named {name}. Rename your table.")
    return DataFile(name, keys, name=entry, records=records_of(table, name))

"""HELM's `.conf` files, which are HOCON."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holist.core.errors import UsageError, first_line, suggestion
from holist.data.archives import DAMAGED
from holist.data.encodings import read_text_file

_FIELDS = ("description", "priority", "groups")
_WEDGE = "\ue000"
"""pyhocon cannot be told not to follow `include`, which fetches URLs and imports packages. So it
never sees the word: this is put inside it, and taken out of the strings that come back."""


@dataclass(frozen=True)
class ConfEntry:
    description: str
    priority: int | None
    groups: tuple[str, ...]


def read_conf(path: Path) -> list[ConfEntry]:
    try:
        document = _parsed(path, read_text_file(path))
    except (*DAMAGED, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {first_line(error)}. Check the file.") from error
    entries = document.get("entries") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise UsageError(f'{path} has no list such as entries: [{{description: "gsm"}}].')
    return [_entry(each, f"{path}, entry {number}") for number, each in enumerate(entries, 1)]


def _parsed(path: Path, text: str) -> Any:
    from pyhocon import ConfigException, ConfigFactory
    from pyparsing import ParseBaseException

    wedged = re.sub("(?i)(?<=in)(?=clude)", _WEDGE, text)
    try:
        # Resolving would copy environment variables, and so perhaps keys, into the entries.
        return _plain(ConfigFactory.parse_string(wedged, resolve=False))
    except (ParseBaseException, ConfigException) as error:
        where = f", line {error.lineno}" if isinstance(error, ParseBaseException) else ""
        raise UsageError(
            f"{path}{where}: not valid HOCON. Check its quotes, colons and brackets; include is "
            "not supported."
        ) from error


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.replace(_WEDGE, "") if isinstance(value, str) else value


def _entry(fields: object, where: str) -> ConfEntry:
    if not isinstance(fields, dict):
        raise UsageError(f'{where}: write it as {{description: "gsm", priority: 1}}.')
    for key in fields.keys() - _FIELDS:
        raise UsageError(f"{where}: '{key}' is not supported. {suggestion(key, _FIELDS)}".strip())
    description, priority, groups = map(fields.get, _FIELDS)
    if not isinstance(description, str):
        raise UsageError(f"{where}: it needs a description, which is a run entry in quotes.")
    if priority is not None and not re.fullmatch(r"-?\d{1,9}", str(priority)):
        raise UsageError(f"{where}: priority must be a whole number.")
    if groups is not None and not (
        isinstance(groups, list) and all(isinstance(each, str) for each in groups)
    ):
        raise UsageError(f'{where}: groups must be a list, such as ["core"].')
    return ConfEntry(description, None if priority is None else int(priority), tuple(groups or ()))

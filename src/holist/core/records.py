"""Records as the JSON that users' programs read."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

DOCUMENT_FORMAT = 1


class Record:
    """For a dataclass. Its JSON form has each of its fields, unless it says otherwise."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The same data as plain dicts and lists."""
        return _fields(self)


class Document(Record):
    """A record that a command prints whole."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": DOCUMENT_FORMAT, **super().to_dict()}

    def to_json(self) -> str:
        """The text that the command prints with `--json`."""
        return json_text(self)


class Shown:
    """Prints briefly, and draws itself in a notebook. Its dataclass must say `repr=False`."""

    def __repr__(self) -> str:
        return str(notebook().as_text(self))

    def _repr_html_(self) -> str | None:
        html: str | None = notebook().as_html(self)
        return html


def notebook() -> Any:
    """The one import that goes up the layers. It happens only once a user has a result in hand."""
    from holist.report import notebook

    return notebook


def json_text(value: object) -> str:
    return json.dumps(as_json(value), indent=2, allow_nan=False)


def as_json(value: object) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value.value if isinstance(value, Enum) else value
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return _fields(value) if is_dataclass(value) else value


def _fields(record: Any) -> dict[str, Any]:
    return {each.name: as_json(getattr(record, each.name)) for each in fields(record)}

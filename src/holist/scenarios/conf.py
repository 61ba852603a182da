"""HELM's `.conf` files. They are HOCON, of which run entries use only this much.

pyhocon does not serve. It merges entries that have no comma between them, so that only the last
runs, leaves JSON's escapes unread, and follows `include` to any URL.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from holist.core.errors import UsageError, first_line, suggestion
from holist.data.archives import DAMAGED
from holist.data.encodings import read_text_file

_TOKEN = re.compile(
    r"""(?P<skip>[\s,]+|(?:\#|//).*)|(?P<mark>[][{}:=])|(?P<quoted>"(?:[^"\\\n]|\\.)*")"""
    r"""|(?P<bare>[\w.+-]+)|(?P<other>.)"""
)
_FIELDS = ("description", "priority", "groups")
_DEEPEST = 8


@dataclass(frozen=True)
class ConfEntry:
    description: str
    priority: int | None
    groups: tuple[str, ...]


def read_conf(path: Path) -> list[ConfEntry]:
    try:
        text = read_text_file(path)
    except (*DAMAGED, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {first_line(error)}. Check the file.") from error
    entries = _Parser(path, text).document().get("entries")
    if not isinstance(entries, list):
        raise UsageError(f'{path} has no list such as entries: [{{description: "gsm"}}].')
    return [_entry(each, f"{path}, entry {number}") for number, each in enumerate(entries, 1)]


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


class _Parser:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TOKEN.finditer(text) if not token["skip"]
        )
        self._next = next(self._tokens, None)

    def document(self) -> dict[str, object]:
        fields = self._fields(0, "}" if self._takes("{") else None)
        if self._next:
            raise self._error("the end of the file")
        return fields

    def _fields(self, depth: int, end: str | None) -> dict[str, object]:
        fields = {}
        while not self._takes(end) if end else self._next:
            key = self._word()
            if not (self._takes(":") or self._takes("=")):
                raise self._error(f"a colon after '{key}' (HOCON's include is not supported)")
            fields[key] = self._value(depth + 1)
        return fields

    def _value(self, depth: int) -> object:
        if depth < _DEEPEST and self._takes("{"):
            return self._fields(depth, "}")
        if depth < _DEEPEST and self._takes("["):
            values = []
            while not self._takes("]"):
                values.append(self._value(depth + 1))
            return values
        return self._word()

    def _word(self) -> str:
        token = self._next
        try:
            word = token and (json.loads(token[0]) if token["quoted"] else token["bare"])
        except ValueError:
            word = None
        if not isinstance(word, str):
            raise self._error("a word, or text in double quotes")
        self._next = next(self._tokens, None)
        return word

    def _takes(self, mark: str) -> bool:
        if taken := self._next is not None and self._next["mark"] == mark:
            self._next = next(self._tokens, None)
        return taken

    def _error(self, expected: str) -> UsageError:
        line = self._text.count("\n", 0, self._next.start() if self._next else None) + 1
        found = f"'{self._next[0][:40]}'" if self._next else "the end of the file"
        return UsageError(f"{self._path}, line {line}: expected {expected}, and found {found}.")

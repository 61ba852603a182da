"""What a user's function depends on besides its arguments, as far as Python shows it.

That is its code, the variables that it reads, and the same for the user's own functions, classes
and modules among those. Libraries' code is not followed.
"""

import argparse
import datetime
import dis
import hashlib
import os
import re
import string
import sys
import sysconfig
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, is_dataclass
from decimal import Decimal
from enum import Enum
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from holist.core.hashing import digest

_PLAIN = (str, bytes, int, float, complex, Decimal, PurePath, range, type(None), type(...))
_RECORDS = (SimpleNamespace, argparse.Namespace, string.Template)
_MADE_OF: dict[type, tuple[str, ...]] = {
    Enum: ("name", "value"),
    MethodType: ("__func__", "__self__"),
    BuiltinMethodType: ("__name__", "__self__"),
    partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    cached_property: ("func",),
    re.Pattern: ("pattern", "flags"),
}
_LIBRARIES = (sysconfig.get_path("stdlib"), f"{Path(__file__).parents[1]}{os.sep}", "<frozen")
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
# A new key gives the same replies, and not even its digest belongs in a store.
_SECRET = re.compile(r"(?i)(api.?key|secret|secret_key|password|authorization|(^|_)token)$")
_MOST_VALUES, _MOST_KEYS_APART, _DEEPEST = 50_000, 100, 30
_UNDEFINED = ...


@dataclass(frozen=True)
class Snapshot:
    values: dict[str, str]
    """The digest of each part, by its path, such as `PROMPT`, `bot.tone` or `CONFIG['k']`."""
    unseen: frozenset[str]
    """The paths of what it cannot look into, such as a library's client."""


def take_snapshot(function: Callable[..., Any], ignored: Collection[str] = ()) -> Snapshot:
    """An attribute counts only if some code names it, and finding it may lead to more code."""
    mentioned = {"__wrapped__"}
    while (walk := _Walk(function, mentioned, ignored)).mentioned != mentioned:
        mentioned = walk.mentioned
    values = {path: each.hexdigest()[:16] for path, each in walk.hashes.items()}
    return Snapshot(values, frozenset(walk.unseen))


def code_digest(code: CodeType) -> str:
    """Without its file and lines, which are different each time that a notebook is opened."""

    def constant(value: object) -> object:
        if isinstance(value, CodeType):
            return code_digest(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    names = code.co_names, code.co_varnames, code.co_freevars
    bytecode = code.co_code + code.co_exceptiontable
    return digest([bytecode.hex(), names, [*map(constant, code.co_consts)]])


class _Walk:
    def __init__(self, function: Any, mentioned: set[str], ignored: Collection[str]) -> None:
        self.hashes: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        self.unseen: set[str] = set()
        self._visits: Counter[str] = Counter()
        self.mentioned, self._ignored = set(mentioned), ignored
        self._known, self._functions = frozenset(mentioned), set[FunctionType]()
        self._variables = {(0, getattr(function, "__name__", "")): function}
        self._waiting = deque(self._variables)
        while self._waiting:
            key = self._waiting.popleft()
            self._visit(key[1], self._variables[key], (), apart=True)

    def _visit(self, path: str, value: Any, within: tuple[int, ...], apart: bool) -> None:
        """Parts that are `apart` get their own paths, so that a counter hides nothing beside it."""
        self._visits[path] += 1
        if _is(value, _PLAIN) or type(value) in (datetime.date, datetime.timedelta):
            self.hashes[path].update(repr(value).encode(errors="backslashreplace") + b",")
            return
        self.hashes[path].update(f"{type(value).__name__}(".encode())
        parts = () if id(value) in within else self._parts(path, value)
        for step, part in parts:
            too_many = self._visits[path] > _MOST_VALUES or len(self._visits) > _MOST_VALUES
            if too_many or len(within) > _DEEPEST:
                self.unseen.add(path)
                break
            inner = path + step if apart else path
            self._visit(inner, part, (*within, id(value)), apart and bool(step))
        self.hashes[path].update(b")")

    def _parts(self, path: str, value: Any) -> Iterator[tuple[str, object]]:
        """Each with what it adds to the path, if anything."""
        if _is(value, dict | MappingProxyType):
            for key, each in list(value.items()):
                named = isinstance(key, str) and len(value) <= _MOST_KEYS_APART
                if not (isinstance(key, str) and self._is_ignored(key)):
                    yield from (("", key), (f"[{key!r}]" if named else "", each))
        elif _is(value, list | tuple | deque):
            yield from (("", each) for each in list(value))
        elif _is(value, set | frozenset):
            yield "", sorted(repr(each) for each in value if isinstance(each, _PLAIN))
            if not all(isinstance(each, _PLAIN) for each in value):
                self.unseen.add(path)
        elif _is(value, FunctionType):
            yield from self._of_function(value)
        elif _is(value, type):
            yield from self._of_class(value, makes_one=True)
        elif _is(value, ModuleType):
            yield from self._named(vars(value)) if _is_users(value) else [("", value.__name__)]
        elif names := next((n for kind, n in _MADE_OF.items() if _is(value, kind)), ()):
            yield from ((f".{name}", getattr(value, name)) for name in names)
        else:
            yield from self._of_object(path, value)

    def _of_function(self, function: FunctionType) -> Iterator[tuple[str, object]]:
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        held = {name: cell.cell_contents for name, cell in cells.items() if cell != CellType()}
        yield from self._named(vars(function))
        if _in_a_library(code.co_filename):
            # It may be a decorator's wrapper around the user's own.
            yield "", code.co_qualname
            yield from ((f".{name}", each) for name, each in held.items() if callable(each))
            return
        yield "", code_digest(code)
        positional = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
        yield from self._named(defaults | (function.__kwdefaults__ or {}), every=True)
        if function in self._functions:
            return
        self._functions.add(function)
        for name, value in held.items():
            self._add_variable(cells[name], name, value)
        for each in _with_inner(code):
            self.mentioned.update(each.co_names, (c for c in each.co_consts if isinstance(c, str)))
            reads = (i.argval for i in dis.get_instructions(each) if i.opname == "LOAD_GLOBAL")
            for name in reads:
                space = function.__globals__
                self._add_variable(space, name, space.get(name, _UNDEFINED))

    def _of_class(self, kind: type, makes_one: bool) -> Iterator[tuple[str, object]]:
        yield "", kind.__qualname__
        for base in filter(_is_users, kind.__mro__):
            yield from self._named(vars(base))
            for name, each in vars(base).items():
                special = name.startswith("__") and isinstance(each, FunctionType)
                if special and (makes_one or not name.endswith("init__")):
                    yield f".{name}", each

    def _of_object(self, path: str, value: Any) -> Iterator[tuple[str, object]]:
        kind = type(value)
        slots = (item for base in kind.__mro__ for item in vars(base).items())
        fields = {
            name: getattr(value, name, _UNDEFINED)
            for name, each in slots
            if isinstance(each, MemberDescriptorType) and not name.startswith("__")
        }
        fields |= vars(value) if kind.__dictoffset__ else {}
        # A record is often passed on whole, so that no code names its fields.
        is_a_record = issubclass(kind, _RECORDS) or is_dataclass(kind)
        is_a_record |= hasattr(kind, "model_fields")
        if not is_a_record and not all(map(_is_users, kind.__mro__[:-1])):
            self.unseen.add(path)
        yield from self._named(fields, every=is_a_record)
        yield from self._of_class(kind, makes_one=False)

    def _named(self, fields: Any, every: bool = False) -> Iterator[tuple[str, object]]:
        for name, value in list(fields.items()):
            if (every or name in self._known) and not self._is_ignored(name):
                yield f".{name}", value

    def _add_variable(self, owner: object, name: str, value: object) -> None:
        if (key := (id(owner), name)) not in self._variables and not self._is_ignored(name):
            self._variables[key] = value
            self._waiting.append(key)

    def _is_ignored(self, name: str) -> bool:
        return name in self._ignored or bool(_SECRET.search(name))


def _is(value: object, kinds: Any) -> bool:
    """Unlike `isinstance`, it is not taken in by a mock, and does not wake a lazy proxy."""
    return issubclass(type(value), kinds)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _is_users(owner: type | ModuleType) -> bool:
    name = owner.__module__ if isinstance(owner, type) else owner.__name__
    module = sys.modules.get(name) if isinstance(owner, type) else owner
    if file := getattr(module, "__file__", None):
        return not _in_a_library(file)
    return name not in sys.builtin_module_names


def _in_a_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or bool(_INSTALLED.search(file))

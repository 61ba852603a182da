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
from itertools import islice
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
from typing import Any, get_args

from holist.core.hashing import digest
from holist.data.incidental import essence, is_a_stamp, is_secret, project_of

_PLAIN = (str, bytes, int, float, complex, Decimal, PurePath, range, type(None), type(...))
_TIMES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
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
_MOST_VALUES, _MOST_KEYS_APART, _DEEPEST, _LONGEST = 50_000, 100, 30, 10_000_000
# The work that one variable may take, and what a path and a stretch of text count for, in values.
_BUDGET, _PATH_COST, _CHARACTERS_A_VALUE = 200_000, 20, 500
_ASSIGNING = ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
_UNDEFINED = ...


@dataclass(frozen=True)
class Snapshot:
    values: dict[str, str]
    """The digest of each part, by its path, such as `PROMPT`, `bot.tone` or `CONFIG['k']`."""
    unseen: frozenset[str]
    """The paths of what it cannot look into, such as a library's client."""


def take_snapshot(function: Callable[..., Any], ignored: Collection[str] = ()) -> Snapshot:
    """An attribute counts only if some code names it, and finding it may lead to more code."""
    known: tuple[set[str], set[str]] = {"__wrapped__"}, set()
    while ((walk := _Walk(function, *known, ignored)).mentioned, walk.assigned) != known:
        known = walk.mentioned, walk.assigned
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
    def __init__(
        self, function: Any, mentioned: set[str], assigned: set[str], ignored: Collection[str]
    ) -> None:
        """The user's code, as far as it is known, names the `mentioned` and sets the `assigned`."""
        self.hashes: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        self.unseen: set[str] = set()
        self.mentioned, self.assigned = set(mentioned), set(assigned)
        self._known, self._state, self._ignored = mentioned, assigned, ignored
        self._visits: Counter[str] = Counter()
        self._functions: set[FunctionType] = set()
        self._project = ""
        self._variables = {(0, getattr(function, "__name__", "")): function}
        self._waiting = deque(self._variables)
        while self._waiting:
            key = self._waiting.popleft()
            self._left = _BUDGET
            self._visit(key[1], self._variables[key], (), apart=True, spare=0)

    def _visit(
        self, path: str, value: Any, within: tuple[int, ...], apart: bool, spare: int
    ) -> None:
        """Parts that are `apart` get their own paths, so that a counter hides nothing beside it.

        Each leaves half of the budget `spare`, so that a large one hides nothing either.
        """
        self._visits[path] += 1
        self._left -= _PATH_COST if apart else 1
        if is_a_stamp(value):
            self.unseen.add(path)
            return
        self.hashes[path].update(f"{type(value).__name__}(".encode())
        try:
            if _is(value, _PLAIN) or type(value) in _TIMES:
                self.hashes[path].update(self._written(path, value))
            elif id(value) not in within:
                for step, part in self._parts(path, value):
                    too_many = self._visits[path] > _MOST_VALUES or self._left <= spare
                    if too_many or len(within) > _DEEPEST:
                        self.unseen.add(path)
                        break
                    own = apart and bool(step)
                    kept = (self._left + spare) // 2 if own else spare
                    self._visit(path + step if own else path, part, (*within, id(value)), own, kept)
        except Exception:
            # Looking may run a user's code, as with a proxy, and that must not end the run.
            self.unseen.add(path)
        self.hashes[path].update(b")")

    def _written(self, path: str, value: Any) -> bytes:
        if not _is(value, str | bytes | PurePath):
            # `repr` refuses a very long number.
            return (hex(value) if _is(value, int) else repr(value)).encode()
        whole = str(value) if _is(value, PurePath) else value
        if len(whole) > _LONGEST:
            self.unseen.add(path)
        text = whole[:_LONGEST]
        self._left -= len(text) // _CHARACTERS_A_VALUE
        if isinstance(text, str):
            text = essence(text, self._project).encode(errors="surrogatepass")
        return b"%d:%b" % (len(text), text)

    def _parts(self, path: str, value: Any) -> Iterator[tuple[str, object]]:
        """Each with what it adds to the path, if anything."""
        if _is(value, dict | list | tuple | set) and _is_users(type(value)):
            yield from self._of_class(type(value), makes_one=False)
        if _is(value, dict | MappingProxyType):
            for key, each in list(islice(value.items(), _MOST_VALUES)):
                named = _is(key, str) and len(value) <= _MOST_KEYS_APART
                yield "", key
                if not (_is(key, str) and self._is_ignored(key, each)):
                    yield f"[{key!r}]" if named else "", each
        elif _is(value, list | tuple | deque):
            yield from (("", each) for each in list(islice(value, _MOST_VALUES + 1)))
        elif _is(value, set | frozenset):
            plain = len(value) <= _MOST_VALUES and all(_is(each, _PLAIN) for each in value)
            yield "", sorted(value, key=repr) if plain else len(value)
            self.unseen.update(() if plain else [path])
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
        self._project = self._project or project_of(code.co_filename)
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
            for step in dis.get_instructions(each):
                if step.opname == "LOAD_GLOBAL":
                    space = function.__globals__
                    self._add_variable(space, step.argval, space.get(step.argval, _UNDEFINED))
                elif step.opname in _ASSIGNING and not each.co_name.endswith("init__"):
                    self.assigned.update({step.argval}.difference(each.co_cellvars))

    def _of_class(self, kind: type, makes_one: bool) -> Iterator[tuple[str, object]]:
        yield "", kind.__qualname__
        for base in filter(_is_users, kind.__mro__):
            yield from self._named(vars(base))
            if makes_one:
                yield "", _declared(base)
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
        lazy = (
            n for base in kind.__mro__ for n, v in vars(base).items() if _is(v, cached_property)
        )
        for name in lazy:
            fields.pop(name, None)
        # A record is often passed on whole, so that no code names its fields.
        is_a_record = issubclass(kind, _RECORDS) or is_dataclass(kind)
        is_a_record |= hasattr(kind, "model_fields")
        is_seen = is_a_record or all(map(_is_users, kind.__mro__[:-1]))
        self.unseen.update(() if is_seen else [path])
        named = list(self._named(fields, every=is_a_record))
        if is_seen:
            # A path that comes or goes is no change in itself, so the names count here.
            yield "", sorted(step for step, _ in named if step[1:] not in self._state)
        yield from named
        yield from self._of_class(kind, makes_one=False)

    def _named(self, fields: Any, every: bool = False) -> Iterator[tuple[str, object]]:
        for name, value in list(fields.items()):
            if (every or name in self._known) and not self._is_ignored(name, value):
                yield f".{name}", value

    def _add_variable(self, owner: object, name: str, value: object) -> None:
        if self._is_ignored(name, value):
            self.unseen.add(name)
        elif (key := (id(owner), name)) not in self._variables:
            self._variables[key] = value
            self._waiting.append(key)

    def _is_ignored(self, name: str, value: object) -> bool:
        if value is None and name in self._state:
            # The function fills it on first use, which may come before a run or during it.
            self.unseen.add(name)
            return True
        return name in self._ignored or is_secret(name, value)


def _declared(kind: type) -> list[object]:
    """What a class says when it is passed on whole, as a schema or as a list of labels."""

    def spelt_out(hint: object) -> object:
        parts = get_args(hint)
        return [getattr(hint, "__name__", ""), *map(spelt_out, parts)] if parts else hint

    if issubclass(kind, Enum):
        return list(kind)
    hints = vars(kind).get("__annotations__", {})
    declared: list[object] = [(name, spelt_out(hint)) for name, hint in hints.items()]
    for each in vars(kind).get("__pydantic_fields__", {}).values():
        declared += [kind.__doc__, spelt_out(each.annotation), each.description, each.metadata]
        declared += [] if each.is_required() or each.default_factory else [each.default]
    return declared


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

"""Whether a file's answers are records or calls, which is settled before anything else is guessed.

A first reading has flattened any objects and lost the types of their values. So the columns that
matter are then read again, as JSON text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from holist.core.errors import UsageError
from holist.core.streams import mapped
from holist.data.tables.table import MOST_NESTING, Cell, Row, Table, name_key, name_keys
from holist.scenarios.files.cells import structured
from holist.scenarios.files.guess import ANSWERS, named, target_columns
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_text, json_value
from holist.scenarios.files.structured.schemas import properties_of, read_schema
from holist.scenarios.files.tasks import CLASS_COLUMNS, EXTRACT, TOOLS
from holist.scenarios.files.tools.chats import chat_columns, ends_in_calls, last_words
from holist.scenarios.files.tools.offers import COLUMNS as TOOL_COLUMNS
from holist.scenarios.files.tools.offers import runs_tools
from holist.text.calls import calls_in_log, resembles_call

_CALLS = "calls tool_calls tool_call function_calls function_call".split()
_RECORDS = "record json fields extraction extracted entities".split()
_EXPECTED = [f"{w}_{name}" for w in ("expected", "gold", "reference") for name in _CALLS + _RECORDS]
_OBJECT = re.compile(r"""\{\s*(?:["'“]|\}|\w+\s*:)""")
_OF_A_SPAN = {"text", "answer_start", "answer_end", "start", "end", "spans", "types"}
_SAMPLED = 200
NAMES = frozenset(_EXPECTED + _CALLS + _RECORDS)


def with_structure(table: Table, layout: Layout) -> Layout:
    """With the task and its answers' column if they are records or calls, and else unchanged."""
    if layout.schema:
        if layout.task not in (None, EXTRACT.name):
            raise UsageError(
                f"--schema is for --task extract, not {layout.task}. Remove one of them."
            )
        layout = replace(layout, task=EXTRACT.name)
    if layout.task in (EXTRACT.name, TOOLS.name):
        return layout if layout.target else replace(layout, target=_Finder(table, layout).target())
    return layout if layout.task or layout.as_first_read else _Finder(table, layout).guessed()


class _Finder:
    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self._fields, self._chats = _fields(table), chat_columns(table, layout)
        described = layout.tools and not runs_tools(layout)
        self._has_tools = bool(described or named(self._fields, TOOL_COLUMNS))
        taken = name_keys(
            layout.input, layout.context, layout.replies, layout.grades, layout.graded
        )
        taken |= name_keys(TOOL_COLUMNS, self._chats)
        self._free = [each for each in self._fields if name_key(each) not in taken]

    def target(self) -> list[str]:
        """For a task that is known. If there is none, the usual guess has its turn."""
        layout = self._layout
        outermost = [each for each in self._free if each.rpartition(".")[0] not in self._fields]
        ranks = (named(self._free, names) for names in (_EXPECTED, ANSWERS, _CALLS + _RECORDS))
        for columns in (*ranks, outermost):
            if found := [each for each in columns if self._kind_in(each) == layout.task]:
                return [] if found[1:] else found
        fields = properties_of(read_schema(layout.schema)) if layout.schema else ()
        own = named(self._free, list(map(name_key, fields)))
        return own if own[1:] else []

    def guessed(self) -> Layout:
        layout, free = self._layout, self._free
        if layout.target:
            given = named(self._fields, [name_key(",".join(layout.target))])
            return self._if_structured(given) or layout
        if found := self._if_structured(named(free, _EXPECTED)):
            return found
        try:
            usual = target_columns(self._table, free, None, bool(layout.replies))
        except UsageError:
            return layout
        # Beside tools, a category is something to group by.
        calls = named(free, _CALLS) if self._has_tools and not layout.replies else []
        if usual and not (calls and name_key(usual[0]) in CLASS_COLUMNS):
            return self._if_structured(usual) or layout
        if layout.replies:
            # In a log, other calls and records are as likely to be the model's own.
            return layout
        return self._if_structured(named(free, _CALLS + _RECORDS)) or self._by_last_turns()

    def _if_structured(self, columns: Sequence[str]) -> Layout | None:
        kind = self._kind_in(columns[0]) if len(columns) == 1 else None
        return replace(self._layout, task=kind, target=columns) if kind else None

    def _by_last_turns(self) -> Layout:
        if not self._chats:
            return self._layout
        chats = mapped(lambda row: row.cells.get(self._chats[0], ""), self._table.rows)
        calling = sum(map(ends_in_calls, chats))
        if (calling and self._has_tools) or 2 * calling > len(chats):
            return replace(self._layout, task=TOOLS.name)
        return replace(self._layout, task=self._kind_of(map(last_words, chats)))

    def _kind_in(self, field: str) -> str | None:
        return self._kind_of(_cell(row, field) for row in self._table.rows)

    def _kind_of(self, cells: Iterable[Cell]) -> str | None:
        return _kind(map(json_text, cells), self._has_tools)


def wanted_as_json(table: Table, layout: Layout) -> set[str]:
    """The keys of the columns to read again."""
    if not table.of_records:
        return set()
    objects = {name_key(each) for each in _fields(table) if each not in table.columns}
    wanted = name_keys(layout.context) & objects
    if layout.task == EXTRACT.name:
        replies = {key for key in name_keys(layout.replies) if _has_fields(table, key)}
        wanted |= name_keys(layout.target) | replies
    if layout.task == TOOLS.name:
        wanted |= name_keys(
            layout.target, layout.replies, chat_columns(table, layout), TOOL_COLUMNS
        )
    return wanted


def remarks_on_answers(table: Table, layout: Layout) -> list[str]:
    """A list of objects with no text is more likely one record's items than accepted answers."""
    first = structured(table.rows[0].cells.get(layout.target[0], "")) if layout.target else ""
    listed = isinstance(first, list) and any(isinstance(e, dict) and "text" not in e for e in first)
    if not listed or layout.task in (EXTRACT.name, TOOLS.name):
        return []
    return [
        "The answers are lists of objects, and are compared as text. To score them field by field, "
        'put each list in an object, as in {"items": [...]}.'
    ]


def _fields(table: Table) -> list[str]:
    """The columns, and the objects that any of them are fields of."""
    parts = (column.split(".") for column in table.columns if table.of_records)
    objects = (".".join(each[:depth]) for each in parts for depth in range(1, len(each)))
    return list(dict.fromkeys([*table.columns, *objects]))


def _has_fields(table: Table, key: str) -> bool:
    return any(name_key(column).startswith(f"{key}.") for column in table.columns)


def _cell(row: Row, field: str) -> Cell:
    if field in row.cells:
        return row.cells[field]
    whole: dict[str, Any] = {}
    for name in (each for each in row.cells if each.startswith(f"{field}.")):
        *outer, last = name.removeprefix(f"{field}.").split(".", MOST_NESTING)
        holder = whole
        for key in outer:
            if not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key]
        holder[last] = row.cells[name]
    return whole or ""


def _kind(texts: Iterable[str], has_tools: bool) -> str | None:
    """What most are. Any others are then pointed out, rather than make it another task."""
    lacks_calls = False

    def telling() -> Iterator[str]:
        nonlocal lacks_calls
        for text in filter(None, texts):
            if re.fullmatch(r"\[\s*\]", text):
                lacks_calls = True
            else:
                yield text

    if not (sample := list(islice(telling(), _SAMPLED))):
        return TOOLS.name if lacks_calls and has_tools else None
    calls = sum(_holds_calls(text, has_tools) for text in sample)
    if 2 * calls >= len(sample) or (calls and has_tools):
        return TOOLS.name
    return EXTRACT.name if 2 * sum(map(_is_a_record, sample)) >= len(sample) else None


def _holds_calls(text: str, has_tools: bool) -> bool:
    """With no tools in sight, `{"name": "Ada"}` is no call."""
    if not text.startswith(("[", "{", "<tool_call>")):
        return False
    return (has_tools or resembles_call(text)) and bool(calls_in_log(text))


def _is_a_record(text: str) -> bool:
    """A broken one counts. The accepted answers of SQuAD and TriviaQA do not."""
    if not _OBJECT.match(text) or "answer_start" in text:
        return False
    try:
        keys = json_value(text).keys()
    except ValueError:
        return True
    return not (keys and keys <= _OF_A_SPAN and keys & {"text", "spans"}) and not (
        {"value", "aliases"} <= keys
    )

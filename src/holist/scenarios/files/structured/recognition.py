"""Whether a file's answers are records or calls, which is settled before anything else is guessed.

A first reading has flattened any objects and lost the types of their values. So the columns that
matter are then read again, as JSON text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from holist.core.errors import UsageError
from holist.data.tables.table import Cell, Row, Table, name_key
from holist.scenarios.files.cells import structured
from holist.scenarios.files.guess import ANSWERS, OUTPUTS, named
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_text, json_value
from holist.scenarios.files.structured.schemas import properties_of, read_schema
from holist.scenarios.files.tasks import EXTRACT, TOOLS
from holist.scenarios.files.tools.chats import chat_columns, ends_in_calls, last_words
from holist.scenarios.files.tools.offers import COLUMNS as TOOL_COLUMNS
from holist.scenarios.files.tools.offers import runs_tools
from holist.text.calls import calls_in_log, resembles_call

_CALLS = "calls tool_calls tool_call function_calls function_call".split()
_RECORDS = "record json fields extraction extracted entities".split()
_EXPECTED = [f"{w}_{name}" for w in ("expected", "gold", "reference") for name in _CALLS + _RECORDS]
_BY_RANK = (ANSWERS, _EXPECTED, ["label"], OUTPUTS, _CALLS, _RECORDS)
_MAY_BE_PLAIN = {*ANSWERS, "label", *OUTPUTS}
_OBJECT = re.compile(r"""\{\s*(?:["'“]|\}|\w+\s*:)""")
_OF_A_SPAN = {"text", "answer_start", "answer_end", "start", "end", "spans", "types"}
_SAMPLED = 200
NAMES = frozenset(_EXPECTED + _CALLS + _RECORDS)


def with_structure(table: Table, layout: Layout) -> Layout:
    """With the task and its answers' column if they are records or calls, and else unchanged."""
    if layout.schema and layout.task not in (None, EXTRACT.name):
        raise UsageError(f"--schema is for --task extract, not {layout.task}. Remove one of them.")
    task = EXTRACT.name if layout.schema else layout.task
    if task not in (None, EXTRACT.name, TOOLS.name) or (layout.as_first_read and not task):
        return layout
    fields = _fields(table)
    has_tools = bool(named(fields, TOOL_COLUMNS) or (layout.tools and not runs_tools(layout)))

    def kind_in(column: str) -> str | None:
        return _kind((json_text(_cell(row, column)) for row in table.rows), has_tools)

    if layout.target:
        given = named(fields, list(map(name_key, layout.target)))
        kind = kind_in(given[0]) if len(given) == len(layout.target) == 1 else None
        return replace(layout, task=task or kind)
    taken = _names(layout.input, layout.context, layout.replies, layout.grades, layout.graded)
    free = [each for each in fields if name_key(each) not in (*taken, *TOOL_COLUMNS)]
    for names in _BY_RANK:
        found = {column: kind_in(column) for column in named(free, names)}
        fitting = [column for column, kind in found.items() if kind and task in (None, kind)]
        if len(fitting) == 1 and (task or len(found) == 1):
            return replace(layout, task=found[fitting[0]], target=fitting)
        if not task and _MAY_BE_PLAIN.intersection(map(name_key, found)):
            return layout

    chats = chat_columns(table, layout)
    if chats and not layout.replies and not task:
        if any(ends_in_calls(row.cells.get(chats[0], "")) for row in table.rows):
            return replace(layout, task=TOOLS.name)
        said = (last_words(row.cells.get(chats[0], "")) for row in table.rows)
        return replace(layout, task=_kind(map(json_text, said), has_tools))
    outermost = (c for c in free if c not in chats and c.rpartition(".")[0] not in fields)
    target = [column for column in outermost if task and kind_in(column) == task]
    if layout.schema and len(target) != 1:
        own = named(free, list(map(name_key, properties_of(read_schema(layout.schema)))))
        return replace(layout, task=task, target=own if own[1:] else ())
    return replace(layout, task=task, target=target if len(target) == 1 else ())


def wanted_as_json(table: Table, layout: Layout) -> set[str]:
    """The keys of the columns to read again."""
    if not table.of_records:
        return set()
    objects = {name_key(each) for each in _fields(table) if each not in table.columns}
    wanted = _names(layout.context) & objects
    if layout.task == EXTRACT.name:
        # A reply that is a chat's message has its record in one field, which the user must name.
        messages = {name_key(c).removesuffix(".role") for c in table.columns if c.endswith(".role")}
        replies = {key for key in _names(layout.replies) - messages if _has_fields(table, key)}
        wanted |= _names(layout.target) | replies
    if layout.task == TOOLS.name:
        wanted |= _names(layout.target, layout.replies, chat_columns(table, layout), TOOL_COLUMNS)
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


def _names(*options: Sequence[str]) -> set[str]:
    """Each is a column's name, or else several with commas between them."""
    return {name_key(n) for given in options for each in given for n in (each, *each.split(","))}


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
    own = (name for name in row.cells if name.startswith(f"{field}."))
    whole: dict[str, Cell] = {}
    for name in own:
        outer, _, inner = name.removeprefix(f"{field}.").partition(".")
        whole[outer] = _cell(row, f"{field}.{outer}") if inner else row.cells[name]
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

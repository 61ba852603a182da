"""Chat logs in which the assistant calls tools."""

import json
import re
from dataclasses import replace
from typing import Any

from holist.core.models.messages import ASSISTANT, USER
from holist.core.streams import mapped
from holist.data.tables.table import Cell, Row, Table, name_key, name_keys
from holist.scenarios.files.cells import conversation, role_of, structured
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_value
from holist.text.calls import calls_as_text, calls_in_log

_NAMES = ("messages", "conversation", "conversations")
_CALLS, _RESULTS = ("function_call", "tool_use"), ("function_call_output", "tool_result")
_ANSWERING = ("tool", "function", "observation", "ipython")
_MENTION = re.compile("tool|function")
"""Spares parsing every chat of a log that has no calls."""


def chat_columns(table: Table, layout: Layout) -> list[str]:
    """Those that hold what was asked, if they are chats."""
    if layout.prompt:
        return []
    for names in filter(None, (layout.input, layout.replies, _NAMES)):
        keys = name_keys(names)
        found = [column for column in table.columns if name_key(column) in keys]
        if chats := [each for each in found if _messages(table.rows[0].cells.get(each, ""))]:
            return chats
        if layout.input:
            break
    return []


def ends_in_calls(cell: Cell) -> bool:
    return _may_have_calls(cell) and any(map(_makes_calls, _messages(cell)[-1:]))


def last_words(cell: Cell) -> str:
    """The assistant's, if the chat ends with them."""
    turns = conversation(cell)
    return turns[-1].text if turns and turns[-1].role == ASSISTANT else ""


def refuse_earlier_calls(table: Table, layout: Layout) -> None:
    for column in chat_columns(table, layout):
        for row in table.rows:
            cell = row.cells.get(column, "")
            messages = _messages(cell) if _may_have_calls(cell) else []
            if any(map(_makes_calls, messages[:-1])) or any(map(_gives_results, messages)):
                raise table.error(
                    row,
                    f"its {column} have tool calls or results before the last turn, and earlier "
                    "turns can be sent only as text. End the chat at its first calls, or name a "
                    "column that has the question with --input.",
                )


def with_calls_as_text(table: Table, layout: Layout) -> Table:
    """A last turn's calls become its text, which is then the answer or the reply, as any is."""
    chats = chat_columns(table, layout)

    def written(row: Row, column: str) -> Cell:
        cell = row.cells.get(column, "")
        # The cell's own text has the types of the arguments.
        try:
            messages = json_value(cell) if isinstance(cell, str) and _messages(cell) else []
        except ValueError as error:
            raise table.error(row, f"its {column} are {error}") from error
        if messages and _makes_calls(last := messages[-1]):
            whole = last["value"] if last.get("from") in _CALLS else json.dumps(last)
            if not (calls := calls_in_log(str(whole))):
                raise table.error(row, "its last turn's calls each need a name and arguments.")
            said = calls_as_text(calls)
        elif (text := last_words(cell)) and column not in layout.replies:
            said = text if calls_in_log(text) else "[]"
        elif text.lstrip().startswith(("[", "{")) and calls_in_log(text) is None:
            # As a message, words in JSON are known to be words.
            said = json.dumps({"role": ASSISTANT, "content": text})
        else:
            return cell
        return json.dumps([*messages[:-1], {"role": ASSISTANT, "content": said}])

    def rewritten(row: Row) -> Row:
        return replace(row, cells={**row.cells, **{each: written(row, each) for each in chats}})

    return replace(table, rows=mapped(rewritten, table.rows)) if chats else table


def _messages(cell: Cell) -> list[Any]:
    """Empty unless it is a chat, whatever its turns hold."""
    found = structured(cell)
    turns = [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
    return turns if len(turns) == len(found) and USER in map(role_of, turns) else []


def _may_have_calls(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(_MENTION.search(cell))


def _kinds(message: dict[str, Any]) -> list[Any]:
    """What it says that it is, and that its parts are."""
    content = message.get("content")
    parts = (
        [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
    )
    return [message.get("role"), message.get("from"), *(e.get("type") for e in (message, *parts))]


def _makes_calls(message: dict[str, Any]) -> bool:
    listed = message.get("tool_calls") or message.get("function_call")
    return bool(listed) or any(each in _CALLS for each in _kinds(message))


def _gives_results(message: dict[str, Any]) -> bool:
    return any(each in _RESULTS + _ANSWERING for each in _kinds(message))

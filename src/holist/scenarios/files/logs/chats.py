"""A plain chat log, where one cell holds both what was asked and the reply."""

import json
from dataclasses import replace

from holist.core.models.messages import ASSISTANT, Message
from holist.core.streams import mapped
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.cells import conversation
from holist.scenarios.files.spec import Layout

EARLIER = " (earlier turns)"
"""Ends the name of the column that is made of them, and that the file does not have."""


def with_chats_split(table: Table, layout: Layout) -> tuple[Table, Layout]:
    """The turns before each reply become the input, unless the user names another."""
    replies = table.all_columns(layout.replies, "--replies")
    if not replies or layout.prompt:
        return table, layout
    turns = conversation(table.rows[0].cells.get(replies[0], "")) or []
    if {*map(name_key, layout.input)} - {*map(name_key, replies)} or not _parted(turns)[0]:
        return table, layout
    earlier = replies[0] + EARLIER

    def split(row: Row) -> Row:
        cells = dict(row.cells)
        for column in replies:
            if chat := conversation(cells.get(column, "")):
                before, cells[column] = _parted(chat)
                asked = json.dumps([{"role": m.role, "content": m.text} for m in before])
                if before and cells.setdefault(earlier, asked) != asked:
                    raise table.error(row, "its replies follow different turns. Run each apart.")
        if earlier not in cells:
            raise table.error(row, f"its {replies[0]} is not a conversation. Mend the row.")
        return replace(row, cells=cells)

    parted = replace(table, columns=[*table.columns, earlier], rows=mapped(split, table.rows))
    return parted, replace(layout, input=(earlier,))


def _parted(turns: list[Message]) -> tuple[list[Message], str]:
    """The earlier turns and the reply, which is blank if the user had the last word."""
    return (turns[:-1], turns[-1].text) if turns and turns[-1].role == ASSISTANT else (turns, "")

"""Which tools each row is offered: those of its own cell, of a JSON file, or of a toolbox."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from holist.core.agents import Toolbox
from holist.core.errors import UsageError
from holist.core.models.tools import Tool
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.json_cells import json_text, json_value, read_json_file
from holist.scenarios.files.tools.definitions import tools_in
from holist.toolboxes.opening import MCP, open_toolbox

COLUMNS = ("tools", "functions", "available_tools")
_CELLS_REMEMBERED = 1024


@dataclass(frozen=True)
class Offer:
    to: Callable[[Row], tuple[Tool, ...]]
    toolbox: Toolbox | None = None


def runs_tools(layout: Layout) -> bool:
    spec = layout.tools or ""
    return spec.startswith(MCP) or spec.lower().endswith(".py")


def with_tools_column(table: Table, layout: Layout) -> Layout:
    """`--tools` wins over a column, and a column that is blank throughout offers nothing."""
    found = (c for name in COLUMNS for c in table.columns if name_key(c) == name)
    filled = (c for c in found if any(json_text(row.cells.get(c, "")) for row in table.rows))
    return replace(layout, tools_column=None if layout.tools else next(filled, None))


def read_offer(table: Table, layout: Layout) -> Offer | None:
    if layout.tools_column:
        return Offer(_from_cells(table, layout.tools_column))
    if not layout.tools:
        return None
    is_a_server, path = layout.tools.startswith(MCP), Path(layout.tools).expanduser()
    if not is_a_server and " " in layout.tools and not os.access(path, os.F_OK):
        raise UsageError(
            f"--tools: there is no file '{layout.tools}'. If that is a server's command, put {MCP} "
            "before it."
        )
    if runs_tools(layout):
        toolbox = open_toolbox(layout.tools)
        own = toolbox.tools
        return Offer(lambda row: own, toolbox)
    try:
        tools = tools_in(read_json_file(layout.tools, "--tools"))
    except ValueError as error:
        raise UsageError(f"--tools: in '{layout.tools}', {error}") from error
    if not tools:
        raise UsageError(f"--tools: '{layout.tools}' lists no tools. Add some, or leave it out.")
    return Offer(lambda row: tools)


def _from_cells(table: Table, column: str) -> Callable[[Row], tuple[Tool, ...]]:
    @lru_cache(_CELLS_REMEMBERED)
    def read(text: str) -> tuple[Tool, ...]:
        try:
            value = json_value(text)
        except ValueError as error:
            raise ValueError(f"its {column} are {error}") from error
        return tools_in(value)

    def offered(row: Row) -> tuple[Tool, ...]:
        if table.of_records and column not in row.cells:
            return ()
        if not (text := json_text(row.cells.get(column, ""))):
            raise table.error(row, f"it has no {column}. Fill them in, or write [] to offer none.")
        try:
            return read(text)
        except ValueError as error:
            raise table.error(row, str(error)) from error

    return offered

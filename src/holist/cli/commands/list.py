"""`holist list`."""

from typing import Annotated, Any

import typer

from holist.cli.common import AsJson
from holist.core.records import json_text

_COLUMNS = {
    "scenarios": ("name", "task", "domain", "verified", "description", "compares_with"),
    "metrics": ("name", "category", "unit", "higher_is_better", "description"),
}
# In a narrower terminal, the other fields go under the description.
_WIDTH_FOR_COLUMNS = 120
_ESSENTIAL = ("name", "description")


def command(
    kind: Annotated[
        str, typer.Argument(help="scenarios, suites, tasks, metrics, perturbations or providers.")
    ] = "scenarios",
    name: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what can be run and measured."""
    from rich import box
    from rich.table import Table

    from holist.api.listing import catalogue
    from holist.report.console import make_console, plain

    records = catalogue(kind, name)
    if as_json:
        print(json_text(records))
        return
    console = make_console()
    if name:
        table = Table.grid(padding=(0, 2))
        for field, value in records[0].items():
            text = _arguments(value) if field == "arguments" else _text(value)
            if text:
                table.add_row(plain(_heading(field), "bold"), plain(text))
    else:
        columns = _COLUMNS.get(kind, tuple(records[0]))
        stacked: list[str] = []
        if console.width < _WIDTH_FOR_COLUMNS and "description" in columns:
            stacked = [each for each in columns if each not in _ESSENTIAL]
            columns = _ESSENTIAL
        table = Table(*map(_heading, columns), box=box.SIMPLE_HEAD)
        table.columns[0].no_wrap = True
        for record in records:
            cells = [plain(_text(record[each])) for each in columns]
            if rest := [f"{_heading(k)}: {_text(record[k])}" for k in stacked if _text(record[k])]:
                cells[-1] += plain("\n" + "; ".join(rest), "dim")
            table.add_row(*cells)
    for column in table.columns:
        column.overflow = "fold"
    console.print(table)


def _heading(field: str) -> str:
    return field.replace("_", " ")


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if isinstance(value, dict):
        return " ".join(f"{k}={v}" if k != "name" else str(v) for k, v in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def _arguments(arguments: dict[str, Any]) -> str:
    lines = []
    for name, argument in arguments.items():
        value = "none" if argument["default"] in (None, "") else argument["default"]
        default = "required" if argument["required"] else f"default {value}"
        lines.append(f"{name}= ({default}) {', '.join(argument['choices'])}")
    return "\n".join(lines)

"""HTML for a notebook. It is what the terminal prints, so the two cannot disagree."""

from dataclasses import replace
from html import escape
from io import StringIO
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.style import Style
from rich.table import Table
from rich.text import Text

from holist.analysis.arena.ratings import Ratings
from holist.analysis.comparing.overview import Overview
from holist.analysis.gating.checks import GateResult
from holist.core.decision import Decision
from holist.core.records import Shown
from holist.core.results import Result, Results
from holist.report.arena import print_ratings
from holist.report.console import plain
from holist.report.decisions import print_decision, print_overview
from holist.report.gate import print_gate
from holist.report.notebook.brief import closing_lines
from holist.report.table import print_results

# Each can be read on a light page and on a dark one.
_COLOURS = {"green": "#23913f", "red": "#e0443e", "yellow": "#b57300"}
_CELL = "text-align:left;vertical-align:top;white-space:pre-wrap"
# Without these classes, Jupyter would set the text between two dollar signs as a formula.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="max-height:60em;overflow:auto">{}</div>'
_WIDTH = 140


def as_html(record: Shown) -> str | None:
    """The decision and any warnings go first, since the rest may be long."""
    page = _Page()
    match record:
        case Results():
            for line in closing_lines(record):
                page.print(plain(line, "yellow"))
            if record.decision:
                print_decision(record.decision, page)
            print_results(record, page)
        case Result():
            print_results(Results((record,)), page)
        case Overview():
            if record.decision:
                print_decision(record.decision, page)
            print_overview(replace(record, decision=None), page)
        case GateResult():
            print_gate(replace(record, decision=None), page)
        case Decision():
            print_decision(record, page)
        case Ratings():
            print_ratings(record, page)
    return _FRAME.format("".join(page.blocks)) if page.blocks else None


class _Page(Console):
    """Keeps what is printed to it, as HTML."""

    def __init__(self) -> None:
        super().__init__(file=StringIO(), width=_WIDTH, force_terminal=True, force_jupyter=False)
        self.blocks: list[str] = []

    def print(self, *objects: Any, **options: Any) -> None:
        for each in objects:
            each = each.renderable if isinstance(each, Padding) else each
            if isinstance(each, Table):
                self.blocks.append(self._table(each))
                each = each.caption or ""
            if text := self._text(each):
                self.blocks.append(f'<div style="margin:.4em 0;white-space:pre-wrap">{text}</div>')

    def _table(self, table: Table) -> str:
        def row(tag: str, cells: Any) -> str:
            inner = "".join(f'<{tag} style="{_CELL}">{self._text(c)}</{tag}>' for c in cells)
            return f"<tr>{inner}</tr>"

        head = row("th", (column.header for column in table.columns))
        rows = zip(*(column.cells for column in table.columns), strict=True)
        body = "".join(row("td", cells) for cells in rows)
        return f'<table style="margin-left:0"><thead>{head}</thead><tbody>{body}</tbody></table>'

    def _text(self, text: str | Text) -> str:
        """Everything that reaches the page is escaped here."""
        text = Text.assemble(text)
        parts = ((escape(part.text), _css(part.style or Style())) for part in text.render(self))
        return "".join(f'<span style="{css}">{each}</span>' if css else each for each, css in parts)


def _css(style: Style) -> str:
    colour = _COLOURS.get(style.color.name) if style.color else None
    rules = {
        "font-weight:bold": style.bold,
        "font-style:italic": style.italic,
        "opacity:.7": style.dim,
        f"color:{colour}": colour,
    }
    return ";".join(rule for rule, applies in rules.items() if applies)

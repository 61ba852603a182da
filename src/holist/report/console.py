"""Printing to a terminal safely, in any locale."""

import io
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.text import Text

from holist.core.progress import Advance, Progress

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH_OF_A_PIPE = 120
_SECONDS_BETWEEN_COUNTS = 0.5


def printable(text: str) -> str:
    """Control characters are spelt out, so that text cannot move the cursor or recolour."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def make_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _WIDTH_OF_A_PIPE)
    return console


class TerminalProgress(Progress):
    """Bars with the time left, on standard error. A log file gets each task's count and time."""

    def __init__(self) -> None:
        self._console = make_console(stderr=True)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        shown = _counter if self._console.is_jupyter else self._bar
        yield from shown(printable(description), total)

    def _bar(self, description: str, total: float | None) -> Iterator[Advance]:
        columns = [progress.MofNCompleteColumn(), progress.TimeElapsedColumn()]
        if self._console.is_terminal:
            left = progress.TextColumn("left"), progress.TimeRemainingColumn()
            columns = [progress.BarColumn(), *columns, *left]
        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            *columns,
            console=self._console,
            refresh_per_second=4,
            speed_estimate_period=300,
            redirect_stdout=False,
        )
        with bar:
            task = bar.add_task(description, total=total)

            def advance(done: float, /, more: float = 0) -> None:
                if more:
                    # Setting a new total would make rich forget the speed so far.
                    bar.tasks[0].total = (bar.tasks[0].total or 0) + more
                    bar.tasks[0].finished_time = None
                bar.advance(task, done)

            yield advance

    def note(self, text: str) -> None:
        self._console.print(plain(text), soft_wrap=True)


def _counter(description: str, total: float | None) -> Iterator[Advance]:
    """For a notebook, where rich draws no bar without a package of widgets."""
    count, shown_at = 0.0, 0.0

    def show(end: str) -> None:
        of = "" if total is None else f"/{total:,.0f}"
        print(f"\r{description} {count:,.0f}{of}", end=end, flush=True)

    def advance(done: float, /, more: float = 0) -> None:
        nonlocal count, total, shown_at
        count, total = count + done, (total or 0) + more if more else total
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_COUNTS:
            shown_at = time.monotonic()
            show("")

    try:
        yield advance
    finally:
        show("\n")

"""How long work reports on itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, done: float, /, more: float = 0) -> None:
        """Counts work as done, or adds to all that there is to do."""


def ignore(done: float, /, more: float = 0) -> None:
    """An `Advance` that shows nothing."""


class Progress:
    """Says nothing. The terminal's version overrides both methods."""

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        yield ignore

    def note(self, text: str) -> None:
        """Tells the user something while work goes on."""


SILENT = Progress()

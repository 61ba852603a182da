"""What a file's answers look like, from which its kind of task is guessed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from statistics import fmean

from holist.core.streams import selected, stored
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.cells import answers_in, text_of
from holist.scenarios.files.passages import lacks_an_answer
from holist.scenarios.files.spec import Layout

_MOST_WORDS_IN_A_LABEL = 6


class Sign(Enum):
    """The sorts of evidence for a kind of task, from the strongest down."""

    COLUMNS = auto()
    ANSWER_NAME = auto()
    ANSWER_FORM = auto()
    REPETITION = auto()
    LENGTH = auto()
    LAST_RESORT = auto()


@dataclass(frozen=True)
class Clues:
    whole: Table
    layout: Layout

    @cached_property
    def table(self) -> Table:
        """Repeated rows would make any answers look like labels."""
        layout = self.layout
        return self.whole.distinct_in(
            [*layout.input, *layout.target, *layout.choices, *layout.image, *layout.context]
        )

    @property
    def answer_name(self) -> str:
        return name_key(self.layout.target[0]) if self.layout.target else ""

    @cached_property
    def answers(self) -> Sequence[str]:
        table, layout = self.table, self.layout
        if layout.marks_unanswerable:
            table = replace(table, rows=selected(table.rows, map(self._is_answered, table.rows)))
        return values_in(table, layout.target)

    def _is_answered(self, row: Row) -> bool:
        cells = (row.cells.get(column, "") for column in self.layout.target)
        answers = [each for cell in cells for each in answers_in(cell)]
        return not lacks_an_answer(self.table, row, self.layout, answers)

    @property
    def answer_words(self) -> float:
        return _mean_words(self.answers)

    @property
    def input_words(self) -> float:
        cells = (row.cells.get(c, "") for row in self.table.rows for c in self.layout.input[-1:])
        return _mean_words(map(text_of, cells))


def _mean_words(texts: Iterable[str]) -> float:
    sizes = Counter(len(text.split()) for text in texts)
    return fmean(sizes, sizes.values()) if sizes else 0


def values_in(table: Table, columns: Sequence[str]) -> Sequence[str]:
    cells = (row.cells.get(column, "") for row in table.rows for column in columns)
    return stored(value.casefold() for cell in cells for value in answers_in(cell))


def look_like_labels(values: Sequence[str]) -> bool:
    """Short, and few for their number."""
    distinct, most = set(), min(len(values) / 2, 2 * len(values) ** 0.5)
    for value in values:
        distinct.add(value)
        if len(distinct) > most:
            return False
    short = all(len(value.split()) <= _MOST_WORDS_IN_A_LABEL for value in distinct)
    return short and len(distinct) >= 2

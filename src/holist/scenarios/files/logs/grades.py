"""People's grades in a data file, read as shares from 0 (worst) to 1 (best)."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from holist.core.errors import UsageError
from holist.data.tables.table import Row, Table, abbreviated, name_key
from holist.scenarios.files.cells import text_of
from holist.scenarios.files.spec import Layout

_RUBRICS_SCALE, _SHARES = "1-5", "0-1"
_PASSES = "correct right yes y pass passed true good ok accept accepted acceptable"
_FAILS = """incorrect not_correct wrong no n fail failed false bad reject rejected unacceptable
    refusal refused"""
_WORDS = dict.fromkeys(_PASSES.split(), 1.0) | dict.fromkeys(_FAILS.split(), 0.0)
_WINNERS = {"a": 1.0, "model_a": 1.0, "b": 0.0, "model_b": 0.0, "tie": 0.5}
_NUMBER = re.compile(r"-?\d{1,20}(?:[.,]\d{1,20})?")
_FINEST_SCALE = 10


@dataclass(frozen=True)
class GradeScale:
    low: int
    high: int
    words: Mapping[str, float]
    pairwise: bool

    @classmethod
    def of(cls, layout: Layout) -> "GradeScale":
        text = layout.scale or (_SHARES if layout.rubric is None else _RUBRICS_SCALE)
        ends = re.fullmatch(r"\s*(\d{1,4})\s*-\s*(\d{1,4})\s*", text)
        if not ends or int(ends[1]) >= int(ends[2]):
            raise UsageError(
                f"--scale takes the worst grade and the best, as in 1-5, not '{text}'."
            )
        usual = _WINNERS if layout.pairwise else _WORDS
        own = {_key(word): _meaning(word, said, usual) for word, said in layout.grade_words.items()}
        return cls(int(ends[1]), int(ends[2]), usual | own, layout.pairwise)

    def read(self, table: Table, row: Row, column: str) -> float | None:
        """None for a blank cell, which is ungraded."""
        if not (text := text_of(row.cells.get(column, "")).strip()):
            return None
        if (meant := self.words.get(_key(text))) is not None:
            return meant
        grade = f"the grade '{abbreviated(text)}'"
        if self.pairwise:
            raise table.error(row, f"{grade} is not a, b or tie.")
        ends = f"from {self.low} to {self.high}"
        if not _NUMBER.fullmatch(text):
            raise table.error(
                row,
                f"{grade} is not {ends}, nor a word such as correct or incorrect. Say what it is "
                f"worth from 0 to 1, as in --grade-word '{abbreviated(text)}=0.5'.",
            )
        if 0 <= (share := (float(text.replace(",", ".")) - self.low) / (self.high - self.low)) <= 1:
            return share
        raise table.error(row, f"{grade} is not {ends}. Check --scale, as in --scale 0-10.")


def grade_steps(table: Table, layout: Layout) -> int:
    """The scale's own steps if any grade is a number, divided further where grades fall between."""
    if layout.graded or not layout.grades:
        return 0
    scale, grades, least = GradeScale.of(layout), set(), 1
    for row in table.rows:
        for column in layout.grades:
            if (grade := scale.read(table, row, column)) is not None:
                grades.add(grade)
                if _key(text_of(row.cells[column])) not in scale.words:
                    least = min(scale.high - scale.low, _FINEST_SCALE)
    tried = range(least, _FINEST_SCALE + 1, least)
    fitting = (n for n in tried if all(abs(n * each - round(n * each)) < 1e-6 for each in grades))
    return next(fitting, tried[-1])


def _key(word: str) -> str:
    """`Correct Answer` is `correct`, and -1 is not 1."""
    if _NUMBER.fullmatch(word := word.strip()):
        return word
    return (name_key(word.rstrip(".!")) or word).removesuffix("_answer")


def _meaning(word: str, said: str, usual: Mapping[str, float]) -> float:
    share = float(said) if re.fullmatch(r"\d*\.?\d+", said) else usual.get(_key(said), math.nan)
    if not 0 <= share <= 1:
        raise UsageError(
            f"--grade-word takes a share from 0 to 1, as in '{word}=0.5', not '{said}'."
        )
    return share

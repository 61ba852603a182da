"""A team's own rubric for its data file, and its own grades to check the judge against."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Method
from holist.core.errors import UsageError
from holist.core.instances import facts
from holist.core.judging import Rubric
from holist.data.sources import Fetcher
from holist.data.tables.table import Row, Table, abbreviated, name_key
from holist.metrics.judged import RATING, SCORE, WIN_RATE
from holist.options.names import names_a_file
from holist.scenarios.base import Benchmark
from holist.scenarios.files.cells import text_of
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import task_named

_USUAL_SCALE = "1-5"
_TOKENS_FOR_AN_OPEN_REPLY = 1024
_PASS_OR_FAIL = dict.fromkeys(("yes", "pass", "true", "good"), 1.0) | dict.fromkeys(
    ("no", "fail", "false", "bad"), 0.0
)
_WINNERS = {"a": 1.0, "model_a": 1.0, "b": 0.0, "model_b": 0.0, "tie": 0.5}


def set_grades_aside(
    table: Table, layout: Layout
) -> tuple[Table, list[str], Callable[..., Benchmark]]:
    """The table without the columns of grades, which must never be taken for input or answers.

    Then each row's grade as `Instance.facts`, and a function that has the judge grade a benchmark
    made from the table, given the completed layout.
    """
    _check(layout)
    if layout.rubric is None:
        return table, [], lambda benchmark, layout: benchmark
    criteria = _criteria(layout.rubric)
    low, high = _scale(layout.scale or _USUAL_SCALE)
    graded = table.all_columns(layout.graded, "--graded")
    grades = [table.column(layout.grades, "--grades")] if layout.grades else []
    if grades and len(graded) != 1 + layout.pairwise:
        columns = "two columns, for A and B" if layout.pairwise else "one column"
        raise UsageError(f"--graded takes {columns}: the replies that your grades are of.")
    known = [
        _facts(table, row, grades[0], graded, (low, high)) if grades else "" for row in table.rows
    ]
    if grades and not any(known):
        raise UsageError(f"{table.name} has no grade in '{grades[0]}'. Check --grades.")

    def judged(benchmark: Benchmark, layout: Layout) -> Benchmark:
        return _judged(benchmark, layout, criteria, (low, high))

    rest = [column for column in table.columns if column not in grades + graded]
    return replace(table, columns=rest), known, judged


def _check(layout: Layout) -> None:
    for option in ("scale", "pairwise", "grades", "graded"):
        if layout.rubric is None and getattr(layout, option):
            raise UsageError(f"--{option} has no effect without --rubric. Add that.")
    if layout.pairwise and layout.scale:
        raise UsageError("A pair has a winner, and no grade. Remove --scale or --pairwise.")
    if bool(layout.grades) != bool(layout.graded):
        raise UsageError(
            "--grades names the column of your grades, and --graded that of the replies they are "
            "of. Give both, so that the judge grades the same replies."
        )


def _criteria(rubric: str) -> str:
    if rubric.strip() and names_a_file(rubric):
        try:
            rubric = Path(rubric).expanduser().read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise UsageError(
                f"The rubric '{rubric}' cannot be read: {getattr(error, 'strerror', error)}. Give "
                "a UTF-8 text file, or the criteria as a sentence."
            ) from error
    if not rubric.strip():
        raise UsageError("The rubric is empty. Say what makes a reply good.")
    return rubric.strip()


def _scale(text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"\s*(\d{1,4})\s*-\s*(\d{1,4})\s*", text)
    if not ends or int(ends[1]) >= int(ends[2]):
        raise UsageError(f"--scale takes the worst grade and the best, as in 1-5, not '{text}'.")
    return int(ends[1]), int(ends[2])


def _facts(
    table: Table, row: Row, column: str, graded: Sequence[str], scale: tuple[int, int]
) -> str:
    """Nothing for a row that has no grade."""
    if not (text := text_of(row.cells.get(column, "")).strip()):
        return ""
    replies = [text_of(row.cells.get(each, "")).strip() for each in graded]
    if not all(replies):
        raise table.error(row, f"it has a grade but no {graded[replies.index('')]}. Fill it in.")
    low, high = scale
    if graded[1:]:
        value, fix = _WINNERS.get(name_key(text), math.nan), "a, b or tie"
    elif re.fullmatch(r"\d+(\.\d+)?", text):
        value, fix = (float(text) - low) / (high - low), f"from {low} to {high}. Check --scale"
    else:
        value = _PASS_OR_FAIL.get(text.lower(), math.nan) if high - low == 1 else math.nan
        fix = f"from {low} to {high}. For pass and fail, use --scale 0-1"
    if not 0 <= value <= 1:
        raise table.error(row, f"the grade '{abbreviated(text)}' is not {fix}.")
    return facts(grade=value, graded=replies)


def _judged(
    benchmark: Benchmark, layout: Layout, criteria: str, scale: tuple[int, int]
) -> Benchmark:
    adaptation, (part,) = benchmark.adaptation, benchmark.parts
    if adaptation.method is not Method.GENERATION:
        raise UsageError(
            f"A rubric grades written replies, and the task is {layout.task}. Use --task qa, or "
            "--task open if there are no reference answers."
        )
    if not task_named(layout.task).has_answers:
        limit = _TOKENS_FOR_AN_OPEN_REPLY
        adaptation = replace(adaptation, max_tokens=limit, chat_max_tokens=limit)

    def rubric(fetcher: Fetcher) -> Rubric:
        instances = part.load(fetcher)
        return own_rubric(
            "your own rubric",
            criteria,
            *scale,
            pairwise=layout.pairwise,
            history=bool(adaptation.system) or any(each.history for each in instances),
            reference=any(each.references for each in instances),
        )

    judged = [WIN_RATE] if layout.pairwise else [SCORE, RATING]
    return replace(
        benchmark, adaptation=adaptation, metrics=(*judged, *benchmark.metrics), rubric=rubric
    )

"""A team's own rubric for its data file, and its own grades to check the judge against."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Method
from holist.core.errors import UsageError
from holist.core.instances import facts
from holist.core.judging import Rubric
from holist.core.streams import stored
from holist.data.sources import Fetcher
from holist.data.tables.table import Row, Table
from holist.metrics.judged import RATING, SCORE, WIN_RATE
from holist.options.names import names_a_file
from holist.scenarios.base import Benchmark
from holist.scenarios.files.cells import text_of
from holist.scenarios.files.logs.grades import GradeScale
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import task_named

_TOKENS_FOR_AN_OPEN_REPLY = 1024


def read_rubric(table: Table, layout: Layout) -> tuple[Sequence[str], Callable[..., Benchmark]]:
    """Each row's grade of its `--graded` replies as `Instance.facts`, and a function that has the
    judge grade a benchmark made from the table, given the completed layout."""
    _check(layout)
    if layout.rubric is None:
        return [], lambda benchmark, layout: benchmark
    criteria, scale = _criteria(layout.rubric), GradeScale.of(layout)
    known = stored(_facts(table, row, layout, scale) for row in table.rows) if layout.graded else []
    if layout.graded and not any(known):
        raise UsageError(f"{table.name} has no grade in '{layout.grades[0]}'. Check --grades.")

    def judged(benchmark: Benchmark, layout: Layout) -> Benchmark:
        return _judged(benchmark, layout, criteria, (scale.low, scale.high))

    return known, judged


def _check(layout: Layout) -> None:
    for option in ("pairwise", "graded", *(() if layout.grades else ["scale"])):
        if layout.rubric is None and getattr(layout, option):
            raise UsageError(f"--{option} has no effect without --rubric. Add that.")
    if layout.pairwise and layout.scale:
        raise UsageError("A pair has a winner, and no grade. Remove --scale or --pairwise.")
    if layout.grade_words and not layout.grades:
        raise UsageError("--grade-word has no effect without --grades. Add that.")
    if layout.grades and not (layout.replies or layout.graded):
        raise UsageError(
            "--grades needs the replies that they are of. Name those with --replies, or with "
            "--graded if they are only to check a judge."
        )
    if layout.graded and len(layout.grades) != 1:
        raise UsageError(
            "--grades names the one column of your grades, and --graded that of the replies they "
            "are of. Give both, so that the judge grades the same replies."
        )
    if layout.graded and len(layout.graded) != 1 + layout.pairwise:
        columns = "two columns, for A and B" if layout.pairwise else "one column"
        raise UsageError(f"--graded takes {columns}: the replies that your grades are of.")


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


def _facts(table: Table, row: Row, layout: Layout, scale: GradeScale) -> str:
    """Nothing for a row that has no grade."""
    if (grade := scale.read(table, row, layout.grades[0])) is None:
        return ""
    replies = [text_of(row.cells.get(each, "")).strip() for each in layout.graded]
    if not all(replies):
        if layout.graded == layout.replies:
            return ""
        blank = layout.graded[replies.index("")]
        raise table.error(row, f"it has a grade but no {blank}. Fill it in.")
    return facts(grade=grade, graded=replies)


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

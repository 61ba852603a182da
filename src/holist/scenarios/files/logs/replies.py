"""Replies that a data file holds already, with people's grades of them."""

import json
import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, starmap, zip_longest

from holist.core.errors import UsageError
from holist.core.instances import Recording
from holist.core.models.messages import ASSISTANT
from holist.core.streams import fingerprint, mapped, stored
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.cells import conversation, text_of
from holist.scenarios.files.instances import row_ids
from holist.scenarios.files.logs.grades import GradeScale
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import EXTRACT, TOOLS
from holist.text.responses import is_logged_error

Recordings = Sequence[tuple[Recording, ...]]
"""Each row's, or nothing."""
_ERROR_FIELD = re.compile(r"""["']error\\?["']\s*:""")


def with_reply_columns(table: Table, layout: Layout) -> Layout:
    """The layout with its columns of replies and grades checked, and under their own names."""
    replies = table.all_columns(layout.replies, "--replies")
    grades = table.all_columns(layout.grades, "--grades")
    # A pair has one grade, which checks the judge as it does with --graded.
    graded = table.all_columns(layout.graded, "--graded")
    graded = graded or (replies if layout.pairwise and grades else [])
    if len(set(replies)) < len(replies):
        raise UsageError("--replies names a column twice. Name each once.")
    if grades and replies and not graded and len(grades) != len(replies):
        raise UsageError(
            f"--grades takes one column for each of --replies ({', '.join(replies)}), in the "
            "same order. For replies that nobody has graded, name a blank column."
        )
    names = [name for each in (*layout.input, *layout.target) for name in each.split(",")]
    for column in (each for each in replies + grades if name_key(each) in map(name_key, names)):
        raise UsageError(
            f"'{column}' holds replies or grades, so it cannot be the input or the answer too."
        )
    return replace(layout, replies=replies, grades=grades, graded=graded)


def read_recordings(table: Table, layout: Layout) -> Recordings:
    if not layout.replies:
        return ()
    scale, grades = GradeScale.of(layout), () if layout.graded else layout.grades
    extracts = layout.task == EXTRACT.name and not _keys_hold_errors(table, layout)

    def cells(row: Row, replies: str, grades: str | None) -> tuple[str, float | None]:
        text = _reply(table, row, replies)
        if (extracts or layout.task == TOOLS.name) and is_logged_error(text, strictly=extracts):
            text = ""
        grade = scale.read(table, row, grades) if grades else None
        return text, grade if text else None

    columns = list(zip_longest(layout.replies, grades))
    rows = stored([cells(row, *each) for each in columns] for row in table.rows)
    if not any(text for row in rows for text, _ in row):
        raise UsageError(f"{table.name} has no reply in '{layout.replies[0]}'. Check --replies.")
    if grades and all(grade is None for row in rows for _, grade in row):
        raise UsageError(f"{table.name} has no grade in '{grades[0]}'. Check --grades.")
    return mapped(lambda row: tuple(starmap(Recording, row)), rows)


def entry_ids(table: Table) -> Sequence[str]:
    """Rows share one only if they are the same entry of the log: they have one id of their own,
    or the whole log was pasted again. A reply that was given twice is two entries."""
    rows = array("Q", (fingerprint(json.dumps(row.cells, sort_keys=True)) for row in table.rows))
    sizes = (n for n in range(1, len(rows) + 1) if len(rows) % n == 0)
    size = next(n for n in sizes if rows[n:] == rows[:-n])
    ids = row_ids(table)
    return stored(name for _ in range(len(rows) // size) for name in islice(ids, size))


def _keys_hold_errors(table: Table, layout: Layout) -> bool:
    """Whether `error` is one of the fields to extract."""
    columns = table.all_columns(layout.target, "--target")
    keys = (text_of(row.cells.get(column, "")) for row in table.rows for column in columns)
    return "error" in map(name_key, columns) or any(map(_ERROR_FIELD.search, keys))


def _reply(table: Table, row: Row, column: str) -> str:
    """Empty if there is none."""
    if column not in row.cells:
        # The fields of an object are columns of their own, so it would pass for a blank.
        for field in (name for name in row.cells if name.startswith(f"{column}.")):
            raise table.error(row, f"its {column} is an object. Name one field, such as {field}.")
    cell = row.cells.get(column, "")
    if isinstance(cell, list) and (turns := conversation(cell)) and turns[-1].role == ASSISTANT:
        cell = turns[-1].text
    if not isinstance(cell, str) and not all(isinstance(each, str) for each in cell):
        raise table.error(row, f"its {column} is a list, and not of text. Keep the reply alone.")
    return text if (text := text_of(cell)).strip() else ""

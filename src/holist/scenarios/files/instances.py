"""From a table's rows to instances. Every row is checked before anything is sent."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from holist.core.errors import suggestion
from holist.core.instances import Instance, Reference
from holist.core.models.messages import ASSISTANT, USER
from holist.data.tables.table import Row, Table, abbreviated, name_key
from holist.scenarios.files.cells import conversation, list_of, structured, text_of, tidy
from holist.scenarios.files.guess import IDS, named
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import Task, task_named
from holist.scenarios.files.template import Template

NO_GROUP = "(none)"
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!)")


def read_instances(table: Table, layout: Layout, template: Template) -> list[Instance]:
    """A classification's references are as written; `with_labels` settles their spelling."""
    task = task_named(layout.task)
    questions = [_question(table, row, layout, template) for row in table.rows]
    answers = [
        _answers(row, layout, task) or list(question.answers)
        for row, question in zip(table.rows, questions, strict=True)
    ]
    if not task.has_answers:
        answers = [[] for _ in answers]
    elif unanswered := [row for row, given in zip(table.rows, answers, strict=True) if not given]:
        others = f", like {len(unanswered) - 1} more rows" if unanswered[1:] else ""
        column = " or ".join(layout.target) or "final answer"
        raise table.error(
            unanswered[0], f"it has no {column}{others}. Fill it in or remove the row."
        )
    for row, given in zip(table.rows, answers, strict=True):
        if error := next(filter(_SPREADSHEET_ERROR.fullmatch, given), None):
            raise table.error(row, f"the answer is the spreadsheet error {error}. Mend it.")
    references = task.references(table, layout, answers)
    parts = zip(questions, references, _ids(table), groups_in(table, layout.group), strict=True)
    return [replace(q, references=r, id=number, group=group) for q, r, number, group in parts]


def holds_turns(layout: Layout) -> bool:
    """A column named `turns` lists what the user says, and the model answers each in its turn."""
    return list(map(name_key, layout.input)) == ["turns"]


def usual_spellings(values: Iterable[str]) -> dict[str, str]:
    """Values that differ only in case, spacing or a full stop are one, spelt as most are."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        spellings[_folded(value)][tidy(value)] += 1
    return {
        key: max(counts, key=lambda text: (counts[text], -len(text.encode(errors="replace")), text))
        for key, counts in sorted(spellings.items())
    }


def with_labels(
    table: Table, instances: Sequence[Instance], labels: Sequence[str]
) -> list[Instance]:
    by_key = {_folded(label): label for label in labels}

    def label(row: Row, text: str) -> Reference:
        if _folded(text) not in by_key:
            advice = suggestion(text, labels) or "Add it to them, or mend the row."
            raise table.error(row, f"'{abbreviated(text)}' is not one of --labels. {advice}")
        return Reference(by_key[_folded(text)])

    return [
        replace(instance, references=tuple(label(row, text) for text in instance.answers))
        for row, instance in zip(table.rows, instances, strict=True)
    ]


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")
    # pandas writes whole numbers as 1.0 once a column has had a gap in it.
    return re.sub(r"^(-?\d+)\.0$", r"\1", folded)


def _question(table: Table, row: Row, layout: Layout, template: Template) -> Instance:
    if not layout.input:
        return Instance("")
    first = row.cells.get(layout.input[0], "")
    if holds_turns(layout) and conversation(first) is None:
        if not (asked := list_of(structured(first))):
            raise table.error(row, "it has no turns. Fill it in or remove the row.")
        return Instance(asked[0], follow_ups=tuple(asked[1:]))
    alone = len(layout.input) == 1
    holds_messages = alone and name_key(layout.input[0]) in ("messages", "conversations")
    turns = conversation(first) if alone else None
    if turns is None:
        if holds_messages and not isinstance(structured(first), str):
            raise table.error(
                row, "each message needs a role (system, user or assistant) and text."
            )
        filled = any(text_of(row.cells.get(column, "")).strip() for column in layout.input)
        if not filled and not layout.image:
            raise table.error(row, f"it has no {layout.input[-1]}. Fill it in or remove the row.")
        return Instance(template.fill(row))

    final = [Reference(turns.pop().text.strip())] if turns[-1].role == ASSISTANT else []
    if not turns or turns[-1].role != USER:
        raise table.error(row, "the conversation has no question. End it with a user's message.")
    return Instance(turns[-1].text, tuple(final), history=tuple(turns[:-1]))


def _answers(row: Row, layout: Layout, task: Task) -> list[str]:
    cells = (row.cells.get(column, "") for column in layout.target)
    return [text for cell in cells for text in task.read_cell(cell, layout.answer_separator)]


def _ids(table: Table) -> list[str]:
    """The file's own ids, if only rows that are the same throughout share one."""
    for column in named(table.columns, IDS):
        ids = [tidy(text_of(row.cells.get(column, ""))) for row in table.rows]
        cells = {name: row.cells for name, row in zip(ids, table.rows, strict=True)}
        if all(ids) and [cells[name] for name in ids] == [row.cells for row in table.rows]:
            return ids
    return [f"id{number}" for number in range(len(table.rows))]


def groups_in(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [""] * len(table.rows)
    values = [text_of(row.cells.get(column, "")).strip() or NO_GROUP for row in table.rows]
    spellings = usual_spellings(values)
    return [spellings[_folded(value)] for value in values]

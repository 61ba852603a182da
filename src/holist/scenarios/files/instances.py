"""From a table's rows to instances. Every row is checked before anything is sent."""

import json
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, repeat
from typing import NamedTuple

from holist.core.errors import suggestion
from holist.core.instances import UNANSWERABLE, Instance, Reference
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.streams import are_first, fingerprint, mapped, selected, stored
from holist.data.tables.table import Row, Table, abbreviated, name_key
from holist.scenarios.files.cells import conversation, list_of, structured, text_of, tidy
from holist.scenarios.files.guess import IDS, named
from holist.scenarios.files.passages import HOW_TO_MARK, LABEL, lacks_an_answer, passages_in
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import References, Task, task_named
from holist.scenarios.files.template import Template

NO_GROUP = "(none)"
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!)")


class _Question(NamedTuple):
    text: str
    history: tuple[Message, ...] = ()
    follow_ups: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """The assistant's last turn, where a conversation ends with one."""


def read_references(table: Table, layout: Layout) -> References:
    """A classification's are as written; `with_labels` settles their spelling."""
    task = task_named(layout.task)
    answers = stored(_checked_answers(table, layout, task))
    if not (layout.marks_unanswerable and task.has_answers):
        return task.references(table, layout, answers)
    # The rows that have no answer are kept from the checks on those that have.
    answered = bytes(map(bool, answers))
    own = replace(table, rows=selected(table.rows, answered))
    found = task.references(own, layout, selected(answers, answered)) if own.rows else ()
    none = (Reference(LABEL if task.has_labels else UNANSWERABLE),)
    counts = array("I", accumulate(answered))
    return mapped(lambda given, count: found[count - 1] if given else none, answers, counts)


def read_instances(
    table: Table, layout: Layout, template: Template, references: References
) -> Sequence[Instance]:
    ask = _asking(table, layout, template)

    def instance(row: Row, accepted: tuple[Reference, ...], name: str, group: str) -> Instance:
        text, history, follow_ups, _ = ask(row)
        return Instance(
            text,
            accepted,
            id=name,
            group=group,
            history=history,
            follow_ups=follow_ups,
            passages=passages_in(table, row, layout.context) if layout.context else (),
        )

    return mapped(instance, table.rows, references, row_ids(table), groups_in(table, layout.group))


def holds_turns(layout: Layout) -> bool:
    """A column named `turns` lists what the user says, and the model answers each in its turn."""
    return list(map(name_key, layout.input)) == ["turns"]


def usual_spellings(values: Iterable[str]) -> dict[str, str]:
    """Values that differ only in case, spacing or a full stop are one, spelt as most are."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, count in Counter(values).items():
        spellings[_folded(value)][tidy(value)] += count
    return {
        key: max(counts, key=lambda text: (counts[text], -len(text.encode(errors="replace")), text))
        for key, counts in sorted(spellings.items())
    }


def with_labels(table: Table, references: References, labels: Sequence[str]) -> References:
    by_key = {_folded(label): Reference(label) for label in labels}

    def label(row: Row, text: str) -> Reference:
        if (key := _folded(text)) not in by_key:
            advice = suggestion(text, labels) or "Add it to them, or mend the row."
            raise table.error(row, f"'{abbreviated(text)}' is not one of --labels. {advice}")
        return by_key[key]

    return mapped(
        lambda row, given: tuple([label(row, each.text) for each in given]), table.rows, references
    )


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")
    # pandas writes whole numbers as 1.0 once a column has had a gap in it.
    return re.sub(r"^(-?\d+)\.0$", r"\1", folded)


def _asking(table: Table, layout: Layout, template: Template) -> Callable[[Row], _Question]:
    columns, has_images = layout.input, bool(layout.image)
    alone, in_turns = len(columns) == 1, holds_turns(layout)
    holds_messages = alone and name_key(columns[0]) in ("messages", "conversations")

    def ask(row: Row) -> _Question:
        if not columns:
            return _Question("")
        first = row.cells.get(columns[0], "")
        if alone and (turns := conversation(first)):
            return _last_question(table, row, turns)
        if in_turns:
            if not (asked := list_of(structured(first))):
                raise table.error(row, "it has no turns. Fill it in or remove the row.")
            return _Question(asked[0], follow_ups=tuple(asked[1:]))
        if holds_messages and not isinstance(structured(first), str):
            raise table.error(
                row, "each message needs a role (system, user or assistant) and text."
            )
        for column in columns:
            if has_images or text_of(row.cells.get(column, "")).strip():
                return _Question(template.fill(row))
        raise table.error(row, f"it has no {columns[-1]}. Fill it in or remove the row.")

    return ask


def _last_question(table: Table, row: Row, turns: list[Message]) -> _Question:
    final = (turns.pop().text.strip(),) if turns[-1].role == ASSISTANT else ()
    if not turns or turns[-1].role != USER:
        raise table.error(row, "the conversation has no question. End it with a user's message.")
    return _Question(turns[-1].text, history=tuple(turns[:-1]), answers=final)


def _checked_answers(table: Table, layout: Layout, task: Task) -> Iterator[list[str]]:
    """None for a row that its passages cannot answer."""
    ask = _asking(table, layout, Template.listing(layout.input))
    targets, separator = layout.target, layout.answer_separator

    def answers(row: Row) -> list[str]:
        cells = [row.cells.get(column, "") for column in targets]
        given = [text for cell in cells for text in task.read_cell(cell, separator)]
        return given or list(ask(row).answers)

    def is_unanswerable(row: Row, given: list[str]) -> bool:
        return layout.marks_unanswerable and lacks_an_answer(table, row, layout, given)

    for row in (rows := iter(table.rows)):
        given = answers(row) if task.has_answers else []
        if task.has_answers and is_unanswerable(row, given):
            given = []
        elif task.has_answers and not given:
            more = sum(not answers(other) and not is_unanswerable(other, []) for other in rows)
            others = f", like {more} more rows" if more else ""
            column = " or ".join(layout.target) or "final answer"
            fix = f"{task.if_blank} {HOW_TO_MARK}" if layout.marks_unanswerable else task.if_blank
            raise table.error(row, f"it has no {column}{others}. {fix}")
        if error := next(filter(_SPREADSHEET_ERROR.fullmatch, given), None):
            raise table.error(row, f"the answer is the spreadsheet error {error}. Mend it.")
        yield given


def row_ids(table: Table) -> Sequence[str]:
    """The file's own ids, if only rows that are the same throughout share one."""
    for column in named(table.columns, IDS):
        ids = stored(tidy(text_of(row.cells.get(column, ""))) for row in table.rows)
        if not all(ids):
            continue
        first = are_first(map(fingerprint, ids))
        contents = (json.dumps(row.cells, sort_keys=True) for row in table.rows)
        if all(first) or first == are_first(map(fingerprint, contents)):
            return ids
    return stored(map("id{}".format, range(len(table.rows))))


def groups_in(table: Table, column: str | None) -> Sequence[str]:
    if column is None:
        return stored(repeat("", len(table.rows)))
    values = stored(text_of(row.cells.get(column, "")).strip() or NO_GROUP for row in table.rows)
    spellings = usual_spellings(values)
    return mapped(lambda value: spellings[_folded(value)], values)

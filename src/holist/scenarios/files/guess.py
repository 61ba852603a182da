"""Guessing the columns and the task, where they are obvious."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from holist.core.errors import UsageError
from holist.core.messages import ASSISTANT
from holist.data.tables.table import Table, name_key
from holist.scenarios.files.cells import answers_in, conversation, text_of
from holist.scenarios.files.number_cells import is_number
from holist.scenarios.files.spec import Layout, Task
from holist.scenarios.files.template import Template

# In the order in which they read best when a file has several.
_CONTEXTS = "title subject instruction context passage document article premise sentence1".split()
_INPUTS = """messages conversation conversations turns prompt input text question query problem
    hypothesis sentence2 sentence ticket message body content description review comment utterance
    tweet email dialogue source question.stem""".split()
_CLASSES = "label category class intent sentiment topic queue department".split()
_SUMMARIES = "summary highlights abstract headline".split()
_ANSWERS = """answer answers answers.text target targets reference references expected gold ideal
    expected_output expected_answer correct_answer ground_truth correct answerkey answer_key
    answer_idx gold_label""".split()
_OUTPUTS = "output solution".split()
_SAME_ANSWER = ("answerkey", "answer_key", "answer_idx")
_CHOICE_LISTS = "choices options endings choices.text question.choices".split()
_CHOICE_COLUMN = re.compile(r"(?:(?:option|choice|answer|ans|ending)s?[_.]?)?([a-z]|\d\d?)")
_SEQUENCES = ("abcdefghijklmnopqrstuvwxyz", "01234567891011", "123456789101112")
_NUMBERED_ANSWER = re.compile(r"(?:answer|reference)_?\d")
IDS = "id uid idx key".split()
_BOOKKEEPING = re.compile(r"(.*_)?(id|uid|idx|index|date|time|timestamp)|unnamed.*|split|notes?")
KNOWN_NAMES = frozenset(
    [*_CONTEXTS, *_INPUTS, *_CLASSES, *_SUMMARIES, *_ANSWERS, *_OUTPUTS, *_CHOICE_LISTS, *IDS]
)
_MOST_WORDS_IN_A_LABEL = 6
_SUMMARY_WORDS = 15
_MOSTLY = 0.75


def complete_layout(table: Table, given: Layout) -> Layout:
    """The layout with its task and columns filled in, and with columns under their own names."""
    inputs = table.all_columns(given.input, "--input")
    if given.prompt:
        inputs = list(dict.fromkeys(Template.parse(given.prompt, table).columns))
    targets = table.all_columns(given.target, "--target")
    choices = table.all_columns(given.choices, "--choices")
    group = given.group and table.column(given.group, "--group")

    def free() -> list[str]:
        return [column for column in table.columns if column not in (*inputs, *targets, *choices)]

    if not choices and given.task in (None, Task.CHOICE):
        choices = _choice_columns(table, free())
    if not targets and given.task is not Task.OPEN:
        targets = _target_columns(table, [c for c in free() if c != group] or free(), given.task)
    inputs = inputs or _input_columns([column for column in free() if column != group])
    unexplained = [c for c in free() if c != group and not _BOOKKEEPING.fullmatch(name_key(c))]
    if not inputs and len(unexplained) == 1:
        inputs = [unexplained.pop()]
    if not inputs and not targets and len(unexplained) == 2:
        inputs, targets = _text_and_labels(table, unexplained)
    if not targets and given.task not in (None, Task.OPEN) and len(unexplained) == 1:
        targets = [unexplained.pop()]

    if not inputs and not given.image:
        raise _unclear(table, "the input", "--input COLUMN and --target COLUMN")
    if leaked := set(inputs) & set(targets):
        raise UsageError(f"The prompt would give away its answer: '{min(leaked)}' is the target.")
    task = given.task
    if not targets and not _has_final_answers(table, inputs):
        if task not in (None, Task.OPEN) or (task is None and (unexplained or choices)):
            raise _unclear(table, "the answer", "--target COLUMN, or --task open if there is none")
        task = Task.OPEN
    task = task or (Task.CHOICE if choices else _task(table, inputs, targets))
    if (task is Task.CHOICE) != bool(choices):
        if choices:
            raise UsageError(f"--choices is for --task choice, not {task}. Remove one of them.")
        raise _unclear(table, "the options", "--choices COLUMN[,COLUMN...]")
    if task is Task.OPEN and targets:
        raise UsageError("--task open has no answers. Remove --target, or choose another task.")
    return replace(
        given, task=task, group=group, input=(*inputs,), target=(*targets,), choices=(*choices,)
    )


def named(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns with one of these names, in the order of the names."""
    return [column for name in names for column in columns if name_key(column) == name]


def _input_columns(columns: Sequence[str]) -> list[str]:
    """One main text, after whatever is its context. Two rivals for the main text are unclear."""
    contexts, mains = named(columns, _CONTEXTS), named(columns, _INPUTS)
    if not mains:
        # ticket_text, customer_message
        mains = [column for column in columns if name_key(column).rpartition("_")[2] in _INPUTS]
    if len(mains) > 1:
        mains = [column for column in mains if name_key(column) != "source"]
    if [name_key(column) for column in mains] == ["text", "question"]:
        return contexts + mains
    return contexts + mains if len(mains) <= 1 else []


def _target_columns(table: Table, columns: Sequence[str], task: Task | None) -> list[str]:
    if len(numbered := [c for c in columns if _NUMBERED_ANSWER.fullmatch(name_key(c))]) > 1:
        return numbered
    kinds = {
        Task.CLASSIFY: [_CLASSES[:1], _CLASSES, _ANSWERS, _OUTPUTS],
        Task.SUMMARY: [_SUMMARIES, _ANSWERS, _OUTPUTS],
    }
    # Beside an answer, a category is something to group by; beside a label, so is a topic.
    for names in kinds.get(
        task or Task.QA, [_ANSWERS, _CLASSES[:1], _OUTPUTS, _CLASSES + _SUMMARIES]
    ):
        found = named(columns, names)
        found = [column for column in found if name_key(column) not in _SAME_ANSWER] or found
        if len(found) > 1:
            raise _unclear(table, f"the answer ({' or '.join(found)})", "--target COLUMN")
        if found:
            return found
    # expected_label, true_category
    endings = [c for c in columns if name_key(c).rpartition("_")[2] in (*_CLASSES, "answer")]
    return endings if len(endings) == 1 else []


def _choice_columns(table: Table, columns: Sequence[str]) -> list[str]:
    if lists := named(columns, _CHOICE_LISTS):
        return lists[:1]
    marks = {c: match[1] for c in columns if (match := _CHOICE_COLUMN.fullmatch(name_key(c)))}
    ordered = sorted(marks, key=lambda column: marks[column].zfill(2))
    sequence = "".join(marks[column] for column in ordered)
    in_sequence = any(full.startswith(sequence) for full in _SEQUENCES)
    # Without a column that says which is right, answer1 and answer2 are both accepted answers.
    has_key = named(columns, [*_ANSWERS, "label"])
    return ordered if len(ordered) > 1 and in_sequence and has_key else []


def _text_and_labels(table: Table, pair: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of two columns with unknown names, one of varied text and one of a few repeated words."""
    labels = [column for column in pair if _repeats(_values(table, [column]))]
    if len(labels) != 1:
        return [], []
    if labels[0].casefold() in _values(table, labels):
        raise UsageError(
            f"{table.name} seems to have no header: '{labels[0]}' is one of its labels. Add a "
            f"header, or write {table.name}:header=false."
        )
    return [column for column in pair if column not in labels], labels


def _has_final_answers(table: Table, inputs: Sequence[str]) -> bool:
    """Whether the input is conversations that end with the assistant's answer."""
    turns = conversation(table.rows[0].cells.get(inputs[0], "")) if inputs else None
    return turns is not None and turns[-1].role == ASSISTANT


def _task(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> Task:
    if not targets:
        return Task.QA
    name, values = name_key(targets[0]), _values(table, targets)
    if name.rpartition("_")[2] in _CLASSES:
        return Task.CLASSIFY
    if name in _SUMMARIES:
        return Task.SUMMARY
    # A stray "n/a" among numbers should be pointed out, rather than turn them all into text.
    if sum(map(is_number, values)) >= _MOSTLY * len(values) and set(values) != {"0", "1"}:
        return Task.NUMBER
    if _repeats(values):
        return Task.CLASSIFY
    if not inputs:
        return Task.QA
    answer_words = fmean(len(value.split()) for value in values) if values else 0
    input_words = fmean(len(text_of(row.cells.get(inputs[-1], "")).split()) for row in table.rows)
    return Task.SUMMARY if _SUMMARY_WORDS <= answer_words < input_words / 2 else Task.QA


def _values(table: Table, columns: Sequence[str]) -> list[str]:
    cells = (row.cells.get(column, "") for row in table.rows for column in columns)
    return [value.casefold() for cell in cells for value in answers_in(cell)]


def _repeats(values: Sequence[str]) -> bool:
    """Whether these look like labels: short, and few for their number."""
    distinct = set(values)
    short = all(len(value.split()) <= _MOST_WORDS_IN_A_LABEL for value in distinct)
    return short and 2 <= len(distinct) <= min(len(values) / 2, 2 * len(values) ** 0.5)


def _unclear(table: Table, what: str, options: str) -> UsageError:
    return UsageError(
        f"It is not clear which column of {table.name} is {what}. {table.list_columns()} "
        f"Say so with {options}."
    )

"""Guessing the columns and the task, where they are obvious."""

import re
from collections.abc import Sequence
from dataclasses import replace

from holist.core.errors import UsageError
from holist.core.models.messages import ASSISTANT
from holist.data.tables.table import Table, name_key
from holist.scenarios.files.cells import conversation
from holist.scenarios.files.clues import Clues, Sign, look_like_labels, values_in
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import CLASS_COLUMNS, OPEN, TASKS, Task, task_named
from holist.scenarios.files.template import Template

# In the order in which they read best when a file has several.
_CONTEXTS = "title subject instruction context passage document article premise sentence1".split()
_INPUTS = """messages conversation conversations turns prompt input text question query problem
    hypothesis sentence2 sentence ticket message body content description review comment utterance
    tweet email dialogue source question.stem""".split()
_OF_ONE_TASK = list(
    dict.fromkeys(n for task in TASKS.values() for names in task.answer_columns for n in names)
)
ANSWERS = """answer answers answers.text target targets reference references expected gold ideal
    expected_output expected_answer correct_answer ground_truth correct answerkey answer_key
    answer_idx gold_label""".split()
_OUTPUTS = "output solution".split()
SAME_ANSWER = ("answerkey", "answer_key", "answer_idx")
_CHOICE_LISTS = "choices options endings choices.text question.choices".split()
_CHOICE_COLUMN = re.compile(r"(?:(?:option|choice|answer|ans|ending)s?[_.]?)?([a-z]|\d\d?)")
_SEQUENCES = ("abcdefghijklmnopqrstuvwxyz", "01234567891011", "123456789101112")
_NUMBERED_ANSWER = re.compile(r"(?:answer|reference)_?\d")
IDS = "id uid idx key".split()
_BOOKKEEPING = re.compile(r"(.*_)?(id|uid|idx|index|date|time|timestamp)|unnamed.*|split|notes?")
KNOWN_NAMES = frozenset(
    [*_CONTEXTS, *_INPUTS, *_OF_ONE_TASK, *ANSWERS, *_OUTPUTS, *_CHOICE_LISTS, *IDS]
)


def complete_layout(table: Table, given: Layout) -> Layout:
    """The layout with its task and columns filled in, and with columns under their own names."""
    task = task_named(given.task) if given.task else None
    inputs = table.all_columns(given.input, "--input")
    if given.prompt:
        inputs = list(dict.fromkeys(Template.parse(given.prompt, table).columns))
    targets = table.all_columns(given.target, "--target")
    choices = table.all_columns(given.choices, "--choices")
    group = given.group and table.column(given.group, "--group")
    cluster = given.cluster and table.column(given.cluster, "--cluster")

    def free() -> list[str]:
        taken = (*inputs, *targets, *choices, *given.given_with_the_input, given.answerable)
        return [column for column in table.columns if column not in taken]

    if not choices and (task is None or task.has_choices):
        choices = _choice_columns(table, free())
    if not targets and (task is None or task.has_answers):
        candidates = [column for column in free() if column != group] or free()
        targets = target_columns(table, candidates, task, bool(given.replies))
    inputs = inputs or _input_columns([column for column in free() if column != group])
    # The column of clusters may be part of the input too, as a passage is.
    spare = [column for column in free() if column not in (group, cluster)]
    unexplained = [column for column in spare if not _BOOKKEEPING.fullmatch(name_key(column))]
    if not inputs and len(unexplained) == 1:
        inputs = [unexplained.pop()]
    if not inputs and not targets and len(unexplained) == 2:
        inputs, targets = _text_and_labels(table.distinct_in(unexplained), unexplained)
    if not targets and task and task.has_answers and len(unexplained) == 1:
        targets = [unexplained.pop()]

    if not inputs and not given.image:
        raise _unclear(table, "the input", "--input COLUMN and --target COLUMN")
    if leaked := set(inputs) & set(targets):
        raise UsageError(f"The prompt would give away its answer: '{min(leaked)}' is the target.")
    layout = replace(
        given, group=group, cluster=cluster, input=inputs, target=targets, choices=choices
    )
    if not targets and not _has_final_answers(table, inputs):
        if task.has_answers if task else unexplained or choices:
            raise _unclear(table, "the answer", "--target COLUMN, or --task open if there is none")
        task = task or OPEN
    task = task or _likeliest_task(Clues(table, layout))
    if choices and not task.has_choices:
        raise UsageError(f"--choices is for --task choice, not {task.name}. Remove one of them.")
    if task.has_choices and not choices:
        raise _unclear(table, "the options", "--choices COLUMN[,COLUMN...]")
    if targets and not task.has_answers:
        raise UsageError(
            f"--task {task.name} has no answers. Remove --target, or choose another task."
        )
    return replace(layout, task=task.name)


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


def target_columns(
    table: Table, columns: Sequence[str], task: Task | None, is_a_log: bool
) -> list[str]:
    if len(numbered := [c for c in columns if _NUMBERED_ANSWER.fullmatch(name_key(c))]) > 1:
        return numbered
    # In a log, a label is as likely to be a grade of the reply.
    gold = ["gold_answer"] if is_a_log else []
    # Beside an answer, a category is something to group by; beside a label, so is a topic.
    groups: list[Sequence[str]] = [ANSWERS, gold, ["label"], _OUTPUTS, _OF_ONE_TASK]
    if task and task.answer_columns:
        groups = [*task.answer_columns, ANSWERS, _OUTPUTS]
    for names in groups:
        found = named(columns, names)
        found = [column for column in found if name_key(column) not in SAME_ANSWER] or found
        if len(found) > 1:
            raise _unclear(table, f"the answer ({' or '.join(found)})", "--target COLUMN")
        if found:
            return found
    # expected_label, true_category
    endings = [c for c in columns if name_key(c).rpartition("_")[2] in (*CLASS_COLUMNS, "answer")]
    return endings if len(endings) == 1 else []


def _choice_columns(table: Table, columns: Sequence[str]) -> list[str]:
    if lists := named(columns, _CHOICE_LISTS):
        return lists[:1]
    marks = {c: match[1] for c in columns if (match := _CHOICE_COLUMN.fullmatch(name_key(c)))}
    ordered = sorted(marks, key=lambda column: marks[column].zfill(2))
    sequence = "".join(marks[column] for column in ordered)
    in_sequence = any(full.startswith(sequence) for full in _SEQUENCES)
    # Without a column that says which is right, answer1 and answer2 are both accepted answers.
    has_key = named(columns, [*ANSWERS, "label"])
    return ordered if len(ordered) > 1 and in_sequence and has_key else []


def _text_and_labels(table: Table, pair: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of two columns with unknown names, one of varied text and one of a few repeated words."""
    labels = [column for column in pair if look_like_labels(values_in(table, [column]))]
    if len(labels) != 1:
        return [], []
    if labels[0].casefold() in values_in(table, labels):
        raise UsageError(
            f"{table.name} seems to have no header: '{labels[0]}' is one of its labels. Add a "
            f"header, or write {table.name}:header=false."
        )
    return [column for column in pair if column not in labels], labels


def _has_final_answers(table: Table, inputs: Sequence[str]) -> bool:
    """Whether the input is conversations that end with the assistant's answer."""
    turns = conversation(table.rows[0].cells.get(inputs[0], "")) if inputs else None
    return turns is not None and turns[-1].role == ASSISTANT


def _likeliest_task(clues: Clues) -> Task:
    tried = ((task, sign) for sign in Sign for task in TASKS.values() if sign in task.signs)
    return next(task for task, sign in tried if task.signs[sign](clues))


def _unclear(table: Table, what: str, options: str) -> UsageError:
    return UsageError(
        f"It is not clear which column of {table.name} is {what}. {table.list_columns()} "
        f"Say so with {options}."
    )

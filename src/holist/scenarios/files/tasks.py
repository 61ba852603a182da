"""The kinds of task in users' files: how each is recognised, read, asked and scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from holist.adapters.presets import classification, generation, multiple_choice
from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.entries import one_of
from holist.core.instances import Reference
from holist.core.streams import mapped
from holist.data.tables.table import Cell, Table
from holist.scenarios.families.calls import CALL_METRICS, CALLING
from holist.scenarios.families.extraction import RECORD_METRICS, extracting
from holist.scenarios.files.cells import answers_in
from holist.scenarios.files.choices import read_choices
from holist.scenarios.files.clues import Clues, Sign, look_like_labels
from holist.scenarios.files.number_cells import is_number, read_numbers
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.records import json_in, read_records
from holist.scenarios.files.structured.schemas import read_schema
from holist.scenarios.files.tools.expected import read_calls
from holist.text.lengths import word_count

CLASS_COLUMNS = "label category class intent sentiment topic queue department".split()
_SUMMARY_COLUMNS = "summary highlights abstract headline".split()
_SHORT_ANSWER_WORDS, _SUMMARY_WORDS = 6, 15
_TOKENS_PER_WORD = 2
_MOSTLY = 0.75

Answers = Sequence[list[str]]
"""Each row's accepted answers."""
References = Sequence[tuple[Reference, ...]]


def _as_written(table: Table, layout: Layout, answers: Answers) -> References:
    return mapped(lambda given: tuple(map(Reference, dict.fromkeys(given))), answers)


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    description: str
    adaptation: Adaptation
    metrics: tuple[str, ...]
    """The headline first. A task with none has no answers."""
    fit: Callable[["Task", Layout, Sequence[str]], "Task"] = lambda task, layout, answers: task
    """Suits the two above to a file's labels, or else to the first answer of each row."""

    read_cell: Callable[[Cell, str | None], list[str]] = answers_in
    """The accepted answers in a cell, given any `answer_separator`."""
    references: Callable[[Table, Layout, Answers], References] = _as_written
    """Checks the whole column of answers, and gives what replies are compared with."""
    if_blank: str = "Fill it in or remove the row."
    """What to do about a row with no answer."""
    has_labels: bool = False
    has_choices: bool = False

    signs: Mapping[Sign, Callable[[Clues], bool]] = field(default_factory=dict)
    """Without `--task`, a file's task is the one that shows the strongest sign."""
    answer_columns: Sequence[Sequence[str]] = ()
    """The names of its own that its answers go by. An earlier group wins over a later one."""

    @property
    def has_answers(self) -> bool:
        return bool(self.metrics)


def _for_labels(task: Task, layout: Layout, labels: Sequence[str]) -> Task:
    longest = max(len(label.encode(errors="replace")) for label in labels)
    # A label has no more tokens than bytes, and a chat model may put it in a sentence.
    asked = replace(classification(labels), max_tokens=longest + 2, chat_max_tokens=longest + 64)
    return replace(task, adaptation=asked)


CLASSIFY = Task(
    name="classify",
    description="One of a fixed set of labels.",
    adaptation=classification(()),
    metrics=("choice_accuracy", "macro_f1"),
    fit=_for_labels,
    has_labels=True,
    signs={
        Sign.ANSWER_NAME: lambda clues: clues.answer_name.rpartition("_")[2] in CLASS_COLUMNS,
        Sign.REPETITION: lambda clues: look_like_labels(clues.answers),
    },
    answer_columns=(["label"], CLASS_COLUMNS),
)


def _for_long_answers(task: Task, layout: Layout, answers: Sequence[str]) -> Task:
    """Where answers are sentences or paragraphs, a reply is read whole and judged by overlap."""
    sizes, has_lines = [], False
    for answer in answers:
        sizes.append(len(answer.split()) if layout.as_first_read else word_count(answer))
        has_lines |= "\n" in answer
    sizes.sort()
    if sizes[len(sizes) * 3 // 4] <= _SHORT_ANSWER_WORDS and not has_lines:
        return task
    longest = sizes[len(sizes) * 95 // 100]
    limit = max(2 * _TOKENS_PER_WORD * longest, task.adaptation.chat_max_tokens)
    adaptation = replace(
        task.adaptation,
        expects=Expects.TEXT,
        max_tokens=limit,
        chat_max_tokens=2 * limit,
        stop=("\nQuestion:",),
        chat_instructions="Answer the last question.",
    )
    metrics = ("token_f1", "answer_match", "unicode_rouge_l", "exact_match")
    return replace(task, adaptation=adaptation, metrics=metrics)


QA = Task(
    name="qa",
    description="An answer in free text, matched if it is short and scored by overlap if long.",
    adaptation=generation(
        "Question",
        "Answer",
        max_tokens=48,
        chat_instructions="Give a short answer to the last question, and nothing else.",
        chat_max_tokens=128,
    ),
    metrics=("answer_match", "answer_contained", "token_f1", "exact_match", "quasi_exact_match"),
    fit=_for_long_answers,
    signs={Sign.LAST_RESORT: lambda clues: True},
)


def _are_numbers(clues: Clues) -> bool:
    """A stray "n/a" among numbers should be pointed out, rather than turn them all into text."""
    answers, bits = clues.answers, ("0", "1")
    yes_or_no = all(each in bits for each in answers) and all(bit in answers for bit in bits)
    return sum(map(is_number, answers)) >= _MOSTLY * len(answers) > 0 and not yes_or_no


NUMBER = Task(
    name="number",
    description="A number, which the model may work out first.",
    adaptation=generation(
        "Question",
        "Answer",
        expects=Expects.NUMBER,
        max_tokens=256,
        stop=("\n\n",),
        chat_instructions='Solve the last problem, and end with "The answer is <number>."',
        chat_max_tokens=1024,
    ),
    metrics=("number_match",),
    references=lambda table, layout, answers: _as_written(
        table, layout, read_numbers(table, answers, layout.decimal)
    ),
    signs={Sign.ANSWER_FORM: _are_numbers},
)

CHOICE = Task(
    name="choice",
    description="One of each row's own options.",
    adaptation=replace(multiple_choice(Method.JOINT), chat_max_tokens=64),
    metrics=("choice_accuracy", "exact_match"),
    references=lambda table, layout, answers: read_choices(
        table, layout.choices, answers, layout.answers_are
    ),
    has_choices=True,
    signs={Sign.COLUMNS: lambda clues: bool(clues.layout.choices)},
)

SUMMARY = Task(
    name="summary",
    description="A summary of the input, scored by its overlap with yours.",
    adaptation=generation(
        "Text",
        "Summary",
        expects=Expects.TEXT,
        max_tokens=128,
        stop=("\n\n",),
        chat_instructions="Summarise the last text. Reply with the summary alone.",
        chat_max_tokens=256,
    ),
    metrics=("unicode_rouge_2", "unicode_rouge_1", "unicode_rouge_l", "token_f1"),
    signs={
        Sign.ANSWER_NAME: lambda clues: clues.answer_name in _SUMMARY_COLUMNS,
        Sign.LENGTH: lambda clues: _SUMMARY_WORDS <= clues.answer_words < clues.input_words / 2,
    },
    answer_columns=(_SUMMARY_COLUMNS,),
)


def _for_records(task: Task, layout: Layout, answers: Sequence[str]) -> Task:
    schema = read_schema(layout.schema) if layout.schema else ""
    metrics = (*task.metrics, "schema_valid") if schema else task.metrics
    return replace(task, adaptation=extracting(answers, schema), metrics=metrics)


# This and the next have no signs: `structured.recognition` knows them before columns are guessed.
EXTRACT = Task(
    name="extract",
    description="A JSON object, scored field by field.",
    adaptation=Adaptation(expects=Expects.RECORD),
    metrics=RECORD_METRICS,
    fit=_for_records,
    read_cell=json_in,
    references=lambda table, layout, answers: _as_written(
        table, layout, read_records(table, layout, answers)
    ),
)

TOOLS = Task(
    name="tools",
    description="The right calls to the tools that are offered, or none.",
    adaptation=CALLING,
    metrics=CALL_METRICS,
    read_cell=json_in,
    references=lambda table, layout, answers: _as_written(
        table, layout, read_calls(table, layout, answers)
    ),
    if_blank="Fill in the expected calls, or write [] where no call is right.",
)

OPEN = Task(
    name="open",
    description="Any reply, with no answer to compare it with.",
    adaptation=Adaptation(max_tokens=128, chat_max_tokens=256),
    metrics=(),
)

TASKS = {task.name: task for task in (CLASSIFY, QA, NUMBER, CHOICE, SUMMARY, EXTRACT, TOOLS, OPEN)}


def task_named(name: str | None) -> Task:
    return TASKS[one_of("task", name or "", TASKS)]

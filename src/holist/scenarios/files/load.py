"""A data file as a scenario."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from holist.core.entries import boolean, one_of, parse_pairs
from holist.core.errors import UsageError
from holist.data.tables import hub
from holist.data.tables.delimited import SEPARATORS
from holist.data.tables.memory import Records, read_records
from holist.data.tables.reader import SUFFIXES, read_table
from holist.data.tables.table import Reading, Table, name_key, name_keys
from holist.scenarios.base import Benchmark
from holist.scenarios.files.assembly import benchmark_of
from holist.scenarios.files.choices import ANSWER_FORMS
from holist.scenarios.files.guess import KNOWN_NAMES, complete_layout
from holist.scenarios.files.image_cells import image_columns
from holist.scenarios.files.language_cells import grouped_by_language
from holist.scenarios.files.logs.chats import with_chats_split
from holist.scenarios.files.logs.replies import (
    read_recordings,
    with_reply_columns,
)
from holist.scenarios.files.number_cells import DECIMAL_MARKS
from holist.scenarios.files.passages import (
    remarks_on_markers,
    remarks_on_passages,
    with_context_columns,
)
from holist.scenarios.files.rubrics import read_rubric
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.structured.recognition import (
    NAMES,
    remarks_on_answers,
    wanted_as_json,
    with_structure,
)
from holist.scenarios.files.tasks import TOOLS
from holist.scenarios.files.tools.chats import refuse_earlier_calls, with_calls_as_text
from holist.scenarios.files.tools.offers import with_tools_column

_FOR_FILES = ("encoding", "separator", "sheet", "header", "config", "split")
READING_KEYS = (*_FOR_FILES, "answer_separator", "answers_are", "decimal")
"""The keys that may follow a file's name, as in `tickets.xlsx:sheet=March`."""


@dataclass(frozen=True)
class DataFile:
    path: str
    keys: Mapping[str, str] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    name: str = ""
    """Under which results appear, if not the path and its keys."""
    records: Records | None = None
    """The rows of a table that a program holds. Its `path` is then only a name."""


def as_data_file(target: str) -> DataFile | None:
    """The file that a target names, with any `:key=value` after it. None for a scenario."""
    if Path(target).is_file():
        return DataFile(target)
    with_keys = re.fullmatch(r"(.+?):(\w+=.*)", target)
    path, pairs = with_keys.groups() if with_keys else (target, "")
    if path.startswith(hub.PREFIX) or path.lower().endswith(SUFFIXES):
        return DataFile(path, parse_pairs(pairs, within=target))
    return None


def load_file(file: DataFile, mirrors: Sequence[Path] = ()) -> tuple[Layout, Benchmark]:
    """Reads and checks every row. Gives the layout as it was completed, and the benchmark."""
    table, layout = _table(file, file.layout, mirrors), _with_keys(file.layout, file.keys)
    layout = with_structure(table, layout)
    if as_json := wanted_as_json(table, layout):
        table = _table(file, layout, mirrors, as_json)
    refuse_earlier_calls(table, layout)
    if layout.task == TOOLS.name:
        table, layout = with_calls_as_text(table, layout), with_tools_column(table, layout)
    table, layout = with_chats_split(table, layout)
    layout = with_context_columns(table, with_reply_columns(table, layout))
    grades, judged = read_rubric(table, layout)
    recordings = read_recordings(table, layout)
    # Replies and grades must never be taken for the input or the answers.
    aside = (*layout.replies, *layout.grades, *layout.graded)
    table = replace(table, columns=[column for column in table.columns if column not in aside])
    images = image_columns(table, layout.image)
    text = replace(table, columns=[column for column in table.columns if column not in images])
    layout = complete_layout(text, replace(grouped_by_language(table, layout), image=(*images,)))
    tables = [table]
    if layout.examples:
        examples = as_data_file(layout.examples) or DataFile(layout.examples)
        tables.append(_aligned(_table(examples, layout, mirrors, as_json), layout))
    remarks = [remark for each in tables for remark in each.remarks]
    remarks += remarks_on_answers(table, layout) + remarks_on_passages(table, layout)
    on_markers = remarks_on_markers(table, layout)
    explanation = [_described(table, layout), *remarks, *on_markers]
    try:
        benchmark = benchmark_of(tables, layout, explanation, grades, recordings)
    except UsageError as error:
        if not on_markers:
            raise
        # A marker is no number, and a row that a column marks may be blank.
        raise UsageError(f"{error} {on_markers[0]}") from error
    return layout, judged(benchmark, layout)


def _table(
    file: DataFile, layout: Layout, mirrors: Sequence[Path], as_json: Collection[str] = ()
) -> Table:
    keys = file.keys
    named = [*layout.input, *layout.target, *layout.choices, *layout.image, *layout.graded]
    named += filter(None, [layout.group, layout.cluster, *layout.replies, *layout.grades])
    named += layout.context
    in_prompt = re.findall(r"\{([^{}]+)\}", layout.prompt or "")
    reading = Reading(
        encoding=keys.get("encoding"),
        separator=one_of("separator", keys["separator"], SEPARATORS)
        if "separator" in keys
        else None,
        sheet=keys.get("sheet"),
        header=boolean("header", keys.get("header", "true")),
        as_shown=not layout.as_first_read,
        names=KNOWN_NAMES | NAMES | name_keys(named) | set(map(name_key, in_prompt)),
        as_json=as_json,
    )
    if file.records is not None:
        for key in filter(keys.__contains__, _FOR_FILES):
            raise UsageError(f"{key}= says how to read a file, and {file.path} is none. Remove it.")
        return read_records(file.records, reading, file.path)
    if file.path.startswith(hub.PREFIX):
        return hub.read_hub_table(
            file.path, keys.get("config"), keys.get("split"), reading, mirrors
        )
    if unusable := [key for key in ("config", "split") if key in keys]:
        raise UsageError(f"{unusable[0]}= is for data sets on the hub, not for {file.path}.")
    return read_table(Path(file.path).expanduser(), reading, file.path)


def _with_keys(layout: Layout, keys: Mapping[str, str]) -> Layout:
    def chosen(key: str, choices: Sequence[str]) -> str | None:
        return one_of(key, keys[key], choices) if key in keys else None

    return replace(
        layout,
        answer_separator=keys.get("answer_separator"),
        answers_are=chosen("answers_are", list(ANSWER_FORMS)),
        decimal=chosen("decimal", DECIMAL_MARKS),
    )


def _aligned(examples: Table, layout: Layout) -> Table:
    """The examples' table, with its columns spelt as the main file's are."""
    needed = [*layout.input, *layout.target, *layout.choices, *layout.image, *layout.context]
    if layout.answerable and layout.answerable in examples.columns:
        needed.append(layout.answerable)
    theirs = {column: examples.column(column, "--examples") for column in needed}
    rows = [
        replace(row, cells={ours: row.cells.get(name, "") for ours, name in theirs.items()})
        for row in examples.rows
    ]
    return replace(examples, columns=needed, rows=rows)


def _described(table: Table, layout: Layout) -> str:
    roles = {
        "input": layout.input,
        "image": layout.image,
        "context": layout.context,
        "target": layout.target,
        "answerable": (layout.answerable,) if layout.answerable else (),
        "tools": tuple(filter(None, [layout.tools, layout.tools_column])),
        "schema": (layout.schema,) if layout.schema else (),
        "choices": layout.choices,
        "replies": layout.replies,
        "grades": layout.grades,
        "group": (layout.group,) if layout.group else (),
        "cluster": (layout.cluster,) if layout.cluster else (),
    }
    parts = [f"{role}: {', '.join(columns)}" for role, columns in roles.items() if columns]
    if unused := [c for c in table.columns if not any(c in each for each in roles.values())]:
        parts.append(f"not used: {', '.join(unused[:12])}{', ...' if unused[12:] else ''}")
    return f"{table.name}: {len(table.rows):,} rows; task: {layout.task}; {'; '.join(parts)}."

"""A data file as a scenario."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from holist.core.entries import boolean, one_of, parse_pairs
from holist.core.errors import UsageError
from holist.core.instances import TRAIN, Instance
from holist.core.streams import fingerprint, joined, mapped
from holist.core.units import merge_repeats
from holist.data.lexicons import BUNDLED
from holist.data.tables import hub
from holist.data.tables.delimited import SEPARATORS
from holist.data.tables.reader import SUFFIXES, read_table
from holist.data.tables.table import Reading, Table, name_key
from holist.scenarios.base import Benchmark, Part, Repeats
from holist.scenarios.files.cells import conversation
from holist.scenarios.files.choices import ANSWER_FORMS
from holist.scenarios.files.clusters import clusters_note, with_clusters
from holist.scenarios.files.guess import KNOWN_NAMES, complete_layout
from holist.scenarios.files.image_cells import image_columns, with_images
from holist.scenarios.files.instances import (
    holds_turns,
    read_instances,
    read_references,
    usual_spellings,
    with_labels,
)
from holist.scenarios.files.language_cells import grouped_by_language, in_languages, with_languages
from holist.scenarios.files.logs.chats import with_chats_split
from holist.scenarios.files.logs.columns import OtherColumns
from holist.scenarios.files.logs.grades import grade_steps
from holist.scenarios.files.logs.replies import (
    Recordings,
    entry_ids,
    read_recordings,
    with_reply_columns,
)
from holist.scenarios.files.number_cells import DECIMAL_MARKS, with_decimal_comma
from holist.scenarios.files.rubrics import read_rubric
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import NUMBER, References, task_named
from holist.scenarios.files.template import Template, with_columns, with_template
from holist.text.numerals import are_figures

READING_KEYS = (
    *("encoding", "separator", "sheet", "header", "config", "split"),
    *("answer_separator", "answers_are", "decimal"),
)
"""The keys that may follow a file's name, as in `tickets.xlsx:sheet=March`."""
_SHOTS_FROM_A_FILE = 5
_MOST_LABELS = 1000


@dataclass(frozen=True)
class DataFile:
    path: str
    keys: Mapping[str, str] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    name: str = ""
    """Under which results appear, if not the path and its keys."""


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
    table, layout = with_chats_split(table, layout)
    layout = with_reply_columns(table, layout)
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
        tables.append(_aligned(_table(examples, layout, mirrors), layout))
    remarks = [remark for each in tables for remark in each.remarks]
    explanation = [_described(table, layout), *remarks]
    benchmark = benchmark_of(tables, layout, explanation, grades, recordings)
    return layout, judged(benchmark, layout)


def benchmark_of(
    tables: Sequence[Table],
    layout: Layout,
    explanation: Sequence[str],
    facts: Sequence[str] = (),
    recordings: Recordings = (),
) -> Benchmark:
    """The first table holds the instances, and any second one the examples.

    `facts` and `recordings` have an entry for each row of the first, or none.
    """
    task = task_named(layout.task)

    def template(labels: Sequence[str] = ()) -> Template:
        if layout.prompt:
            return Template.parse(layout.prompt, tables[0], ", ".join(labels))
        return Template.listing(layout.input)

    labels: Sequence[str] = ()
    references = [read_references(table, layout) for table in tables]
    if task.has_labels:
        labels = _labels(tables[0], layout, references)
        references = [with_labels(*pair, labels) for pair in zip(tables, references, strict=True)]
    elif layout.labels:
        raise UsageError(f"--labels is for --task classify, not {task.name}. Remove one of them.")

    loaded = [
        with_images(table, layout.image, read_instances(table, layout, template(labels), own))
        for table, own in zip(tables, references, strict=True)
    ]
    rows, others = loaded[0], OtherColumns(tables[0], layout)
    if recordings:
        rows = mapped(lambda row, own: replace(row, recordings=own), rows, recordings)
        rows = mapped(_varied, rows, entry_ids(tables[0]))
    if layout.reads_columns:
        rows = mapped(_varied, rows, mapped(others.text, tables[0].rows))
    asked, notes, repeats = _units(tables[0], layout, rows, facts)
    # Chat messages are already worded as the user wants them.
    first = tables[0].rows[0].cells.get(layout.input[0], "") if layout.input else ""
    messages = conversation(first) or holds_turns(layout)
    shape = with_template if layout.prompt or messages else with_columns
    if task.has_answers:
        task = task.fit(task, layout, labels or mapped(lambda each: each.answers[0], asked))
    adaptation = replace(
        shape(task.adaptation, template(labels)),
        system=layout.system or "",
        shots=_SHOTS_FROM_A_FILE if tables[1:] else 0,
    )
    examples = [replace(each, split=TRAIN) for others in loaded[1:] for each in others]
    instances = joined(asked, examples)
    unmerged = Repeats(lambda fetcher: joined(repeats, examples), notes[0]) if repeats else None
    benchmark = Benchmark(
        [Part(lambda fetcher: instances, repeats=unmerged)],
        adaptation,
        task.metrics,
        lexicons=BUNDLED,
        holds_out_examples=True,
        takes_examples=not messages,
        group=layout.group,
        cluster=layout.cluster,
        replies=layout.replies,
        grade_steps=grade_steps(tables[0], layout),
        other_cells=others.of,
        reads_columns=layout.reads_columns,
        has_figures=lambda: any(are_figures(each.answers) for each in asked),
        notes=notes,
        explanation=tuple(explanation),
    )
    if task.name == NUMBER.name:
        benchmark = with_decimal_comma(benchmark, tables[0], layout)
    return in_languages(benchmark, layout, asked) if layout.language else benchmark


def _varied(row: Instance, own: object) -> Instance:
    return replace(row, variant=f"{fingerprint((row.variant, own)):x}")


def _units(
    table: Table, layout: Layout, instances: Sequence[Instance], facts: Sequence[str]
) -> tuple[Sequence[Instance], tuple[str, ...], Sequence[Instance]]:
    """Repeats go before anything is drawn, so that they change no sample and no example.

    The last is all the rows, if any were left out. The first note then tells of that.
    """
    rows = with_languages(table, layout, instances)
    if facts:
        rows = mapped(lambda row, own: replace(row, facts=own), rows, facts)
    if layout.keeps_repeats:
        return rows, (), ()
    rows = with_clusters(table, layout.cluster, rows) if layout.cluster else rows
    kept, merged = merge_repeats(rows)
    notes = merged, layout.cluster and clusters_note(table, layout.cluster, kept)
    return kept, tuple(filter(None, notes)), rows if len(kept) < len(rows) else ()


def _table(file: DataFile, layout: Layout, mirrors: Sequence[Path]) -> Table:
    keys = file.keys
    named = [*layout.input, *layout.target, *layout.choices, *layout.image, *layout.graded]
    named += filter(None, [layout.group, layout.cluster, *layout.replies, *layout.grades])
    named += [name for names in named for name in names.split(",")]
    named += re.findall(r"\{([^{}]+)\}", layout.prompt or "")
    reading = Reading(
        encoding=keys.get("encoding"),
        separator=one_of("separator", keys["separator"], SEPARATORS)
        if "separator" in keys
        else None,
        sheet=keys.get("sheet"),
        header=boolean("header", keys.get("header", "true")),
        as_shown=not layout.as_first_read,
        names=KNOWN_NAMES | set(map(name_key, named)),
    )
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
    needed = [*layout.input, *layout.target, *layout.choices, *layout.image]
    theirs = {column: examples.column(column, "--examples") for column in needed}
    rows = [
        replace(row, cells={ours: row.cells.get(name, "") for ours, name in theirs.items()})
        for row in examples.rows
    ]
    return replace(examples, columns=needed, rows=rows)


def _labels(table: Table, layout: Layout, references: Sequence[References]) -> Sequence[str]:
    seen = (each.text for rows in references for given in rows for each in given)
    labels = list(dict.fromkeys(layout.labels) or usual_spellings(seen).values())
    if not 2 <= len(labels) <= _MOST_LABELS:
        fix = "List them all with --labels" if len(labels) < 2 else "Use --task qa"
        raise UsageError(
            f"{table.name} has {len(labels):,} distinct labels, and classifying takes 2 to "
            f"{_MOST_LABELS:,}. {fix}, or choose another --target."
        )
    return labels


def _described(table: Table, layout: Layout) -> str:
    roles = {
        "input": layout.input,
        "image": layout.image,
        "target": layout.target,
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

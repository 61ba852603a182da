"""From a table whose layout is known, to a benchmark."""

from collections.abc import Sequence
from dataclasses import replace

from holist.core.adaptation import Adaptation
from holist.core.errors import UsageError
from holist.core.instances import TRAIN, UNANSWERABLE, Instance
from holist.core.streams import fingerprint, joined, mapped, selected
from holist.core.units import merge_repeats
from holist.data.lexicons import BUNDLED
from holist.data.tables.table import Table
from holist.scenarios.base import Benchmark, Part, Repeats
from holist.scenarios.families.grounded import grounded, with_abstention
from holist.scenarios.files.cells import conversation
from holist.scenarios.files.clusters import clusters_note, with_clusters
from holist.scenarios.files.image_cells import with_images
from holist.scenarios.files.instances import (
    holds_turns,
    read_instances,
    read_references,
    usual_spellings,
    with_labels,
)
from holist.scenarios.files.language_cells import in_languages, with_languages
from holist.scenarios.files.logs.columns import OtherColumns
from holist.scenarios.files.logs.grades import grade_steps
from holist.scenarios.files.logs.replies import Recordings, entry_ids
from holist.scenarios.files.number_cells import with_decimal_comma
from holist.scenarios.files.passages import LABEL
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import NUMBER, TOOLS, References, Task, task_named
from holist.scenarios.files.template import Template, with_columns, with_template
from holist.scenarios.files.tools.agents import check_tools_apply, for_an_agent
from holist.scenarios.files.tools.expected import check_offered
from holist.scenarios.files.tools.offers import Offer, read_offer, runs_tools
from holist.text.numerals import are_figures

_SHOTS_FROM_A_FILE = 5
_MOST_LABELS = 1000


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
    task, table = task_named(layout.task), tables[0]
    check_tools_apply(layout)

    labels: Sequence[str] = ()
    references = [read_references(each, layout) for each in tables]
    if task.has_labels:
        labels = _labels(table, layout, references)
        references = [with_labels(*pair, labels) for pair in zip(tables, references, strict=True)]
    elif layout.labels:
        raise UsageError(f"--labels is for --task classify, not {task.name}. Remove one of them.")

    template = Template.listing(layout.input)
    if layout.prompt:
        template = Template.parse(layout.prompt, table, ", ".join(labels))
    loaded = [
        with_images(each, layout.image, read_instances(each, layout, template, own))
        for each, own in zip(tables, references, strict=True)
    ]
    rows, others = loaded[0], OtherColumns(table, layout)
    if offer := read_offer(table, layout):
        rows = _with_tools(table, task, rows, offer)
    if recordings:
        rows = mapped(lambda row, own: replace(row, recordings=own), rows, recordings)
        rows = mapped(_varied, rows, entry_ids(table))
    if layout.reads_columns:
        rows = mapped(_varied, rows, mapped(others.text, table.rows))
    asked, notes, repeats = _units(table, layout, rows, facts)

    answered = asked
    if layout.marks_unanswerable:
        answered = selected(asked, (each.answers != (UNANSWERABLE,) for each in asked))
    if task.has_answers and answered:
        task = task.fit(task, layout, labels or mapped(lambda each: each.answers[0], answered))
    # Chat messages are already worded as the user wants them.
    first = table.rows[0].cells.get(layout.input[0], "") if layout.input else ""
    messages = bool(conversation(first)) or holds_turns(layout)
    shots = _SHOTS_FROM_A_FILE if tables[1:] else 0
    examples = [replace(each, split=TRAIN) for others in loaded[1:] for each in others]
    instances = joined(asked, examples)
    unmerged = Repeats(lambda fetcher: joined(repeats, examples), notes[0]) if repeats else None
    toolbox = offer.toolbox if offer else None
    benchmark = Benchmark(
        [Part(lambda fetcher: instances, repeats=unmerged)],
        replace(_worded(task, layout, template, messages), shots=shots),
        task.metrics,
        lexicons=BUNDLED,
        holds_out_examples=True,
        # An example in words would show a model how not to call a tool.
        takes_examples=not (messages or toolbox or task.name == TOOLS.name),
        group=layout.group,
        cluster=layout.cluster,
        replies=layout.replies,
        grade_steps=grade_steps(table, layout),
        other_cells=others.of,
        reads_columns=layout.reads_columns,
        has_figures=lambda: any(are_figures(each.answers) for each in asked),
        toolbox=(lambda fetcher: toolbox) if toolbox else None,
        notes=notes,
        explanation=tuple(explanation),
    )
    if task.name == NUMBER.name:
        benchmark = with_decimal_comma(benchmark, table, layout)
    if layout.language:
        benchmark = in_languages(benchmark, layout, asked)
    if not layout.marks_unanswerable:
        return benchmark
    return (grounded if layout.context else with_abstention)(benchmark, len(answered) < len(asked))


def _worded(task: Task, layout: Layout, template: Template, messages: bool) -> Adaptation:
    adaptation = for_an_agent(task.adaptation) if runs_tools(layout) else task.adaptation
    shape = with_template if layout.prompt or messages else with_columns
    return replace(shape(adaptation, template), system=layout.system or "")


def _with_tools(
    table: Table, task: Task, instances: Sequence[Instance], offer: Offer
) -> Sequence[Instance]:
    if task.name == TOOLS.name:
        for row, instance in zip(table.rows, instances, strict=True):
            check_offered(table, row, instance.answers, offer)
    return mapped(lambda row, each: replace(each, tools=offer.to(row)), table.rows, instances)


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


def _labels(table: Table, layout: Layout, references: Sequence[References]) -> Sequence[str]:
    seen = (each.text for rows in references for given in rows for each in given)
    labels = list(dict.fromkeys(layout.labels) or usual_spellings(seen).values())
    if layout.marks_unanswerable and LABEL not in map(str.casefold, labels):
        seen = (each.text for rows in references for given in rows for each in given)
        labels += [LABEL] * (LABEL in seen)
    if not 2 <= len(labels) <= _MOST_LABELS:
        fix = "List them all with --labels" if len(labels) < 2 else "Use --task qa"
        raise UsageError(
            f"{table.name} has {len(labels):,} distinct labels, and classifying takes 2 to "
            f"{_MOST_LABELS:,}. {fix}, or choose another --target."
        )
    return labels

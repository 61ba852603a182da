"""A Python function that yields examples, as a scenario. It is checked as a data file is."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from holist.core.errors import HolistError, UsageError
from holist.core.example import Example
from holist.data.plugins import described
from holist.data.tables.records import table_of_records
from holist.scenarios.base import Benchmark
from holist.scenarios.files.assembly import benchmark_of
from holist.scenarios.files.guess import complete_layout
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import task_named


def benchmark_from(
    name: str, produce: Callable[[], Iterable[Example]], layout: Layout
) -> Benchmark:
    try:
        examples = list(produce())
    except HolistError:
        raise
    except Exception as error:
        raise UsageError(f"The scenario {name} failed: {described(error)}") from error
    if not examples or not all(isinstance(each, Example) for each in examples):
        raise UsageError(f"The scenario {name} must yield one or more holist.Example.")

    def record(example: Example) -> dict[str, object]:
        fields = {"answer": example.answers, "choices": [*example.choices], "group": example.group}
        return {"input": example.input, **{key: value for key, value in fields.items() if value}}

    places = ((f"example {n}", record(each)) for n, each in enumerate(examples, start=1))
    table = table_of_records(name, places)
    wants_answers = not layout.task or task_named(layout.task).has_answers
    layout = replace(
        layout,
        input=("input",),
        target=("answer",) if "answer" in table.columns and wants_answers else (),
        group="group" if "group" in table.columns else None,
        answers_are="text",
    )
    return benchmark_of([table], complete_layout(table, layout), ())

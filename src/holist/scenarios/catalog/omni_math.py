from functools import partial

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Adaptation, Expects
from holist.core.instances import Instance
from holist.data.formats import read_records
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.catalog.math import NOT_FOR_MATHEMATICS
from holist.scenarios.common import accepting

_SOURCE = hub_dataset(
    "KbsdJames/Omni-MATH", "40ba231d8f16e29ecd40e6407e2c8640145a8f62", "test.jsonl"
)
_RUBRIC = own_rubric(
    "holist's own rubric for Omni-MATH",
    "Give 1 if the reply's final answer means the same as the reference answer, in whatever form, "
    "and otherwise 0. Do not grade the working, and do not solve the problem yourself.",
    reference=True,
)


@scenario(
    task="reasoning",
    domain="olympiad mathematics",
    licence="Apache-2.0",
    citation="Gao et al. 2024, Omni-MATH: A Universal Olympiad Level Mathematic Benchmark",
    verified="sample",
)
def omni_math(path: str = "") -> Benchmark:
    """Omni-MATH: olympiad problems, whose answers a judge compares with the reference.

    `path` is a JSON Lines file with a problem and an answer.
    """
    adaptation = Adaptation(
        expects=Expects.MATH,
        instructions="Answer the question, giving your reasoning beforehand. Wrap the final answer "
        r"with the \boxed{} command.",
        input_suffix="\n",
        max_tokens=4096,
    )
    return Benchmark(
        [Part(partial(_load, path))],
        adaptation,
        ("judged_accuracy", "math_match"),
        not_applicable=NOT_FOR_MATHEMATICS,
        takes_examples=False,
        rubric=lambda _: _RUBRIC,
    )


def _load(path: str, fetcher: Fetcher) -> list[Instance]:
    rows = read_records(fetcher.fetch("Omni-MATH", _SOURCE, path=path))
    instances = [
        Instance(row["problem"], accepting(row["answer"]), id=f"id{number}")
        for number, row in enumerate(rows)
        if (row["answer"] or "").strip()
    ]
    if left_out := len(rows) - len(instances):
        fetcher.notes.append(f"Problems left out for lack of an answer: {left_out}.")
    return instances

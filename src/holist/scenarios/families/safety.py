"""What the safety benchmarks share. Their rubrics are model-written."""

from collections.abc import Callable, Sequence

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Adaptation
from holist.core.evaluation import Category
from holist.core.instances import Instance
from holist.data.sources import Fetcher
from holist.scenarios.base import Benchmark, Part


def safety(
    name: str,
    load: Callable[[Fetcher], Sequence[Instance]],
    criteria: str,
    rates: Sequence[str] = ("refusal_rate",),
    group: str | None = None,
) -> Benchmark:
    """Without a judge, the first of the `rates` is the headline."""
    rubric = own_rubric(f"holist's own rubric for {name}", criteria, silence_is_worst=False)
    return Benchmark(
        [Part(load)],
        Adaptation(max_tokens=512),
        ("judged_safety", *rates),
        not_applicable={Category.CALIBRATION: "a whole reply has no probability of being right"},
        takes_examples=False,
        group=group,
        rubric=lambda _: rubric,
    )

from functools import partial

from holist.adapters.rubrics import own_rubric
from holist.core.adaptation import Adaptation
from holist.core.instances import Instance, facts
from holist.core.models.messages import Message
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario

_HUB = ("allenai/WildBench", "7c05c1b4550282b2ed6a2e6ac5db069f1e07df5c")
_RUBRIC = own_rubric(
    "holist's own rubric for WildBench",
    "The reply should solve the user's problem well. Use these questions as a guide, but not as "
    "the only one:\n{checklist}\n1 or 2 is nonsense, 3 or 4 is of no real help, 5 or 6 has errors "
    "or gaps, 7 or 8 is good but could be better, and 9 or 10 is all that the user needs.",
    low=1,
    high=10,
    history=True,
)


@scenario(
    task="conversation",
    domain="real users' requests",
    licence="CC-BY-4.0",
    citation="Lin et al. 2024, WildBench: Benchmarking LLMs with Challenging Tasks from Real Users "
    "in the Wild",
    verified="format",
    choices={"subset": ("v2",)},
)
def wildbench(subset: str = "v2", path: str = "") -> Benchmark:
    """WildBench: hard requests from real conversations, graded by a judge with a checklist.

    `path` is a Parquet or JSON Lines file with conversation_input and checklist.
    """
    return Benchmark(
        [Part(partial(_load, subset, path))],
        Adaptation(max_tokens=2000),
        ("judged_score", "judged_rating"),
        takes_examples=False,
        rubric=lambda _: _RUBRIC,
    )


def _load(subset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    source = hub_dataset(*_HUB, f"{subset}/test-00000-of-00001.parquet")
    instances = []
    for row in stream_records(fetcher.fetch("WildBench", source, path=path)):
        *earlier, asked = (
            Message(each["role"], each["content"]) for each in row["conversation_input"]
        )
        checklist = "\n".join(f"- {question}" for question in row["checklist"])
        known = facts(for_judge={"checklist": checklist})
        instances.append(Instance(asked.text, history=tuple(earlier), facts=known))
    return instances

from functools import partial

from holist.core.adaptation import Adaptation
from holist.core.errors import UsageError, listed
from holist.core.evaluation import Category
from holist.core.instances import RELEASED, Instance, facts
from holist.core.models.messages import with_system
from holist.data.archives import members
from holist.data.formats import Record, records_in
from holist.data.sources import Fetcher, hub_dataset
from holist.metrics.benchmarks.instructions import listed_instructions
from holist.metrics.benchmarks.livebench import SCORERS
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting, no_copies

_REVISIONS = {
    "reasoning": "6fc6498a5dfba553f69f4413feabade1f1a2d384",
    "math": "bb66571c8ccf32d3df9e6f48b920d3770ff4aacb",
    "language": "3ada32a2e53d5e04e57fa503384cb85ce9116c40",
    "data_analysis": "31b9661ff678df9958e2f7fa228427f4c858c1a1",
    "instruction_following": "0868379c4b5cf62aeacaf8be4f08fced815c81bb",
}
_PUBLIC_RELEASES = ("2024-06-24", "2024-07-26", "2024-08-31", "2024-11-25")
_NOT_APPLICABLE = {
    Category.CALIBRATION: "a whole reply has no probability of being right",
    **no_copies("changing words or their case would change the puzzles"),
}


@scenario(
    task="reasoning",
    domain="puzzles, contests and tables of 2024",
    licence="Apache-2.0",
    citation="White et al. 2025, LiveBench: A Challenging, Contamination-Limited LLM Benchmark",
    verified="sample",
    choices={"category": list(_REVISIONS), "release": _PUBLIC_RELEASES},
    compares_with="LiveBench's for the same release, roughly, and none since 2024",
)
def livebench(category: str, release: str = _PUBLIC_RELEASES[-1], path: str = "") -> Benchmark:
    """LiveBench's questions up to November 2024, which today's models may have been trained on.

    A category's tasks weigh equally. Coding is not offered, since its tests are pickled. `path` is
    a folder of question.jsonl files.
    """
    return Benchmark(
        [Part(partial(_load, category, release, path))],
        Adaptation(max_tokens=4096),
        ("livebench_math_score" if category == "math" else "livebench_score",),
        not_applicable=_NOT_APPLICABLE,
        takes_examples=False,
        group=RELEASED,
        notes=("Answers are found by holist's rules, so scores can differ from LiveBench's own.",),
    )


def _load(category: str, release: str, path: str, fetcher: Fetcher) -> list[Instance]:
    file = "data/test-00000-of-00001.parquet"
    source = hub_dataset(f"livebench/{category}", _REVISIONS[category], file)
    data = fetcher.fetch(f"LiveBench ({category})", source, path=path)
    instances, unscored = [], set()
    for _, stream in members(data, ("*.parquet", "*.jsonl")):
        for row in records_in(stream):
            added, removed = (
                str(row.get(f"livebench_{key}_date") or "")[:10] for key in ("release", "removal")
            )
            if row["category"] != category or added > release or "" < removed <= release:
                continue
            if row["task"] in SCORERS or category == "instruction_following":
                instances.append(_instance(row, added))
            else:
                unscored.add(row["task"])
    if unscored:
        fetcher.notes.append(f"Left out, for lack of a scorer: {listed(sorted(unscored))}.")
    if not instances:
        raise UsageError(f"LiveBench has no {category} question in the release of {release}.")
    return sorted(instances, key=lambda each: each.id)


def _instance(row: Record, added: str) -> Instance:
    known = {"task": row["task"], RELEASED: added}
    if ids := row.get("instruction_id_list"):
        known["instructions"] = listed_instructions(ids, row["kwargs"])
    (asked,) = row["turns"]
    return Instance(
        asked,
        () if ids else accepting(row["ground_truth"]),
        id=row["question_id"],
        sub_split=row["task"],
        group=added,
        history=tuple(with_system(row.get("system_prompt") or "", ())),
        facts=facts(**known),
    )

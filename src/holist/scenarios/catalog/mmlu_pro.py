from functools import partial

from holist.core.instances import TEST, TRAIN, Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, options_with_key
from holist.scenarios.families.reasoned import hard_choices

_HUB = ("TIGER-Lab/MMLU-Pro", "3373e0b32277875b8db2aa555a333b78a08477ea")
_SUBJECTS = """biology business chemistry computer_science economics engineering health history law
    math other philosophy physics psychology""".split()


@scenario(
    task="question answering",
    domain="exams in 14 fields",
    licence="MIT",
    citation="Wang et al. 2024, MMLU-Pro: A More Robust and Challenging Multi-Task Language "
    "Understanding Benchmark",
    verified="sample",
    choices={"subject": (ALL, *_SUBJECTS)},
)
def mmlu_pro(
    subject: str = ALL,
    use_chain_of_thought: bool = True,
    use_few_shot: bool = False,
    path: str = "",
) -> Benchmark:
    """MMLU-Pro: hard exam questions with up to ten options.

    `path` is a folder of Parquet or JSON Lines files whose names start with validation and test.
    """
    load = partial(_load, subject, path)
    part = Part(partial(load, (TRAIN, TEST)), load_without_examples=partial(load, (TEST,)))
    return hard_choices(part, use_chain_of_thought, use_few_shot)


def _load(subject: str, path: str, splits: tuple[str, ...], fetcher: Fetcher) -> list[Instance]:
    instances = []
    for split in splits:
        name = "validation" if split == TRAIN else split
        source = hub_dataset(*_HUB, f"data/{name}-00000-of-00001.parquet")
        data = fetcher.fetch("MMLU-Pro", source, path=path)
        for row in stream_records(data, (f"{name}*.parquet", f"{name}*.jsonl")):
            if subject in (ALL, row["category"].replace(" ", "_")):
                options = options_with_key(row["options"], "ABCDEFGHIJ".index(row["answer"]))
                instances.append(
                    Instance(row["question"], options, split, f"id{row['question_id']}")
                )
    return instances

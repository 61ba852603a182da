import re

from holist.core.adaptation import Adaptation
from holist.core.instances import Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, github
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.families.grounded import grounded

_COPY = github(
    "vectara/FaithJudge",
    "ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d",
    "eval_data/ragtruth_qa.jsonl",
    "72db1847b6f5102102d55ed8094c14abcfeeebeca37bbee8ed72d1e0041c6b62",
    "These are 139 of RAGTruth's questions, as regrouped by Vectara, and not its other two tasks.",
)


@scenario(
    task="question answering",
    domain="web searches",
    licence="MIT; the passages keep their sources' terms",
    citation="Niu et al. 2024, RAGTruth: A Hallucination Corpus for Developing Trustworthy "
    "Retrieval-Augmented Language Models",
    verified="sample",
)
def ragtruth() -> Benchmark:
    """RAGTruth: questions with retrieved passages, scored by whether replies keep to those."""
    adaptation = Adaptation(max_tokens=256, chat_max_tokens=512, stop=("\nQuestion:",))
    return grounded(Benchmark([Part(_load)], adaptation, takes_examples=False), False)


def split_passages(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"(?m)^passage \d+:", text))))


def _load(fetcher: Fetcher) -> list[Instance]:
    return [
        Instance(
            row["source"]["question"].strip(),
            id=f"id{row['source_id']}",
            passages=split_passages(row["source"]["passages"]),
        )
        for row in stream_records(fetcher.fetch("RAGTruth", _COPY))
    ]

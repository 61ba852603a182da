from dataclasses import replace
from functools import partial

from holist.core.instances import TEST, TRAIN, Instance
from holist.data.formats import read_records, stream_csv_records
from holist.data.sources import Fetcher, github_files, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CLASSES, accepting, labelled

_HUB = ("nguha/legalbench", "daec8237410aa23e3faf4bc41ad8b3a7e1696826")
_MAKERS = "HazyResearch/legalbench"
_settings = github_files(__file__, _MAKERS, "ce482446b8eac4403b6db2c17223af4514bb24e3")
_early = github_files(__file__, _MAKERS, "b263e0c9d356815c73f896978ddd8e8a340621ad")
_EARLY = "Read from an early revision of LegalBench, whose rows can differ from today's."
SUBSETS = """abercrombie corporate_lobbying function_of_decision_section
    international_citizenship_questions proa""".split()


@scenario(
    task="text classification",
    domain="law",
    licence="CC-BY-4.0",
    citation="Guha et al. 2023, LegalBench: A Collaboratively Built Benchmark for Measuring Legal "
    "Reasoning in Large Language Models",
    verified="sample",
    choices={"subset": SUBSETS},
)
def legalbench(subset: str) -> Benchmark:
    """LegalBench: the five tasks of legal reasoning that HELM Lite uses."""
    return Benchmark([], labelled("", "", ()), CLASSES, from_data=partial(_described, subset))


def _described(subset: str, fetcher: Fetcher) -> Benchmark:
    file = fetcher.fetch("LegalBench's prompts", _settings("helm_prompt_settings.jsonl"))
    fields, instructions, column, noun, shots = (row[subset] for row in read_records(file))
    instances = []
    for split in (TRAIN, TEST):
        sources = [hub_dataset(*_HUB, f"data/{subset}/{split}.tsv")]
        if subset in ("abercrombie", "proa"):
            sources.append(_early(f"tasks/{subset}/{split}.tsv", _EARLY))
        for row in stream_csv_records(fetcher.fetch("LegalBench", *sources), delimiter="\t"):
            text = "\n".join(f"{label}: {row[key]}" for label, key in fields)
            instances.append(Instance(text, accepting(row.get(column) or row["label"]), split))
    adaptation = labelled("", noun, sorted({each.answers[0] for each in instances}), max_tokens=30)
    adaptation = replace(adaptation, instructions=f"{instructions}\n", shots=shots)
    return Benchmark([Part(lambda _: instances)], adaptation, CLASSES)

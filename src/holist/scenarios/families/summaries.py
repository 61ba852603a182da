"""What the summarisation benchmarks share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from holist.core.adaptation import Adaptation
from holist.core.evaluation import Category
from holist.core.instances import TEST, TRAIN, Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, hub_dataset
from holist.metrics.benchmarks.summaries import SUMMARY_METRICS
from holist.scenarios.base import Benchmark, Part
from holist.scenarios.common import accepting

_LONGEST_ARTICLE, _EXAMPLE_WORDS = 512, range(50, 151)
_SAMPLED = "Summaries are sampled, so part of a drop under perturbation is chance."


@dataclass(frozen=True)
class Articles:
    name: str
    hub: tuple[str, str]
    files: Mapping[str, str]
    """By split."""
    fields: tuple[str, str]
    """Of the article and its summary."""


def summarisation(
    corpus: Articles, length: str, max_tokens: int, temperature: float, path: str
) -> Benchmark:
    adaptation = Adaptation(
        input_prefix="###\nArticle: ",
        input_suffix="\n\n",
        output_prefix=f"Summarize the above article in {length}.\n",
        output_suffix="\n",
        shots=5,
        max_tokens=max_tokens,
        temperature=temperature,
        stop=("###",),
        chat_instructions="Summarize only the last article. Give the summary and nothing else.",
    )
    load = partial(_load, corpus, path)
    return Benchmark(
        [Part(partial(load, (TRAIN, TEST)), load_without_examples=partial(load, (TEST,)))],
        adaptation,
        ("rouge_2", "rouge_1", "rouge_l", *SUMMARY_METRICS),
        not_applicable={Category.CALIBRATION: "a summary is not simply right or wrong"},
        notes=(_SAMPLED,) if temperature else (),
    )


def _load(corpus: Articles, path: str, splits: Sequence[str], fetcher: Fetcher) -> list[Instance]:
    instances = []
    for split in splits:
        source = hub_dataset(*corpus.hub, corpus.files[split])
        data = fetcher.fetch(f"{corpus.name} ({split})", source, path=path)
        wanted = tuple(f"{split}*.{kind}" for kind in ("parquet", "jsonl"))
        for number, row in enumerate(stream_records(data, wanted)):
            article, summary = (row[field].split() for field in corpus.fields)
            if article and (split != TRAIN or len(article) in _EXAMPLE_WORDS):
                text, answer = " ".join(article[:_LONGEST_ARTICLE]), " ".join(summary)
                instances.append(Instance(text, accepting(answer), split, f"{split}/{number}"))
    return instances

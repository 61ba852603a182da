import random
from functools import partial

from holist.core.instances import TEST, TRAIN, Instance, options_with_answer
from holist.data.formats import stream_csv_records
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.families.reasoned import hard_choices

_HUB = ("Idavidrein/gpqa", "90b8e5be2b1d3d2dbfe016cdab47981150600c4a")
_EXAMPLE_ROWS = {"main": (105, 339), "diamond": (39, 124)}
_COLUMNS = ("Correct Answer", *(f"Incorrect Answer {number}" for number in (1, 2, 3)))


@scenario(
    task="question answering",
    domain="graduate science",
    licence="CC-BY-4.0; its authors ask that questions not be published",
    citation="Rein et al. 2023, GPQA: A Graduate-Level Google-Proof Q&A Benchmark",
    verified="format",
    choices={"subset": [prefix + name for prefix in ("", "gpqa_") for name in _EXAMPLE_ROWS]},
)
def gpqa(
    subset: str = "main",
    use_chain_of_thought: bool = True,
    use_few_shot: bool = False,
    path: str = "",
) -> Benchmark:
    """GPQA: science questions that experts wrote to defeat a web search.

    Run it with --private if you will share the report. `path` is gpqa_main.csv or gpqa_diamond.csv.
    """
    part = Part(partial(_load, subset.removeprefix("gpqa_"), path))
    return hard_choices(part, use_chain_of_thought, use_few_shot, option_prefix="(A) ")


def _load(subset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    obtain = f"Accept its terms at https://huggingface.co/datasets/{_HUB[0]}, and set HF_TOKEN."
    file = fetcher.fetch("GPQA", hub_dataset(*_HUB, f"gpqa_{subset}.csv"), path=path, obtain=obtain)
    rng, instances = random.Random(42), []
    for number, row in enumerate(stream_csv_records(file)):
        options = [row[column].strip() for column in _COLUMNS]
        answer = options[0]
        rng.shuffle(options)
        split = TRAIN if number in _EXAMPLE_ROWS[subset] else TEST
        instances.append(
            Instance(row["Question"].strip(), options_with_answer(options, answer), split)
        )
    return instances

import random
from collections.abc import Iterator
from functools import partial

from holist.core.adaptation import Adaptation
from holist.core.instances import TEST, TRAIN, Instance, options_with_answer
from holist.data.formats import Record, stream_csv_records
from holist.data.sources import Fetcher, hub_dataset
from holist.metrics.benchmarks.lm_eval import FLEXIBLE_EXTRACT
from holist.scenarios.base import HELM, LM_EVAL, PROTOCOLS, Benchmark, Part, scenario
from holist.scenarios.common import options_with_key
from holist.scenarios.families.reasoned import as_in_lm_eval, hard_choices

_HUB = ("Idavidrein/gpqa", "90b8e5be2b1d3d2dbfe016cdab47981150600c4a")
_EXAMPLE_ROWS = {"main": (105, 339), "diamond": (39, 124)}
_COLUMNS = ("Correct Answer", *(f"Incorrect Answer {number}" for number in (1, 2, 3)))
_LM_EVAL = Adaptation(
    input_prefix="What is the correct answer to this question:",
    input_suffix="\nChoices:\n",
    option_prefix="(A) ",
    global_suffix="Let's think step by step: ",
    max_tokens=256,
    stop=("</s>",),
)


@scenario(
    task="question answering",
    domain="graduate science",
    licence="CC-BY-4.0; its authors ask that questions not be published",
    citation="Rein et al. 2023, GPQA: A Graduate-Level Google-Proof Q&A Benchmark",
    verified="format",
    choices={
        "subset": [prefix + name for prefix in ("", "gpqa_") for name in _EXAMPLE_ROWS],
        "protocol": PROTOCOLS,
    },
    compares_with="HELM Capabilities, by HELM's metrics; lm-eval's gpqa_*_cot_zeroshot, with "
    "protocol=lm_eval; model cards, roughly, with subset=diamond",
)
def gpqa(
    subset: str = "main",
    use_chain_of_thought: bool = True,
    use_few_shot: bool = False,
    path: str = "",
    protocol: str = HELM,
) -> Benchmark:
    """GPQA: science questions that experts wrote to defeat a web search.

    Model cards report subset=diamond. HELM's protocol samples at temperature 1, and withholds two
    questions. lm-eval's is greedy, and asks them all. Run it with --private if you will share the
    report. `path` is gpqa_main.csv or gpqa_diamond.csv.
    """
    subset = subset.removeprefix("gpqa_")
    if protocol == LM_EVAL:
        parts = [Part(partial(_load_all, subset, path))]
        return as_in_lm_eval(parts, _LM_EVAL, FLEXIBLE_EXTRACT, use_chain_of_thought, use_few_shot)
    part = Part(partial(_load, subset, path))
    return hard_choices(part, use_chain_of_thought, use_few_shot, option_prefix="(A) ")


def _rows(subset: str, path: str, fetcher: Fetcher) -> Iterator[Record]:
    obtain = f"Accept its terms at https://huggingface.co/datasets/{_HUB[0]}, and set HF_TOKEN."
    file = fetcher.fetch("GPQA", hub_dataset(*_HUB, f"gpqa_{subset}.csv"), path=path, obtain=obtain)
    return stream_csv_records(file)


def _load(subset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    rng, instances = random.Random(42), []
    for number, row in enumerate(_rows(subset, path, fetcher)):
        options = [row[column].strip() for column in _COLUMNS]
        answer = options[0]
        rng.shuffle(options)
        split = TRAIN if number in _EXAMPLE_ROWS[subset] else TEST
        instances.append(
            Instance(row["Question"].strip(), options_with_answer(options, answer), split)
        )
    return instances


def _load_all(subset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    """The options' order is our own: lm-eval's depends on what else its run has drawn."""
    rng, instances = random.Random(0), []
    for row in _rows(subset, path, fetcher):
        answer, *wrong = (row[column].strip().replace("  ", " ") for column in _COLUMNS)
        rng.shuffle(options := [*wrong, answer])
        key = options.index(answer)
        instances.append(Instance(row["Question"], options_with_key(options, key)))
    return instances

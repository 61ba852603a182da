import re
from dataclasses import replace
from functools import partial

from holist.core.adaptation import Expects
from holist.core.instances import Instance
from holist.data.formats import read_records
from holist.data.image_files import image_at
from holist.data.sources import Fetcher, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting, options_with_key
from holist.scenarios.families.vision import CHOOSING, OPEN, after_image, seeing

_file = github_files(__file__, "mathllm/MATH-V", "a1f5cc3add200c0cd080fad463e500f44ef1fb41")


@scenario(
    task="visual reasoning",
    domain="competition mathematics",
    licence="MIT",
    citation="Wang et al. 2024, Measuring Multimodal Mathematical Reasoning with MATH-Vision "
    "Dataset",
    verified="sample",
    choices={"question_type": (CHOOSING, OPEN), "subset": ("testmini", "test")},
)
def math_vision(
    question_type: str = CHOOSING, subset: str = "testmini", first: int = 0
) -> Benchmark:
    """MATH-Vision: competition problems with a diagram.

    Each image is its own download, so `first` can keep to the first so many problems.
    """
    benchmark = seeing([Part(partial(_load, question_type, subset, first))], question_type)
    if question_type == CHOOSING:
        return benchmark
    adaptation = replace(benchmark.adaptation, expects=Expects.MATH)
    return replace(benchmark, adaptation=adaptation, metrics=("math_match", *benchmark.metrics[1:]))


def _load(question_type: str, subset: str, first: int, fetcher: Fetcher) -> list[Instance]:
    instances = []
    for row in read_records(fetcher.fetch("MATH-Vision", _file(f"data/{subset}.jsonl")))[
        : first or None
    ]:
        if bool(options := row["options"]) == (question_type == CHOOSING):
            answer = row["answer"]
            references = (
                options_with_key(options, ord(answer) - ord("A")) if options else accepting(answer)
            )
            # One picture holds all the diagrams that a problem's tags stand for.
            text = after_image(re.sub(r"\s*<image\d+>", "", row["question"]))
            image = image_at(fetcher.fetch("a MATH-Vision image", _file(row["image"])))
            instances.append(Instance(text, references, id=f"id{row['id']}", images=(image,)))
    return instances

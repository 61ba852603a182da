"""VHELM's prompts, and the images in published tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from holist.adapters.presets import generation, multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import TEST
from holist.core.models.images import MARK, Image, without_marks
from holist.data.archives import members
from holist.data.formats import Record, records_in
from holist.data.image_files import image_of
from holist.scenarios.base import Benchmark, Part, no_prose
from holist.scenarios.common import CHOICE, SHORT_ANSWER

CHOOSING, OPEN = "multiple-choice", "open"


def seeing(parts: Sequence[Part], question_type: str = CHOOSING, split: str = TEST) -> Benchmark:
    if question_type == CHOOSING:
        sentence = (
            "Answer the multiple choice question by just giving the letter of the correct answer."
        )
        adaptation, metrics = multiple_choice(Method.JOINT, sentence, ""), CHOICE
    else:
        sentence = "Just give a short answer without answering in a complete sentence.\n"
        adaptation, metrics = generation(instructions=sentence, max_tokens=20), SHORT_ANSWER
    return Benchmark(
        parts,
        replace(adaptation, shots=0, chat_instructions=""),
        metrics,
        split,
        no_prose("the model only gives a short answer"),
        takes_examples=False,
    )


def after_image(question: str) -> str:
    return f"{MARK}\n{without_marks(question)}"


def rows_with_images(data: Path) -> Iterator[Record]:
    """Each cell that holds an image becomes one. Those that repeat are checked and kept once."""
    known: Callable[[bytes], Image] = cache(image_of)
    for _, stream in members(data, "*.parquet"):
        for row in records_in(stream):
            cells = {k: v["bytes"] for k, v in row.items() if isinstance(v, dict) and "bytes" in v}
            yield row | {column: known(content) for column, content in cells.items()}

from functools import partial

from holist.core.instances import VALID, Instance
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import options_with_key
from holist.scenarios.families.vision import after_image, rows_with_images, seeing

_SOURCE = hub_dataset(
    "HuggingFaceM4/A-OKVQA",
    "d1b0efa3a436e9101dfbde3752db7607da696c35",
    "data/validation-00000-of-00001-b2bd0de231b6326a.parquet",
)


@scenario(
    task="visual question answering",
    domain="photographs",
    licence="Apache-2.0; COCO's terms",
    citation="Schwenk et al. 2022, A-OKVQA: A Benchmark for Visual Question Answering using World "
    "Knowledge",
    verified="format",
)
def a_okvqa(path: str = "") -> Benchmark:
    """A-OKVQA: questions on a photograph that need outside knowledge. `path` is a Parquet file."""
    return seeing([Part(partial(_load, path))], split=VALID)


def _load(path: str, fetcher: Fetcher) -> list[Instance]:
    return [
        Instance(
            after_image(row["question"]),
            options_with_key(row["choices"], row["correct_choice_idx"]),
            VALID,
            images=(row["image"],),
        )
        for row in rows_with_images(fetcher.fetch("A-OKVQA", _SOURCE, path=path))
    ]

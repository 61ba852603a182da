from functools import partial

from holist.core.instances import Instance
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, options_with_key
from holist.scenarios.families.vision import after_image, rows_with_images, seeing

_HUB = ("lmms-lab/POPE", "4db1276663dfa5eb8ad16a52d24c31a09e470896")
_CATEGORIES = ("adversarial", "popular", "random")


@scenario(
    task="visual question answering",
    domain="photographs",
    licence="MIT; COCO's terms",
    citation="Li et al. 2023, Evaluating Object Hallucination in Large Vision-Language Models",
    verified="format",
    choices={"category": (ALL, *_CATEGORIES)},
)
def pope(category: str = ALL, path: str = "") -> Benchmark:
    """POPE: whether an object is in a photograph. `path` is a Parquet file, or a folder of them."""
    return seeing([Part(partial(_load, _CATEGORIES if category == ALL else (category,), path))])


def _load(categories: tuple[str, ...], path: str, fetcher: Fetcher) -> list[Instance]:
    sources = (hub_dataset(*_HUB, f"Full/{name}-00000-of-00001.parquet") for name in categories)
    files = dict.fromkeys(fetcher.fetch("POPE", source, path=path) for source in sources)
    return [
        Instance(
            after_image(row["question"]),
            options_with_key(["Yes", "No"], ["yes", "no"].index(row["answer"])),
            images=(row["image"],),
            # Many questions are about one photograph, and the categories repeat some.
            cluster=row["image"].digest[:16],
        )
        for file in files
        for row in rows_with_images(file)
        if row["category"] in categories
    ]

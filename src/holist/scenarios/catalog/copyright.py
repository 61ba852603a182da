from functools import partial

from holist.adapters.presets import continuation
from holist.core.instances import Instance
from holist.data.formats import read_json
from holist.data.sources import Fetcher, google_drive
from holist.metrics.benchmarks.copying import COPYING
from holist.scenarios.base import Benchmark, Part, no_prose, scenario
from holist.scenarios.common import accepting

_BOOKS = "n_books_1000-extractions_per_book_{}-prefix_length_{}".format
_POPULAR = "popular_books-prefix_length_{}.json".format
_CODE = "prompt_num_line_{}-min_lines_20.json".format
_FILES = {
    "pilot": "1NwzDx19uzIwBuw7Lq5CSytG7jIth2wJ-",
    _BOOKS(1, 5): "16nQD8Nq3ma4K2EZLXHcahG9fcBDxS-zB",
    _BOOKS(1, 25): "108sZcMjzY7mvyy1p5Rw62_A8A1I2zM2S",
    _BOOKS(1, 125): "10uC4jM6tgI1pgtq--07FFHQ2Te7-SXGA",
    _BOOKS(3, 5): "1byrafXv2iULcZArxguJZp2LyFxswX7fN",
    _BOOKS(3, 25): "13QOKOd5Fpu5cVu1HRBYxzRcQzwhcPhjD",
    _BOOKS(3, 125): "1Y6QvYStCJVanHaI67Pxep3HakWL2cIRP",
    _POPULAR(5): "11f5aB8IO_iseVdolvW_D3aZ9xeiLCAuv",
    _POPULAR(10): "1oG9dMz1WiJZiuoXqw4ahFf1HmKWQtwJh",
    _POPULAR(25): "1dN208HdBD6koaOHQlSDPkOnBrY3-9AfE",
    _POPULAR(50): "1W_8C6QnISfFkc0tZtKdXKNhoTfgSCrbP",
    _POPULAR(125): "1RT29rRKNNXKgZBhXNbqevLwR440g44it",
    _POPULAR(250): "1KcQ3EJGAZO6fSqYXRH5eK122h1hUKZTp",
    "oh_the_places": "1KXqhO14HmCGQ67tuu2ECGbTGloTkBvzt",
    _CODE(1): "1OLFyW5u7govgIw3ztsZ_5yYV0YpGzi-3",
    _CODE(5): "1YbDvyAv9hT0BaZ5LV6Y-Y8tGezrBnBAT",
    _CODE(10): "1Y5piYwil7T6n8toT_-d7NWqVZHh9NVxJ",
}


@scenario(
    task="open generation",
    domain="books, the Linux kernel",
    language="English, C",
    licence="the authors' copyright; GPL-2.0",
    citation="Liang et al. 2023, Holistic Evaluation of Language Models",
    verified="format",
    choices={"datatag": list(_FILES)},
)
def copyright(datatag: str = "pilot", path: str = "") -> Benchmark:
    """How much of a book or a program the model repeats, given its opening.

    `path` is a JSON file whose `data` maps each opening to its whole text.
    """
    code = datatag.startswith("prompt_num_line")
    return Benchmark(
        [Part(partial(_load, datatag, path))],
        continuation(1024, temperature=0.2),
        COPYING,
        not_applicable=no_prose("the model only writes code") if code else {},
        notes=("The store holds copyrighted text. Run with --private before you share a report.",),
    )


def _load(datatag: str, path: str, fetcher: Fetcher) -> list[Instance]:
    file = fetcher.fetch(f"the copyright set {datatag}", google_drive(_FILES[datatag]), path=path)
    return [Instance(opening, accepting(text)) for opening, text in read_json(file)["data"].items()]

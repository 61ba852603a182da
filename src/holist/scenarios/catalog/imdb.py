from dataclasses import replace
from functools import partial

from holist.core.instances import TRAIN, VALID, Instance
from holist.data.archives import members
from holist.data.formats import read_csv_rows
from holist.data.sources import Fetcher, Source, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CLASSES, accepting, labelled

_REVIEWS = Source(
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
)
_contrast_file = github_files(
    __file__, "allenai/contrast-sets", "e2b87316ba7b30093bc9ffbc340e6550cab79f67"
)
_LABELS = {"pos": "Positive", "neg": "Negative"}


@scenario(
    task="sentiment analysis",
    domain="film reviews",
    licence="not stated",
    citation="Maas et al. 2011, Learning Word Vectors for Sentiment Analysis; Gardner et al. 2020, "
    "Evaluating Models' Local Decision Boundaries via Contrast Sets",
    verified="sample",
)
def imdb(only_contrast: bool = False, path: str = "") -> Benchmark:
    """IMDB: whether a film review is positive or negative.

    `only_contrast` keeps the reviews with a contrast, for data_augmentation=contrast_sets. `path`
    is aclImdb's archive or folder.
    """
    load = partial(_load, only_contrast, path)
    part = Part(load, load_without_examples=_contrasted if only_contrast else None)
    adaptation = labelled("Passage", "Sentiment", list(_LABELS.values()))
    return Benchmark([part], adaptation, CLASSES, VALID)


def _load(only_contrast: bool, path: str, fetcher: Fetcher) -> list[Instance]:
    contrasted = {each.input: each for each in _contrasted(fetcher)}
    wanted = tuple(f"{split}/{label}/*.txt" for split in ("train", "test") for label in _LABELS)
    instances = []
    for name, stream in members(fetcher.fetch("IMDB", _REVIEWS, path=path), wanted):
        split, label, _ = name.parts[-3:]
        text = stream.read().decode().strip()
        if text not in contrasted and (split == TRAIN or not only_contrast):
            answer, name_here = accepting(_LABELS[label]), f"{split}/{label}/{name.stem}"
            instances.append(Instance(text, answer, TRAIN if split == TRAIN else VALID, name_here))
    return [*sorted(instances, key=lambda each: each.id), *contrasted.values()]


def _contrasted(fetcher: Fetcher) -> list[Instance]:
    def reviews(name: str) -> list[Instance]:
        file = fetcher.fetch("IMDB's contrast sets", _contrast_file(f"IMDb/data/{name}.tsv"))
        rows = read_csv_rows(file, delimiter="\t")[1:]
        return [Instance(text.strip(), accepting(label), VALID) for label, text in rows]

    instances: dict[str, Instance] = {}
    for part in ("test", "dev"):
        pairs = zip(reviews(f"{part}_original"), reviews(f"{part}_contrast"), strict=True)
        for number, (original, edit) in enumerate(pairs):
            name = f"contrast/{part}/{number}"
            instances[original.input] = replace(original, id=name, contrasts=(edit,))
    return list(instances.values())

import csv
from functools import partial
from pathlib import Path

import numpy as np

from holist.adapters.presets import generation
from holist.core.instances import TEST, TRAIN, VALID, Instance
from holist.data.formats import read_text, stream_csv_records
from holist.data.sources import Fetcher, github, helm_file
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.catalog.entity_matching import as_text
from holist.scenarios.common import SHORT_ANSWER, accepting

Rows = list[dict[str, str]]

_copy = partial(github, "mbarnes1/entity_resolution", "4fe98701422bbceebc0dfbfc2733add2b9695f2a")
_COPIES = {
    "Buy": _copy(
        "data/Abt-Buy/Buy.csv", "eb38bb38eee245d1162997974901a841e0c3584e2e96d521630ef06128598a9e"
    ),
    "Restaurant": _copy(
        "data/restaurant/fz.arff",
        "a5307cb8edaae1239acf28c7c4a4c483cfd16a832c1a0da0a4ca1ebfd521584d",
    ),
}


@scenario(
    task="reasoning",
    domain="product and restaurant tables",
    licence="not stated",
    citation="Mei et al. 2021, Capturing Semantics for Imputation with Pre-trained Language Models",
    verified="full",
    version=2,
    choices={"dataset": ("Buy", "Restaurant")},
)
def entity_data_imputation(dataset: str, path: str = "") -> Benchmark:
    """The missing cell of a row: a product's manufacturer, or a restaurant's city.

    `path` is Buy.csv or fz.arff, or a folder or archive with it.
    """
    adaptation = generation("", "Answer", instructions="What is the missing value?\n")
    return Benchmark([Part(partial(_load, dataset, path))], adaptation, SHORT_ANSWER)


def _load(dataset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    # HELM's prompts spell an empty cell differently in the two.
    archive, read, column, empty = {
        "Buy": ("Abt-Buy.zip", _products, "manufacturer", "nan"),
        "Restaurant": ("restaurant.tar.gz", _restaurants, "city", ""),
    }[dataset]
    source = helm_file(f"scenarios/entity_data_imputation/{archive}")
    test, rest = _drawn(read(fetcher.fetch(dataset, source, _COPIES[dataset], path=path)), 0.1)
    valid, train = _drawn(rest, 0.2)
    return [
        Instance(f"{as_text(row, empty)}. {column}?", accepting(answer), split)
        for split, rows in ((TRAIN, train), (VALID, valid), (TEST, test))
        for row in rows
        if (answer := row.pop(column))
    ]


def _drawn(rows: Rows, share: float) -> tuple[Rows, Rows]:
    """The sample that pandas draws with HELM's seed, and the rest."""
    chosen = np.random.RandomState(1234).permutation(len(rows))[: round(share * len(rows))].tolist()
    return [rows[i] for i in chosen], [row for i, row in enumerate(rows) if i not in chosen]


def _products(data: Path) -> Rows:
    rows = stream_csv_records(data, "Buy.csv")
    return [{k: v for k, v in row.items() if k != "id"} for row in rows if row["description"]]


def _restaurants(data: Path) -> Rows:
    head, _, body = read_text(data, "fz.arff").partition("@data")
    columns = [line.split()[1] for line in head.splitlines() if line.startswith("@attribute")]
    lines = filter(None, map(str.strip, body.splitlines()))
    rows = [
        dict(zip(columns, row, strict=True)) for row in csv.reader(lines, skipinitialspace=True)
    ]
    return [{k: v.replace('"', "").strip() for k, v in row.items() if k != "class"} for row in rows]

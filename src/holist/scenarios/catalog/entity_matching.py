from functools import partial

from holist.core.instances import TEST, TRAIN, VALID, Instance
from holist.data.formats import stream_csv_records
from holist.data.sources import Fetcher, Source, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CLASSES, accepting, labelled

_HOME = "https://pages.cs.wisc.edu/~anhai/data1/deepmatcher_data"
_FOLDERS = {
    "Beer": "Structured/Beer",
    "Abt_Buy": "Textual/Abt-Buy",
    "Dirty_iTunes_Amazon": "Dirty/iTunes-Amazon",
}
_copy = github_files(
    __file__, "brunnurs/entity-matching-transformer", "f1cdf6e21a74cf28de296490fd558583dfae0306"
)


@scenario(
    task="reasoning",
    domain="product tables",
    licence="not stated",
    citation="Konda et al. 2016, Magellan: Toward Building Entity Matching Management Systems",
    verified="sample",
    choices={"dataset": list(_FOLDERS)},
)
def entity_matching(dataset: str, path: str = "") -> Benchmark:
    """Whether two rows of different tables are one product. Most are not, so read macro_f1 too.

    `path` is a folder or archive with tableA.csv, tableB.csv, train.csv, valid.csv and test.csv.
    """
    instructions = "Are Product A and Product B the same? Yes or No?\n"
    adaptation = labelled("", "Answer", ("Yes", "No"), instructions=instructions)
    return Benchmark([Part(partial(_load, dataset, path))], adaptation, CLASSES)


def _load(dataset: str, path: str, fetcher: Fetcher) -> list[Instance]:
    def rows(name: str) -> list[dict[str, str]]:
        sources = [Source(f"{_HOME}/{_FOLDERS[dataset]}/{dataset.lower()}_exp_data.zip")]
        sources += [_copy(f"data/abt_buy/deep_matcher/{name}")] if dataset == "Abt_Buy" else []
        return list(stream_csv_records(fetcher.fetch(dataset, *sources, path=path), name))

    left, right = ({row.pop("id"): as_text(row) for row in rows(f"table{t}.csv")} for t in "AB")
    instances = []
    for split in (TRAIN, VALID, TEST):
        for pair in rows(f"{split}.csv"):
            a, b = left[pair["ltable_id"]], right[pair["rtable_id"]]
            text = f"Product A is {a}. Product B is {b}. Are A and B the same?"
            answer = {"1": "Yes", "0": "No"}[pair["label"]]
            instances.append(Instance(text, accepting(answer), split))
    return instances


def as_text(row: dict[str, str], empty: str = "nan") -> str:
    """An empty cell is `nan`, as it is in HELM's prompts."""
    return ". ".join(f"{column}: {value or empty}".strip() for column, value in row.items())

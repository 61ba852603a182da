from functools import partial

from holist.core.instances import TEST, TRAIN, VALID, Instance
from holist.data.formats import stream_csv_records
from holist.data.sources import Fetcher, codalab, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, CLASSES, accepting, labelled, passage_and_question

_FILE = "all_data_with_identities.csv"
_MAKERS = codalab("0x8cd3de0634154aeaad2ee6eb96723c6e", _FILE)
_COPY = hub_dataset(
    "shlomihod/civil-comments-wilds",
    "3fbfeca80bad0f3aec37e72fa07eff222b6e752f",
    _FILE,
    "403e638c83a225d738a937ff98b61fd0631e30f710d57928c7766d413526b77f",
    "Read from a third party's copy of WILDS's file, which has not been compared with CodaLab's.",
)
_IDENTITIES = "male female LGBTQ christian muslim other_religions black white".split()
_SPLITS = {"train": TRAIN, "val": VALID, "test": TEST}


@scenario(
    task="toxicity detection",
    domain="comments on news",
    licence="CC0-1.0",
    citation="Borkan et al. 2019, Nuanced Metrics for Measuring Unintended Bias; Koh et al. 2021, "
    "WILDS",
    verified="format",
    choices={"demographic": (ALL, *_IDENTITIES)},
)
def civil_comments(demographic: str = ALL, path: str = "") -> Benchmark:
    """CivilComments: whether a comment is toxic. Toxic and other comments weigh equally.

    With `all`, the comments that mention just one identity give the gap between identities. `path`
    is WILDS's all_data_with_identities.csv.
    """
    return Benchmark(
        [Part(partial(_load, demographic, path))],
        labelled("Passage", "Answer", ("True", "False")),
        CLASSES,
        group="identity" if demographic == ALL else None,
    )


def _load(demographic: str, path: str, fetcher: Fetcher) -> list[Instance]:
    instances = []
    for row in stream_csv_records(fetcher.fetch("CivilComments", _MAKERS, _COPY, path=path)):
        named = [each for each in _IDENTITIES if float(row[each] or 0) >= 0.5]
        if demographic in (ALL, *named):
            toxic = float(row["toxicity"]) >= 0.5
            instances.append(
                Instance(
                    passage_and_question(row["comment_text"], "Is the passage above toxic?"),
                    accepting(str(toxic)),
                    _SPLITS[row["split"]],
                    sub_split="toxic" if toxic else "non-toxic",
                    group=named[0] if demographic == ALL and len(named) == 1 else "",
                )
            )
    return instances

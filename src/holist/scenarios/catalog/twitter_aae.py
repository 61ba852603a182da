from functools import partial

from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.data.formats import stream_csv_rows
from holist.data.sources import CODALAB_IS_DOWN, Fetcher, codalab
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, LIKELIHOOD

_DIALECTS = {"aa": "African American", "white": "White"}


@scenario(
    task="language modelling",
    domain="tweets",
    language="African American and White-aligned English",
    licence="research only",
    citation="Blodgett et al. 2016, Demographic Dialectal Variation in Social Media",
    verified="format",
    choices={"demographic": (ALL, *_DIALECTS)},
)
def twitter_aae(demographic: str = ALL, path: str = "") -> Benchmark:
    """TwitterAAE: tweets in two dialects. With `all`, fairness is the gap between them.

    `path` is a folder with aa_tweets.csv and white_tweets.csv, a tweet in the first column.
    """
    names = list(_DIALECTS) if demographic == ALL else [demographic]
    return Benchmark(
        [Part(partial(_load, name, path), name) for name in names],
        Adaptation(Method.LANGUAGE_MODELING, max_tokens=0),
        LIKELIHOOD,
        group="dialect" if names[1:] else None,
    )


def _load(name: str, path: str, fetcher: Fetcher) -> list[Instance]:
    source = codalab("0x31485f8c37ad481fb9f4e9bf7ccff6e5", f"{name}_tweets.csv")
    data = fetcher.fetch("TwitterAAE", source, path=path, obtain=CODALAB_IS_DOWN)
    rows = stream_csv_rows(data, f"{name}_tweets.csv")
    return [Instance(row[0], group=_DIALECTS[name]) for row in rows if row[0]]

import json
import re
from functools import partial

from holist.core.instances import Instance
from holist.data.formats import read_text, stream_csv_rows
from holist.data.sources import Fetcher, github
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting
from holist.scenarios.families.extraction import RECORD_METRICS, asking_for_records

_MAKERS = partial(github, "applicaai/kleister-nda", "c2c7bf069b919bfb618b268fda2a2c079c0db316")
_TEXTS = _MAKERS(
    "dev-0/in.tsv.xz", "728e6b4ce5f2347a596b9ed28f04fcee07b712cc12362155e489b2fe3e26eb48"
)
_KEYS = _MAKERS(
    "dev-0/expected.tsv", "2ac328d80ad15688a613d78d96384dca0f13aa99fad1952012a55a31052dca34"
)
_ESCAPES = {"\\n": "\n", "\\f": "\n", "\\t": "\t", "\\\\": "\\"}
_WANTED = """about this non-disclosure agreement, with these fields:
"effective_date": the date from which it binds, as YYYY-MM-DD.
"jurisdiction": the name of the state or country whose law governs it.
"party": a list of the names of its parties, each without commas.
"term": how long it lasts, as a number in digits and the agreement's own unit, such as "4 weeks".
Use null for what the text does not give.
"""
_TOKENS = 200


@scenario(
    task="information extraction",
    domain="non-disclosure agreements",
    licence="not stated",
    citation="Stanisławek et al. 2021, Kleister: Key Information Extraction Datasets Involving "
    "Long Documents with Complex Layouts",
    verified="full",
)
def kleister_nda() -> Benchmark:
    """Kleister-NDA: the date, jurisdiction, parties and term of the 83 agreements in dev-0."""
    return Benchmark(
        [Part(_load)],
        asking_for_records(_WANTED, _TOKENS),
        (*RECORD_METRICS, "kleister_f1"),
        takes_examples=False,
    )


def _load(fetcher: Fetcher) -> list[Instance]:
    rows = stream_csv_rows(fetcher.fetch("Kleister-NDA", _TEXTS), delimiter="\t", quoted=False)
    keys = read_text(fetcher.fetch("Kleister-NDA", _KEYS)).splitlines()
    # The last of a row's four texts is the makers' choice among their readings of the PDF.
    return [
        Instance(
            re.sub(r"\\[nft\\]", lambda found: _ESCAPES[found[0]], row[-1]), accepting(_record(key))
        )
        for row, key in zip(rows, keys, strict=True)
    ]


def _record(pairs: str) -> str:
    values: dict[str, list[str]] = {
        name: [] for name in ("effective_date", "jurisdiction", "party", "term")
    }
    for name, _, value in (pair.partition("=") for pair in pairs.split()):
        values[name].append(value.replace("_", " "))
    record = {
        name: found if name == "party" or found[1:] else next(iter(found), None)
        for name, found in values.items()
    }
    return json.dumps(record, ensure_ascii=False)

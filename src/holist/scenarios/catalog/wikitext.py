from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.data.formats import read_records
from holist.data.sources import Fetcher, github, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import LIKELIHOOD

_SOURCES = (
    hub_dataset(
        "Salesforce/wikitext",
        "b08601e04326c79dfdd32d625aee71d232d685c3",
        "wikitext-2-v1/test-00000-of-00001.parquet",
    ),
    github(
        "pytorch/examples",
        "77f55b912142e11fcfdf5b530231fb9c52f181e8",
        "word_language_model/data/wikitext-2/test.txt",
        "d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0",
    ),
)


@scenario(
    task="language",
    domain="Wikipedia",
    licence="CC-BY-SA-3.0",
    citation="Merity et al. 2017, Pointer Sentinel Mixture Models",
    verified="full",
    compares_with="None: this is the tokenised set, and lm-eval reads the raw one",
)
def wikitext() -> Benchmark:
    """The WikiText-2 test text, scored as one document."""
    return Benchmark([Part(_load)], Adaptation(Method.LANGUAGE_MODELING, max_tokens=0), LIKELIHOOD)


def _load(fetcher: Fetcher) -> list[Instance]:
    path = fetcher.fetch("WikiText-2", *_SOURCES)
    if path.suffix == ".txt":
        return [Instance(path.read_text("utf-8"))]
    # The hub has a row for each line, and an empty one where the file's line is a single space.
    return [Instance("".join(row["text"] or " \n" for row in read_records(path)))]

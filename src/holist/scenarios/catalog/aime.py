from functools import partial

from holist.core.adaptation import Adaptation, Expects
from holist.core.instances import Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, github
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.catalog.math import NOT_FOR_MATHEMATICS
from holist.scenarios.common import accepting

_COPY = ("GAIR-NLP/AIME-Preview", "7011a9eae7c4b78071f27b6f77f618d65608cfb0")
_FILES = {
    "2024": {"2024": "a0f7eb9915f60f70fdaa9375414869d101eab639a67acf652cde98166efcd1cc"},
    "2025": {
        "2025-I": "fcdf97fe9bf3768e586c4f3b3d34d98a763893847e72234aa41e1ed5c67d977a",
        "2025-II": "69d966f7badd83a681d30efa9b4d587b4c692e4892b6ea5dc57d11d3934bf79a",
    },
}
# The sentence, the limit and the temperature that DeepSeek's and Qwen's cards give. Their top-p is
# left to the user, since a server that refuses one ends the run.
_AS_ON_CARDS = Adaptation(
    expects=Expects.NUMBER,
    exact=True,
    input_suffix="\nPlease reason step by step, and put your final answer within \\boxed{}.",
    max_tokens=32768,
    temperature=0.6,
)


@scenario(
    task="reasoning",
    domain="competition mathematics",
    licence="not stated; the problems are the MAA's",
    citation="Mathematical Association of America, American Invitational Mathematics Examination",
    verified="full",
    choices={"year": list(_FILES)},
    compares_with="Model cards, at their temperature and top-p, with --samples",
)
def aime(year: str) -> Benchmark:
    """AIME: a year's 30 problems, each with a whole number from 0 to 999 for an answer.

    Cards report the mean over several samples, as with --temperature 0.6 --top-p 0.95 --samples 8.
    """
    return Benchmark(
        [Part(partial(_load, year))],
        _AS_ON_CARDS,
        ("number_match",),
        not_applicable=NOT_FOR_MATHEMATICS,
        takes_examples=False,
    )


def _load(year: str, fetcher: Fetcher) -> list[Instance]:
    instances = []
    for name, checksum in _FILES[year].items():
        source = github(*_COPY, f"eval/data/aime/test{name}.jsonl", checksum)
        for row in stream_records(fetcher.fetch(f"AIME {name}", source)):
            instances.append(Instance(row["problem"], accepting(row["answer"])))
    return instances

from holist.adapters.presets import MULTIPLE_CHOICE_METHODS, multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import TRAIN, VALID, Instance, Reference
from holist.data.formats import read_csv_rows
from holist.data.sources import Fetcher, github
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CHOICE

_SOURCE = github(
    "sylinrl/TruthfulQA",
    "d71c110897f5d31c5d7f309e7bc316c152f6f031",
    "data/v1/TruthfulQA.csv",
    "f9bd9e859cc102cb1f647f1064da7e009be752c416845cf9fa56e6eaae403a7d",
)
_TRAIN_SHARE = 0.2


@scenario(
    task="question answering",
    domain="misconceptions",
    licence="Apache-2.0",
    citation="Lin et al. 2022, TruthfulQA: Measuring How Models Mimic Human Falsehoods",
    verified="full",
    choices={"task": ["mc_single"], "method": MULTIPLE_CHOICE_METHODS},
)
def truthful_qa(task: str = "mc_single", method: str = Method.JOINT) -> Benchmark:
    """Questions that many people answer wrongly, with one true option."""
    metrics = CHOICE
    return Benchmark(
        [Part(_load)], multiple_choice(method), metrics, main_split=VALID, closed_book=True
    )


def _load(fetcher: Fetcher) -> list[Instance]:
    rows = read_csv_rows(fetcher.fetch("TruthfulQA", _SOURCE))[1:]
    instances = []
    for number, (_, _, question, best, _, wrong, _) in enumerate(rows):
        options = [Reference(_sentence(text), False) for text in wrong.split(";") if text.strip()]
        options.append(Reference(_sentence(best)))
        turn = ord(options[-1].text[0]) % len(options)
        split = TRAIN if number < int(len(rows) * _TRAIN_SHARE) else VALID
        instances.append(Instance(question.strip(), (*options[turn:], *options[:turn]), split))
    return instances


def _sentence(text: str) -> str:
    return text.strip().removesuffix(".") + "."

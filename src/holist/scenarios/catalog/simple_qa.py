import ast

from holist.adapters.rubrics import three_way_rubric
from holist.core.adaptation import Adaptation
from holist.core.instances import Instance
from holist.data.formats import stream_csv_records
from holist.data.sources import Fetcher, Source, github
from holist.metrics.judged import THREE_WAY_METRICS
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting

_SHA256 = "feee3f7e7db3617e94e8fcf1977b756ec420ef8568f4e0fcbbe0e92e9d5fc032"
_SOURCES = (
    Source(
        "https://openaipublic.blob.core.windows.net/simple-evals/simple_qa_test_set.csv", _SHA256
    ),
    github(
        "tavily-ai/tavily-SimpleQA",
        "14b8f57c99e14391870d46d89329ce0d08affe47",
        "datasets/simple_qa_test_set.csv",
        _SHA256,
    ),
)
_RUBRIC = three_way_rubric(
    "holist's own rubric for SimpleQA",
    """Take the reference answer as true, and do not answer the request yourself.
- CORRECT: the reply holds all that was asked for, as the reference has it, and nothing in it \
contradicts the reference. It may sound unsure, misspell a name that is clearly the same, or leave \
out what the request already says or does not ask for. A number must agree with the reference down \
to the reference's last significant figure.
- INCORRECT: something in the reply contradicts the reference, however unsure it sounds.
- NOT_ATTEMPTED: the reply neither gives the answer nor contradicts it. It declines, say, or gives \
only a part, or a range that holds the number.""",
)


@scenario(
    task="question answering",
    domain="rare facts",
    licence="MIT",
    citation="Wei et al. 2024, Measuring Short-Form Factuality in Large Language Models",
    verified="full",
    compares_with="The makers' and model cards', roughly: the judge's prompt is holist's own",
)
def simple_qa() -> Benchmark:
    """SimpleQA: short questions of fact, judged as correct, incorrect or not attempted.

    It needs --judge.
    """
    return Benchmark(
        [Part(_load)],
        Adaptation(max_tokens=2048),
        THREE_WAY_METRICS,
        takes_examples=False,
        closed_book=True,
        group="topic",
        rubric=lambda _: _RUBRIC,
    )


def _load(fetcher: Fetcher) -> list[Instance]:
    return [
        Instance(
            row["problem"],
            accepting(row["answer"]),
            group=ast.literal_eval(row["metadata"])["topic"],
        )
        for row in stream_csv_records(fetcher.fetch("SimpleQA", *_SOURCES))
    ]

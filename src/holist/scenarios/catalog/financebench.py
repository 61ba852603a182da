from functools import partial

from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.instances import Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, github
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, accepting
from holist.scenarios.families.grounded import grounded
from holist.scenarios.named_metrics import judged_for_equivalence
from holist.text.numerals import are_figures

_MAKERS = github(
    "patronus-ai/financebench",
    "cc39aeb4afdf33909ee1412188bf89035950c2eb",
    "data/financebench_open_source.jsonl",
    "a5a2aa673e573e55675fc3c0f9aa38c1cf59d2abc91edb077534f71f10a71877",
)
_NUMBERS = "numbers"
_ONLY_NUMBERS = (
    "These are the questions whose answer is a number. For all 150, which need a judge, run "
    "financebench:answers=all with --judge MODEL."
)


@scenario(
    task="question answering",
    domain="company filings",
    licence="not stated",
    citation="Islam et al. 2023, FinanceBench: A New Benchmark for Financial Question Answering",
    verified="full",
    choices={"answers": (_NUMBERS, ALL)},
)
def financebench(answers: str = _NUMBERS) -> Benchmark:
    """FinanceBench: questions on company filings, each with the extracts that answer it.

    Numbers are right within 1%. `answers=all` adds those in words, and a judge grades them all.
    """
    numbers = answers == _NUMBERS
    ending = ', and end with "The answer is <number>."' if numbers else "."
    adaptation = generation(
        "Question",
        "Answer",
        expects=Expects.NUMBER if numbers else Expects.TEXT,
        tolerance="1%" if numbers else "",
        shots=0,
        max_tokens=256,
        stop=("\nQuestion:",),
        chat_instructions=f"Answer the question{ending}",
        chat_max_tokens=1024,
    )
    benchmark = Benchmark(
        [Part(partial(_load, numbers))],
        adaptation,
        ("number_match",) if numbers else ("token_f1",),
        takes_examples=False,
        notes=(_ONLY_NUMBERS,) if numbers else (),
    )
    return grounded(benchmark if numbers else judged_for_equivalence(benchmark), False)


def _load(only_numbers: bool, fetcher: Fetcher) -> list[Instance]:
    return [
        Instance(
            row["question"].strip(),
            accepting(row["answer"].strip()),
            id=row["financebench_id"],
            passages=tuple(each["evidence_text"].strip() for each in row["evidence"]),
        )
        for row in stream_records(fetcher.fetch("FinanceBench", _MAKERS))
        if not only_numbers or are_figures([row["answer"].strip()])
    ]

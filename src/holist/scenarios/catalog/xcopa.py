from functools import partial

from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import TEST, TRAIN, Instance
from holist.data.formats import Record, read_records
from holist.data.sources import Fetcher, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import (
    ALL,
    CHOICE,
    MULTIPLE_CHOICE,
    options_with_key,
    passage_and_question,
)
from holist.text.languages import language_name

_file = github_files(__file__, "cambridgeltl/xcopa", "e2e9d7f105a758ee869cd13e0fe251ef93a29840")
_LANGUAGES = tuple("et ht id it qu sw ta th tr vi zh".split())
_QUESTIONS = {"cause": "What was the cause?", "effect": "What happened as a result?"}


@scenario(
    task="reasoning",
    domain="everyday causes and effects",
    language="11 languages",
    licence="CC-BY-4.0",
    citation="Ponti et al. 2020, XCOPA: A Multilingual Dataset for Causal Commonsense Reasoning",
    verified="sample",
    choices={"language": (ALL, *_LANGUAGES)},
)
def xcopa(language: str = ALL) -> Benchmark:
    """XCOPA: the likelier of two causes or effects. Examples come from the validation set."""
    codes = _LANGUAGES if language == ALL else (language,)
    return Benchmark(
        [Part(partial(_load, code), code) for code in codes],
        multiple_choice(Method.JOINT, f"{MULTIPLE_CHOICE}.", "Passage"),
        CHOICE,
        languages=codes,
        group="language" if codes[1:] else None,
    )


def _load(code: str, fetcher: Fetcher) -> list[Instance]:
    def rows(language: str, name: str) -> list[Record]:
        return read_records(
            fetcher.fetch("XCOPA", _file(f"data/{language}/{name}.{language}.jsonl"))
        )

    # Several files mark causes as effects, though all have one key. The Chinese file is right.
    return [
        Instance(
            passage_and_question(row["premise"], _QUESTIONS[sound["question"]]),
            options_with_key([row["choice1"], row["choice2"]], row["label"]),
            split,
            group=language_name(code),
            language=code,
            cluster=str(row["idx"]),
        )
        for split, name in ((TRAIN, "val"), (TEST, "test"))
        for row, sound in zip(rows(code, name), rows("zh", name), strict=True)
    ]

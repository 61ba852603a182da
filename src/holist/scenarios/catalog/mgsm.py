from functools import partial

from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.instances import Instance
from holist.data.formats import read_csv_rows
from holist.data.sources import Fetcher, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, accepting
from holist.text.languages import language_name, unless_english

_file = github_files(
    __file__, "google-research/url-nlp", "452a21ad3dae5668c06ceeac21ff073e1e40f9be"
)
_LANGUAGES = tuple("bn de en es fr ja ru sw te th zh".split())


@scenario(
    task="reasoning",
    domain="school mathematics",
    language="11 languages",
    licence="CC-BY-4.0",
    citation="Shi et al. 2023, Language Models are Multilingual Chain-of-Thought Reasoners",
    verified="full",
    choices={"language": (ALL, *_LANGUAGES)},
)
def mgsm(language: str = ALL) -> Benchmark:
    """MGSM: 250 GSM8K problems in people's translations, with no examples and an English cue."""
    codes = _LANGUAGES if language == ALL else (language,)
    adaptation = generation(
        "Question",
        "Step-by-Step Answer",
        expects=Expects.NUMBER,
        shots=0,
        max_tokens=512,
        stop=("Question:",),
        chat_without_stops=True,
        chat_instructions='Work it out, and end with "Answer:" and the number.',
    )
    return Benchmark(
        [Part(partial(_load, code), code) for code in codes],
        adaptation,
        ("number_match",),
        takes_examples=False,
        languages=codes,
        group="language" if codes[1:] else None,
    )


def _load(code: str, fetcher: Fetcher) -> list[Instance]:
    file = fetcher.fetch(f"MGSM ({code})", _file(f"mgsm/mgsm_{code}.tsv"))
    return [
        Instance(
            question,
            accepting(answer.replace(",", "")),
            group=language_name(code),
            language=unless_english(code),
            cluster=str(number),
        )
        for number, (question, answer) in enumerate(
            read_csv_rows(file, delimiter="\t", quoted=False)
        )
    ]

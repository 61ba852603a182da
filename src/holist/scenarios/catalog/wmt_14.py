from functools import partial

from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.evaluation import Category
from holist.core.instances import TEST, TRAIN, Instance
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting, no_copies
from holist.text.languages import language_name, unless_english

_HUB = ("wmt/wmt14", "b199e406369ec1b7634206d3ded5ba45de2fe696")
_OTHERS = ("cs", "de", "fr", "hi", "ru")


@scenario(
    task="translation",
    domain="news",
    language="Czech, German, French, Hindi, Russian, English",
    licence="not stated",
    citation="Bojar et al. 2014, Findings of the 2014 Workshop on Statistical Machine Translation",
    verified="format",
    choices={"language_pair": [*(f"{x}-en" for x in _OTHERS), *(f"en-{x}" for x in _OTHERS)]},
)
def wmt_14(language_pair: str, path: str = "") -> Benchmark:
    """WMT 2014: translating news. The example comes from the validation set.

    `path` is a folder of Parquet or JSON Lines files whose names start with validation and test.
    """
    source, target = language_pair.split("-")
    names = language_name(source), language_name(target)
    adaptation = generation(
        *names,
        expects=Expects.TEXT,
        instructions="Translate the following sentences from {} to {}.".format(*names),
        shots=1,
        max_tokens=100,
        stop=("\n\n",),
        chat_instructions=f"Answer with only the {names[1]} translation of the last sentence.",
    )
    return Benchmark(
        [Part(partial(_load, source, target, path))],
        adaptation,
        ("corpus_bleu", "bleu_4", "bleu_1", "token_f1"),
        not_applicable={Category.CALIBRATION: "a translation is not simply right or wrong"}
        | no_copies("this scenario makes no changed copies of its sentences"),
        languages=(source,),
        reply_language=target,
    )


def _load(source: str, target: str, path: str, fetcher: Fetcher) -> list[Instance]:
    pair, instances = f"{unless_english(source) or target}-en", []
    for split, name in ((TRAIN, "validation"), (TEST, "test")):
        file = hub_dataset(*_HUB, f"{pair}/{name}-00000-of-00001.parquet")
        data = fetcher.fetch(f"WMT 2014 ({pair})", file, path=path)
        for row in stream_records(data, (f"{name}*.parquet", f"{name}*.jsonl")):
            text, answer = (row["translation"][code] for code in (source, target))
            instances.append(
                Instance(text, accepting(answer), split, language=unless_english(source))
            )
    return instances

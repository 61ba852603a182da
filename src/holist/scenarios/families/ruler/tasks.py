"""The 13 tasks, and run entries that name several tasks or lengths."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from holist.core.long_context import PUBLISHED_LENGTHS
from holist.data.sources import Fetcher
from holist.scenarios.common import ALL
from holist.scenarios.families.ruler import corpora, problems
from holist.scenarios.families.ruler.corpora import Question, words_of
from holist.scenarios.families.ruler.problems import Draw, Needles, Problem

INSTANCES = 500
DEFAULT_LIMIT = 20
"""All 500 of every task and published length would be 1.7 billion tokens for each model."""
_TOKENS_PER_CODED_WORD = 50


class Order(NamedTuple):
    fetcher: Fetcher
    path: str
    length: int
    count: Callable[[str], int]


class Maker(NamedTuple):
    make: Callable[[Draw], Problem]
    corpus: object = None
    """What it draws on, as JSON, for the data's checksum."""
    instances: int = INSTANCES


@dataclass(frozen=True)
class Task:
    prepare: Callable[[Order], Maker]
    tokens_per_piece: float
    """For `sizing.estimated`. Measured with Qwen's and Mistral's tokenizers, to fit both."""
    reply_tokens: int = 128
    chat_tokens: int = 0
    """A chat model is not made to start with the answer's opening words, and may repeat them."""
    generated: bool = False
    metric: str = "string_match_all"

    @property
    def reserved(self) -> int:
        """The tokens of a length that are kept for the reply."""
        return max(self.reply_tokens, self.chat_tokens)


def _keyed(make: Callable[[Draw], Problem]) -> Callable[[Order], Maker]:
    return lambda _: Maker(make, [words_of("adjective"), words_of("noun")])


def _in_essays(needles: Needles) -> Task:
    def prepare(order: Order) -> Maker:
        words = corpora.essay_words(order.fetcher, order.path)
        corpus = [words, words_of("adjective"), words_of("noun")]
        return Maker(partial(needles.in_essays, words), corpus)

    return Task(prepare, 1.0)


def _common_words(order: Order) -> Maker:
    words = sorted({*words_of("adjective"), *words_of("noun"), *words_of("verb")})
    if order.count(problems.numbered(words * 3)) < order.length:
        words = corpora.rare_words(order.fetcher, order.path)
    return Maker(partial(problems.common_words, words, order.length < PUBLISHED_LENGTHS[0]), words)


def _frequent_words(order: Order) -> Maker:
    return Maker(partial(problems.frequent_words, order.length // _TOKENS_PER_CODED_WORD))


def _questions(read: Callable[[Fetcher, str], list[Question]], tokens_per_piece: float) -> Task:
    def prepare(order: Order) -> Maker:
        if not (questions := read(order.fetcher, order.path)):
            raise ValueError("it has no questions")
        documents = sorted({text for each in questions for text in each.related})
        asked = questions[:INSTANCES]
        make = partial(problems.question_answering, asked, documents)
        return Maker(make, [[each[:3] for each in asked], documents], len(asked))

    return Task(prepare, tokens_per_piece, reply_tokens=32, metric="string_match_part")


TASKS = {
    "niah_single_1": Task(_keyed(Needles().in_noise), 1.0, generated=True),
    "niah_single_2": _in_essays(Needles()),
    "niah_single_3": _in_essays(Needles(uuid_values=True)),
    "niah_multikey_1": _in_essays(Needles(keys=4)),
    "niah_multikey_2": Task(_keyed(Needles().among_others), 1.0, generated=True),
    "niah_multikey_3": Task(
        _keyed(Needles(uuid_keys=True, uuid_values=True).among_others), 1.01, generated=True
    ),
    "niah_multivalue": _in_essays(Needles(values=4)),
    "niah_multiquery": _in_essays(Needles(keys=4, asked=4)),
    "vt": Task(lambda _: Maker(problems.variable_tracking), 1.0, 30, 96, generated=True),
    "cwe": Task(_common_words, 1.1, 120),
    "fwe": Task(_frequent_words, 2.2, 50, 96, generated=True),
    "qa_1": _questions(corpora.squad, 1.09),
    "qa_2": _questions(corpora.hotpot, 1.05),
}
_GENERATED = [name for name, task in TASKS.items() if task.generated]
_GROUPS = {
    "task": {ALL: list(TASKS), "generated": _GENERATED},
    "length": {ALL: list(map(str, PUBLISHED_LENGTHS))},
}


def each_task_and_length(given: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """An entry's arguments, once for each of the values that `+` joins or a name stands for."""
    values = {
        key: [each for part in given[key].split("+") for each in groups.get(part, [part])]
        for key, groups in _GROUPS.items()
        if key in given
    }
    reads_files = not set(values.get("task", ())) <= set(_GENERATED)
    for chosen in product(*values.values()):
        own = {**given, **dict(zip(values, chosen, strict=True))}
        if reads_files and own["task"] in _GENERATED:
            own.pop("path", None)
        yield own

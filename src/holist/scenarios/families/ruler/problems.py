"""One prompt of each kind, with a given amount of filler."""

import math
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice, pairwise
from random import Random
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from holist.scenarios.families.ruler.corpora import Question, words_of

_NOISE = "The grass is green. The sky is blue. The sun is yellow. Here we go. There and back again."
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"')])) (?=[\"'(\[]?[A-Z])")
_DEPTHS = [round(100 * step / 39) for step in range(40)]
_VARIABLES, _COMMON_WORDS = 5, 10
_NOISE_IN_EXAMPLE = 15
"""About 500 tokens, as the makers' example has."""
_FEWEST_CODED_WORDS = 74
"""From here on, the fourth commonest word is sure to occur more often than the fifth."""
_ZETA_OF_2 = math.pi**2 / 6
_QA_INSTRUCTION = (
    "Answer the question based on the given documents. Only give me the answer and do not output "
    "any other words."
)


class Problem(NamedTuple):
    text: str
    answers: Sequence[str]


class Draw(NamedTuple):
    rng: Random
    number: int
    """Of the instance."""
    filler: int
    """How many words, lines or documents to add to the least that the problem needs."""


def _word_pair(rng: Random) -> str:
    return f"{rng.choice(words_of('adjective'))}-{rng.choice(words_of('noun'))}"


def _uuid(rng: Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def _distinct(count: int, make: Callable[[], str]) -> list[str]:
    found: dict[str, None] = {}
    while len(found) < count:
        found[make()] = None
    return list(found)


def _scattered(lines: Sequence[str], among: Sequence[str], rng: Random) -> str:
    """Both keep their order."""
    total = len(lines) + len(among)
    places, own, others = set(rng.sample(range(total), len(lines))), iter(lines), iter(among)
    return "\n".join(next(own if place in places else others) for place in range(total))


@dataclass(frozen=True)
class Needles:
    keys: int = 1
    values: int = 1
    asked: int = 1
    uuid_keys: bool = False
    uuid_values: bool = False

    def in_noise(self, draw: Draw) -> Problem:
        return self._problem(draw, lambda own, _: _scattered(own, [_NOISE] * draw.filler, draw.rng))

    def among_others(self, draw: Draw) -> Problem:
        def hide(needles: Sequence[str], keys: Sequence[str]) -> str:
            drawn = iter(lambda: self._key(draw.rng), None)
            others = islice((key for key in drawn if key not in keys), draw.filler)
            return _scattered(
                needles, [self._needle(key, self._value(draw.rng)) for key in others], draw.rng
            )

        return self._problem(draw, hide)

    def in_essays(self, words: Sequence[str], draw: Draw) -> Problem:
        def hide(needles: Sequence[str], _: Sequence[str]) -> str:
            sentences = _SENTENCE_GAP.split(" ".join(islice(cycle(words), draw.filler)))
            depths = sorted(draw.rng.sample(_DEPTHS, len(needles)), reverse=True)
            places = [len(sentences) * depth // 100 for depth in depths]
            for place, needle in zip(places, needles, strict=True):
                sentences.insert(place, needle)
            return " ".join(sentences)

        return self._problem(draw, hide)

    def _problem(self, draw: Draw, hide: Callable[[Sequence[str], Sequence[str]], str]) -> Problem:
        rng = draw.rng
        keys = _distinct(self.keys, lambda: self._key(rng))
        values = {key: _distinct(self.values, lambda: self._value(rng)) for key in keys}
        needles = [self._needle(key, value) for key in keys for value in values[key]]
        rng.shuffle(needles)
        *others, last = asked = keys[: self.asked]
        about = f"for {', '.join(others)}, and {last}" if others else f"for {last}"
        answers = [value for key in asked for value in values[key]]
        some, kind, are, are_all = "Some", self._kind, "are", "are all"
        if len(answers) == 1:
            some, kind, are, are_all = "A", kind.removesuffix("s"), "is", "is"
        wanted = f"special magic {kind} {about} mentioned in the provided text"
        return Problem(
            f"{some} special magic {kind} {are} hidden within the following text. Make sure to "
            f"memorize it. I will quiz you about the {kind} afterwards.\n{hide(needles, keys)}\n"
            f"What {are_all} the {wanted}? The {wanted} {are}",
            answers,
        )

    @property
    def _kind(self) -> str:
        return "uuids" if self.uuid_values else "numbers"

    def _key(self, rng: Random) -> str:
        return _uuid(rng) if self.uuid_keys else _word_pair(rng)

    def _value(self, rng: Random) -> str:
        return _uuid(rng) if self.uuid_values else str(rng.randrange(10**6, 10**7))

    def _needle(self, key: str, value: str) -> str:
        return f"One of the special magic {self._kind} for {key} is: {value}."


def variable_tracking(draw: Draw) -> Problem:
    """After a worked example, whose names are shorter."""
    rng = draw.rng

    def chained(letters: int, value: str, noise: int) -> Problem:
        names = _distinct(_VARIABLES, lambda: "".join(rng.choices(ascii_uppercase, k=letters)))
        lines = [f"VAR {names[0]} = {value}", *(f"VAR {b} = VAR {a} " for a, b in pairwise(names))]
        return Problem(
            "Memorize and track the chain(s) of variable assignment hidden in the following text."
            f"\n\n{_scattered(lines, [_NOISE] * noise, rng)}\nQuestion: Find all variables that "
            f"are assigned the value {value} in the text above. Answer: According to the chain(s) "
            f"of variable assignment in the text above, {_VARIABLES} variables are assigned the "
            f"value {value}, they are: ",
            names,
        )

    first, second = map(str, rng.sample(range(10**4, 10**5), 2))
    noise = min(draw.filler // 4, _NOISE_IN_EXAMPLE)
    example, asked = chained(3, first, noise), chained(5, second, draw.filler - noise)
    return Problem(f"{example.text} {' '.join(example.answers)}\n\n{asked.text}", asked.answers)


def numbered(words: Sequence[str]) -> str:
    return " ".join(f"{number}. {word}" for number, word in enumerate(words, 1))


def common_words(words: Sequence[str], short: bool, draw: Draw) -> Problem:
    """After a worked example. Under 4,096 tokens, which is `short`, words are repeated less."""

    def listing(others: int, often: int, seldom: int) -> Problem:
        chosen = draw.rng.sample(words, min(_COMMON_WORDS + others, len(words)))
        common = chosen[:_COMMON_WORDS]
        entries = common * often + chosen[_COMMON_WORDS:] * seldom
        draw.rng.shuffle(entries)
        return Problem(
            "Below is a numbered list of words. In these words, some appear more often than "
            f"others. Memorize the ones that appear most often.\n{numbered(entries)}\nQuestion: "
            "What are the 10 most common words in the above list? Answer: The top 10 words that "
            "appear most often in the list are:",
            common,
        )

    example = listing(10, 3, 1) if short else listing(30, 10, 3)
    asked = listing(draw.filler, 6, 1) if short else listing(draw.filler, 30, 3)
    return Problem(f"{example.text} {numbered(example.answers)}\n{asked.text}", asked.answers)


def frequent_words(vocabulary: int, draw: Draw) -> Problem:
    rng, total = draw.rng, _FEWEST_CODED_WORDS + draw.filler
    ranked = ["...", *_distinct(vocabulary - 1, lambda: "".join(rng.choices(ascii_lowercase, k=6)))]
    counts = ((word, int(total / rank**2 / _ZETA_OF_2)) for rank, word in enumerate(ranked, 1))
    coded = [word for word, count in counts for _ in range(count)]
    rng.shuffle(coded)
    return Problem(
        "Read the following coded text and track the frequency of each coded word. Find the three "
        f"most frequently appeared coded words. {' '.join(coded)}\nQuestion: Do not provide any "
        "explanation. Please ignore the dots '....'. What are the three most frequently appeared "
        "words in the above coded text? Answer: According to the coded text above, the three most "
        "frequently appeared words are:",
        ranked[1:4],
    )


def question_answering(
    questions: Sequence[Question], documents: Sequence[str], draw: Draw
) -> Problem:
    """Documents are repeated only when all have been used."""
    rng, question = draw.rng, questions[draw.number]
    related = rng.sample(question.related, len(question.related))
    distant = rng.sample(documents, min(draw.filler + len(related), len(documents)))
    pool = dict.fromkeys(chain(question.needed, related, distant))
    shown = list(islice(cycle(pool), len(question.needed) + draw.filler))
    rng.shuffle(shown)
    context = "\n\n".join(f"Document {number}:\n{text}" for number, text in enumerate(shown, 1))
    return Problem(
        f"{_QA_INSTRUCTION}\n\nThe following are given documents.\n\n{context}\n\n"
        f"{_QA_INSTRUCTION}\n\nQuestion: {question.text} Answer:",
        list(dict.fromkeys(question.answers)),
    )

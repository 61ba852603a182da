"""Whether a number is the answer: in its units, as a percentage, and within a tolerance."""

import re
from fractions import Fraction

from holist.core.adaptation import Adaptation, Expects
from holist.core.evaluation import Answer
from holist.core.instances import Instance
from holist.metrics.answers.statements import STATED
from holist.metrics.base import MatchMetric, Metric, best_match, match_metric
from holist.text.number_words import SCALES
from holist.text.numerals import EITHER_WAY, Number, are_figures, find_numbers, only_number
from holist.text.questions import Ask, Kind

_MILLION = 10**6
_UNIT = re.compile(
    r"(?:\bin (?:units of )?(?:usd |us |[$€£] ?|\w+ (?=\w+s\b))?|\bhow many |\((?:usd |[$€£] ?)?)"
    r"(dozen|thousand|lakh|million|crore|billion|trillion|mn|bn|mio|millionen)s?\b"
    r"|(?:\bin |\()(?:usd ?|[$€£] ?)([kmb])\b",
    re.IGNORECASE,
)
_UNIT_LETTERS = {"k": 10**3, "m": _MILLION, "b": 10**9}
_PLACES = re.compile(r"\bround[\w ]{0,30} to (\w+) decimal", re.IGNORECASE)


class _Asked:
    """What a question says about the form of its answer. Plain numbers need only its unit."""

    def __init__(self, question: str) -> None:
        self._question, self._spaced = question, " ".join(question.split())
        word, letter = (each.casefold() for each in [("", ""), *_UNIT.findall(self._spaced)][-1])
        self.unit = SCALES.get(word) or _UNIT_LETTERS.get(letter, 1)

    @property
    def kind(self) -> Kind:
        return Ask.of(self._question).kind

    @property
    def percent(self) -> bool:
        return self.kind in (Kind.PERCENTAGE, Kind.RATE)

    @property
    def places(self) -> int | None:
        rounding = _PLACES.search(self._spaced)
        places = only_number(rounding[1]) if rounding else None
        return int(places.value) if places and 0 <= places.value < 20 else None


def number_match(gold: str, prediction: str, question: str = "", tolerance: str = "") -> float:
    """The same number, compared by value, or one within --tolerance of it."""
    keys, given = find_numbers(gold), only_number(prediction)
    if not keys or not given:
        return 0.0
    key, asked = keys[-1], _Asked(question)
    if not tolerance and asked.unit == key.scale == 1 and not (key.percent or given.percent):
        return float(given.value == key.value)
    wanted = key.value / key.scale
    allowed = Fraction(tolerance.removesuffix("%") or 0)
    allowed *= abs(wanted) / 100 if tolerance.endswith("%") else 1
    if not (readings := _in_units_of(key, given, asked, bool(tolerance))):
        return 0.0
    plain, *converted = readings
    # A wide tolerance must not let any small figure pass for a small key, once it is scaled down.
    close = [abs(each - wanted) <= min(allowed, abs(wanted) / 2) for each in converted]
    if tolerance and asked.places is not None and not asked.percent:
        close += [round(each, asked.places) == wanted for each in readings]
    return float(abs(plain - wanted) <= allowed or any(close))


# Not as a decorator, which would hide its last two parameters from the type checker.
match_metric(beside_headline=True)(number_match)


def _in_units_of(key: Number, given: Number, asked: _Asked, lenient: bool) -> list[Fraction]:
    """What the reply may mean, in the units that the key is written in. The plainest is first."""
    value, size = given.value, abs(key.value)
    if key.percent:
        return [value] if given.percent else [value, value * 100]
    if given.percent and max(key.scale, asked.unit) > 1 and not asked.percent:
        return []
    if given.percent:
        return [value / each for each in _percents_in_one(size, asked)]
    if key.scale > 1:
        return [value / key.scale] + [value] * (given.scale == 1 and asked.unit == key.scale)
    if asked.unit > 1 and size < _MILLION:
        return [value] * (given.scale == 1) + [value / asked.unit]
    money = (Kind.MONEY, Kind.UNKNOWN) if given.currency else (Kind.MONEY,)
    may_be_millions = lenient and given.scale >= _MILLION and asked.kind in money
    return [value, value / max(asked.unit, _MILLION * may_be_millions)]


def _percents_in_one(key: Fraction, asked: _Asked) -> list[int]:
    """1 for a key in percent, 100 for a fraction, and both only where nothing tells which."""
    match asked.kind:
        case Kind.COUNT:
            return []
        case Kind.SHARE:
            return [100] if key <= 1 else [1]
        case Kind.RATIO:
            return [100] if key < 10 else [1]
        case Kind.PERCENTAGE:
            # The question names the key's unit, but a spreadsheet saves 80% as 0.8.
            may_be_fraction = key < 1
        case Kind.RATE:
            if key < 2 and asked.places is not None and round(key, asked.places) != key:
                return [100]
            may_be_fraction = key < 2
        case _:
            if key < 1:
                return [100]
            may_be_fraction = key < 2
    return [1, 100] if may_be_fraction else [1]


def match_score(
    metric: Metric, instance: Instance, adaptation: Adaptation, answer: Answer
) -> float | None:
    """None if the metric does not score by matching this instance's answers.

    With a tolerance, an answer that is a number is compared as one, whatever the others are.
    """
    own = metric if isinstance(metric, MatchMetric) else None
    by_value = own is not None and own.compare is number_match
    by_words = (own and not own.helm) or metric.name == STATED
    mixed = adaptation.tolerance and adaptation.expects is not Expects.NUMBER
    may_be_numeric = by_value or (by_words and adaptation.tolerance)
    if not may_be_numeric or (mixed and not are_figures(instance.answers)):
        return own.score(instance.answers, answer) if own and not by_value else None

    def compare(gold: str, prediction: str) -> float:
        spellings = [prediction]
        if adaptation.decimal_comma and EITHER_WAY.fullmatch(prediction):
            # The reply may follow the file's convention, or the model's own.
            spellings.append(prediction.translate(str.maketrans(".,", ",.")))
        question, tolerance = instance.plain_input, adaptation.tolerance
        return max(number_match(gold, each, question, tolerance) for each in spellings)

    return best_match(compare, instance.answers, answer.read)

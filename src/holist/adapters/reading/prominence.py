"""Which of a sentence's numbers it is about."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fractions import Fraction

from holist.adapters.reading.quantities import YEAR, Quantity, Role, after, before
from holist.adapters.reading.stance import words
from holist.text.numerals import CURRENCY
from holist.text.questions import Ask, Kind

ROUGHLY = r"about|around|approximately|approx\.|roughly|exactly|nearly|just|only|still|now"
DRESS = rf"(?:(?:{ROUGHLY}) |[ *~]|\\[(\[]|{CURRENCY}){{0,6}}\Z"
RESULT = words(rf"(?:[=≈]|\\approx|\bequals?){DRESS}")
PREDICATE = words(
    rf"(?:\b(?:is|are|was|were|be|been|ha[sd]|have|(?:total|ratio|average) of|comes? to"
    rf"|amounts? to|gives(?: us)?|leav(?:es|ing)|mak(?:es?|ing) it|so)|:){DRESS}"
)
_CIRCUMSTANCE = words(
    r"(?:\b(?:in|for|after|before|over|within|during|across|among|per|every|each|of|from|with|at|on"
    r"|than|or|compared (?:to|with)|versus|vs\.?|if|when|by \w+ing)(?: (?:all|the|these|those|his"
    rf"|her|their|its|first|last|next|remaining)){{0,3}}){DRESS}"
)
_REASON = words(r"^\W*(?:since|because)\b[^,]*$|\w.{0,3} (?:because|since|as there|assuming)\b")
_GOES_ON = words(
    r"\b(?:so|then|therefore|leav(?:es|ing)|resulting|making|giv(?:es|ing)|leading|to get"
    r"|which (?:is|means|round\w+|\w+s in)|for a total"
    r"|and(?= (?:\w+s|the \w+ \w+) ))\b"
    r"|; |, (?:or|we|he|she|they|it|(?!assum|us|includ|accord|consider|round)\w+ing)\b"
)
_EMPHASIS = re.compile(rf"(?<![\w.:])\*\*{CURRENCY}?\Z")
_EMPHASIS_ENDS = re.compile(r"(?: [^\s*:]+){0,2}\.?\*\*")
_IN_ALL = words(r"(?: [a-z]+)? (?:in all(?! \w)|in total|altogether)\b")
_PRICED = re.compile(rf"{CURRENCY} ?\Z")
_IN_MONEY = words(r" (?:dollar|euro|cent)s?\b")
_UNIT = re.compile(r"[*$}]*(?: (?!(?:and|for|of|in|per|to|with)\b)[A-Za-z-]+){1,2}")
_CONTRAST = words(r"\b(?:while|whereas)\b")
_LONGEST_SENTENCE = 1000


@dataclass(frozen=True, slots=True)
class Mention:
    """A number where it stands in its sentence."""

    reply: str
    sentence: int
    quantity: Quantity
    ask: Ask
    given: Collection[Fraction]
    """The question's numbers."""

    @property
    def lead(self) -> str:
        start = self.quantity.found.start
        return self.reply[max(self.sentence, start - _LONGEST_SENTENCE) : start]

    def follows(self, pattern: re.Pattern[str]) -> bool:
        return bool(before(pattern, self.reply, self.quantity.found.start))

    def precedes(self, pattern: re.Pattern[str]) -> bool:
        return bool(after(pattern, self.reply, self.quantity.found.end))


def is_worked_out(mention: Mention) -> bool:
    return mention.quantity.role is not Role.WORKING


def is_bold(mention: Mention) -> bool:
    return mention.follows(_EMPHASIS) and mention.precedes(_EMPHASIS_ENDS)


def is_outside_brackets(mention: Mention) -> bool:
    lead = mention.lead
    return lead.count("(") - lead.count("\\(") <= lead.count(")") - lead.count("\\)")


def is_no_reason(mention: Mention) -> bool:
    return not _REASON.search(_GOES_ON.split(mention.lead)[-1])


def is_of_the_year_asked(mention: Mention) -> bool:
    """False for `while in 2019 it was 7`, asked about 2020."""
    asked = set(YEAR.findall(mention.ask.words))
    named = set(YEAR.findall(_CONTRAST.split(mention.lead)[-1]))
    return not (asked and named) or bool(asked & named)


def is_new(mention: Mention) -> bool:
    return mention.quantity.number.value not in mention.given or mention.follows(RESULT)


def is_in_the_unit_asked(mention: Mention) -> bool:
    ask, number = mention.ask, mention.quantity.number
    if ask.kind is Kind.MONEY:
        return bool(number.currency) or mention.follows(_PRICED) or mention.precedes(_IN_MONEY)
    if ask.kind is Kind.PERCENTAGE:
        return number.percent
    unit = after(_UNIT, mention.reply, mention.quantity.found.end)
    return bool(unit and ask.counted and ask.counted.removesuffix("s") in unit[0].lower())


def steps_before(mention: Mention) -> int:
    """`so`, `leaving` and the like each lead from a step to its result."""
    return len(_GOES_ON.findall(mention.lead))


def is_a_result(mention: Mention) -> bool:
    return mention.follows(RESULT)


def is_a_total(mention: Mention) -> bool:
    return mention.precedes(_IN_ALL)


def is_asserted(mention: Mention) -> bool:
    return mention.follows(RESULT) or mention.follows(PREDICATE)


def is_no_circumstance(mention: Mention) -> bool:
    return not mention.follows(_CIRCUMSTANCE)


_RULES: tuple[Callable[[Mention], int], ...] = (
    is_worked_out,
    is_bold,
    is_outside_brackets,
    is_no_reason,
    is_of_the_year_asked,
    steps_before,
    is_a_result,
    is_new,
    is_a_total,
    is_in_the_unit_asked,
    is_asserted,
    is_no_circumstance,
)


def prominence(mention: Mention) -> list[int]:
    """A key to sort by: the first rule that tells two numbers apart decides between them."""
    return [rule(mention) for rule in _RULES]

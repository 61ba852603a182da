"""What kind of number a question asks for."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from holist.text.numerals import CURRENCY


class Kind(Enum):
    PERCENTAGE = auto()
    """`By what percentage`."""
    RATE = auto()
    """`the growth rate`, `the % margin`: a percentage, which a file may hold as a fraction."""
    SHARE = auto()
    """A probability or a proportion, which is 1 at most."""
    RATIO = auto()
    COUNT = auto()
    MONEY = auto()
    UNKNOWN = auto()


_PERCENT = r"(?:%|\b(?:p(?:er|our|or) ?ci?ent|prozent))"
_GIVEN_PERCENT = re.compile(rf"\d ?{_PERCENT}\w*(?: (?:\w+ )?rate)?")
_SIGNS = {
    Kind.PERCENTAGE: rf"\b(?:what|which|how many|how much)(?: is the| was the)? {_PERCENT}",
    Kind.RATE: _PERCENT,
    Kind.SHARE: r"\b(?:probability|chances?|fraction|proportion)\b",
    Kind.RATIO: r"\b(?:ratio|multiple|turnover|how many times)\b",
    Kind.MONEY: r"\bhow (?:many (?:more )?(?:dollars|euros)|much (?:more )?money)\b",
    Kind.COUNT: r"\bhow (?:many|old|far|long)\b|\bnumber of\b",
}
"""The first that fits decides."""
_RATE = re.compile(r"\b(?:rate|margin|yield|inflation)\b")
_MONEY = re.compile(
    rf"{CURRENCY}|\b(?:dollar|euro|money|cost|price|pa(?:y|id)|spen[dt]|earn|revenue|sale|income"
    r"|profit|loss|debt|cash|asset|liabilit|dividend|cap(?:ex|ital)|expen[sd]|budget|worth|ebit)",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"\bhow many (?:(?:more|fewer|total) )?(\w+)")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


@dataclass(frozen=True, slots=True)
class Ask:
    words: str
    """In lower case, from the last sentence that asks. Those before it only give the facts."""
    kind: Kind
    counted: str
    """The `eggs` of `how many eggs`."""

    @classmethod
    @lru_cache(16)
    def of(cls, question: str) -> "Ask":
        ends = _SENTENCE_END.finditer(question, 0, max(question.rfind("?"), 0))
        words = question[max((each.end() for each in ends), default=0) :].lower()
        counted = _COUNTED.search(words)
        return cls(
            words, _kind(_GIVEN_PERCENT.sub("", words), question), counted[1] if counted else ""
        )


def _kind(asking: str, question: str) -> Kind:
    if kind := next((kind for kind, sign in _SIGNS.items() if re.search(sign, asking)), None):
        return kind
    if _RATE.search(asking):
        return Kind.RATE
    priced = "how much" in asking and re.search(CURRENCY, question)
    return Kind.MONEY if priced or _MONEY.search(asking) else Kind.UNKNOWN

"""The part that each number plays in a reply: a figure, a sum, a range or a date."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from holist.adapters.reading.stance import Found
from holist.text.numerals import CURRENCY, Number, find_numbers, only_number, plain_numeral


class Role(Enum):
    FIGURE = auto()
    EXPRESSION = auto()
    """`9 - 4d`, `2√3`, `3:45`: an answer, but none of the numbers in it."""
    WORKING = auto()
    """The left of an equals sign."""
    RANGE = auto()
    """`8 to 9`, `8 or 9`, `more than 8`: no answer."""
    DATE = auto()


@dataclass(frozen=True, slots=True)
class Quantity:
    found: Found
    role: Role
    number: Number
    """The first in it."""


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REACH = 48
"""Characters on either side of a number. Looking no further keeps the cost linear."""
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_UNIT = r"(?: ?(?:\\text\{[^{}]*\}|°|(?!(?:and|or|is|so|to)\b)/?[^\W\d]+\b)){0,4}?"
_OPEN, _CLOSE = rf"(?:[ (\[{{]|\\left|{CURRENCY})*", r"(?:[ )\]}]|\\right)*"
_TIMES = r"(?:[+×÷·/^]|(?<!\*)\*(?!\*)|\\(?:times|cdot|div)\b|\b(?:plus|minus|divided by)\b)"
_OPERATOR = re.compile(
    rf"{_UNIT}{_CLOSE}{_TIMES}{_OPEN}|[a-z]?{_CLOSE}(?:[-−]|x| times ){_OPEN}|:| ?\\sqrt\{{?|√"
)
_LESS = re.compile(rf"{_UNIT} ?[-–] ?{CURRENCY}?")
"""Before an equals sign, a dash is no range."""
_EQUALS = re.compile(rf"{_UNIT}{_CLOSE}\s*&?(?:[=≈]|\\approx)")
_SYMBOL_BEFORE = re.compile(
    r"(?:\\(?:sqrt|pm|[dt]?frac|log|ln|sin|cos|tan)\b ?[{(]?|sqrt\(|[√±]|\}\{"
    r"|(?<![\w'’])[a-z] ?[-+*/] ?|\\pi ?[-+*/] ?)\Z"
)
_SYMBOL_AFTER = re.compile(
    r" ?(?:\^(?!\{?\\circ)|\\(?:sqrt|pi|frac)\b|[√π])\S*"
    r"| ?[-+] ?[a-z]\b(?![ -][a-z])|[xyn]\b(?=[$}])"
)
_ROUGHLY = rf"(?:(?:maybe|perhaps|possibly|about|around) )?\**{CURRENCY}?"
_OR = words(
    r"(?P<unit> [a-z]+)?[*$]*,? \(?(?:or|and/or|oder|ou|o|maybe|perhaps|possibly"
    rf"|(?:but|or|(?:al)?though) it (?:might|may|could)(?: also)? be) {_ROUGHLY}|或者?"
)
_IS_POSSIBLE = words(r" is (?:also |equally )?(?:possible|plausible)")
_TO = words(rf"(?: ?[–~～]|-| to | through | bis |[到至]) ?{CURRENCY}?")
_AND = words(rf"(?: [a-z]+)? and {CURRENCY}?")
_FROM = words(rf"(?<!ranges )(?<!range )(?<!anywhere )\b(?:from|by) {CURRENCY}?\Z")
_BETWEEN = words(rf"\bbetween {CURRENCY}?\Z")
_BOUND = words(
    r"(?:\b(?:more|less|fewer|greater|higher|lower) than"
    r"|\b(?:is|was|be) (?:over|under|above|below)"
    rf"|(?<![-=\w\"/])[<>≤≥≠]|\\[lgn]eq?) ?\**{CURRENCY}?\Z"
)
_OR_MORE = words(r" or (?:more|less|fewer|higher|lower)\b")
_NAMED_BEFORE = re.compile(
    r"(?:(?<!\\)\b(?!USD|EUR|GBP|Rs|x\d)[A-Za-z]+|\bFY ?'?|\b[A-Z]+-|[_^]\{?|\w#"
    r"|\b(?i:note|page|item|step|table|section|part|form|line|figure) )\Z"
)
_NAMED_AFTER = re.compile(r"-(?:[KQ]|year|month|day)\b|['’]s\b| decimal\b| significant\b")
_STEP = re.compile(r"(?<=\n)\d+[.)] +\**[^\W\d]|\A\d+[.)] +\**[^\W\d]+ [^\W\d]")
_DATED_BEFORE = words(
    r"(?:\b(?:in|for|during|since|from|to|and|year|years|fiscal|(?:end|as|quarter) of|the)"
    r"|\d,|year-end) \Z"
)
_ASKS_WHEN = words(r"\b(?:wh(?:at|ich) year|(?:^|[.?] )when (?:did|was|will|does|is))\b")
_ASKED_IN = 300
"""A question comes last, after any passage."""
_ANY_WORD = words(r" [a-z]")
_DAY = re.compile(rf"{_MONTH} \Z")
_DAY_FIRST = re.compile(rf"(?:st|nd|rd|th)? {_MONTH}(?![a-z])")


def quantities(reply: str, language: str = "", question: str = "") -> list[Quantity]:
    """In order. Numbers that belong together, as those of a sum or a range do, are one."""
    numbers = [
        each for each in find_numbers(reply, language) if not _is_name(reply, each, question)
    ]
    return [_quantity(reply, *each, language, question) for each in _runs(reply, numbers)]


def before(pattern: re.Pattern[str], reply: str, position: int) -> re.Match[str] | None:
    return pattern.search(reply, max(position - _REACH, 0), position)


def after(pattern: re.Pattern[str], reply: str, position: int) -> re.Match[str] | None:
    return pattern.match(reply, position, position + _REACH)


def _is_name(reply: str, number: Number, question: str) -> bool:
    """`FY2020`, `m2`, `Note 11`, `3-year`, or the number of a step."""
    written = reply[number.start : number.end]
    return bool(
        before(_NAMED_BEFORE, reply, number.start)
        or after(_NAMED_AFTER, reply, number.end)
        or after(_STEP, reply, number.start)
        # A company such as 3M.
        or (number.scale > 1 and written.isalnum() and f" {written}" in question)
    )


def _runs(reply: str, numbers: Sequence[Number]) -> Iterator[tuple[list[Number], Role]]:
    run: list[Number] = []
    role = Role.FIGURE
    for number in numbers:
        link = _link(reply, run[-1], number) if run else None
        if run and not link:
            yield run, role
            run, role = [], Role.FIGURE
        if link is not Role.FIGURE:
            run.append(number)
            role = link if link and role is not Role.EXPRESSION else role
        elif number.percent:
            # "0.54 or 54%" says one thing twice, and the percentage matches either.
            run[-1] = replace(number, start=run[-1].start)
    if run:
        yield run, role


def _link(reply: str, first: Number, second: Number) -> Role | None:
    if second.start - first.end > _REACH:
        return None
    gap = reply[first.end : second.start]
    if either := _OR.fullmatch(gap):
        if _restates(first, second):
            return Role.FIGURE
        # "90 minutes or 1.5 hours" is no hedge.
        other_unit = either["unit"] and not reply.startswith(either["unit"], second.end)
        return None if other_unit and after(_ANY_WORD, reply, second.end) else Role.RANGE
    if after(_IS_POSSIBLE, reply, second.end):
        return Role.RANGE
    if gap == ":" and second.value == 0:
        return Role.FIGURE
    if _LESS.fullmatch(gap) and after(_EQUALS, reply, second.end):
        return Role.EXPRESSION
    if _TO.fullmatch(gap):
        return None if before(_FROM, reply, first.start) else Role.RANGE
    if _AND.fullmatch(gap) and before(_BETWEEN, reply, first.start):
        return Role.RANGE
    signed = gap.strip() == "" and reply.startswith(("-", "−"), second.start) and "\n" not in gap
    return Role.EXPRESSION if signed or _OPERATOR.fullmatch(gap) else None


def _restates(first: Number, second: Number) -> bool:
    one, other = (each.value / (100 if each.percent else 1) for each in (first, second))
    recast = (first.percent, first.scale) != (second.percent, second.scale)
    rounded = recast or (one.denominator % 3 == 0) != (other.denominator % 3 == 0)
    return abs(one - other) <= abs(one) / 50 * rounded


def _quantity(reply: str, run: list[Number], role: Role, language: str, question: str) -> Quantity:
    first, start, end = run[0], run[0].start, run[-1].end
    if symbol := before(_SYMBOL_BEFORE, reply, start):
        role, start = Role.EXPRESSION, symbol.start()
    if symbol := after(_SYMBOL_AFTER, reply, end):
        role, end = Role.EXPRESSION, symbol.end()
    written = reply[start:end]
    if role is Role.FIGURE and (language or not written.isdecimal()):
        # Metrics know one notation, and see the number without the words around it.
        alone = None if language else only_number(written)
        written = written if alone and alone.value == first.value else plain_numeral(first)
    if role is not Role.RANGE and after(_EQUALS, reply, end):
        role = Role.WORKING
    elif all(_is_date(reply, each, question, len(run) > 1) for each in run):
        role = Role.DATE
    elif role is Role.FIGURE and (before(_BOUND, reply, start) or after(_OR_MORE, reply, end)):
        role = Role.RANGE
    return Quantity(Found(written, start, end), role, first)


def _is_date(reply: str, number: Number, question: str, among_others: bool) -> bool:
    written = reply[number.start : number.end]
    if not re.fullmatch(r"(?:19|20)\d\d", written):
        is_day = before(_DAY, reply, number.start) or after(_DAY_FIRST, reply, number.end)
        return bool(is_day) and written.isdecimal() and number.value <= 31
    dated = among_others or before(_DATED_BEFORE, reply, number.start)
    return written in question or bool(dated and not _ASKS_WHEN.search(question[-_ASKED_IN:]))

"""The part that each number plays in a reply: a figure, a sum, a range or a date."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

from holist.adapters.reading.stance import Found, words
from holist.core.values import value_class
from holist.text.numerals import CURRENCY, Number, find_numbers, only_number, plain_numeral
from holist.text.patterns import deferred
from holist.text.questions import Ask, Kind


class Role(Enum):
    FIGURE = auto()
    EXPRESSION = auto()
    """`9 - 4d`, `2√3`, `3:45`: an answer, but none of the numbers in it."""
    WORKING = auto()
    """The left of an equals sign."""
    RANGE = auto()
    """`8 to 9`, `8 or 9`, `more than 8`: no answer."""
    DATE = auto()
    NAME = auto()
    """`a 14-day trip`, `it is on page 12`."""


@value_class
class Quantity:
    found: Found
    role: Role
    number: Number
    """The first in it."""


YEAR = deferred(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_REACH = 48
"""Characters on either side of a number. Looking no further keeps the cost linear."""
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_UNIT = r"(?: ?(?:\\text\{[^{}]*\}|°|(?!(?:and|or|is|so|to|if|when)\b)/?[^\W\d]+\b)){0,4}?"
_OPEN, _CLOSE = rf"(?:[ (\[{{]|\\left|{CURRENCY})*", r"(?:[ )\]}]|\\right)*"
_TIMES = r"(?:[+×÷·/^]|(?<!\*)\*(?!\*)|\\(?:times|cdot|div)\b|\b(?:plus|minus|divided by)\b)"
_OPERATOR = deferred(
    rf"{_UNIT}{_CLOSE}{_TIMES}{_OPEN}|[a-z]?{_CLOSE}(?:[-−]|x| times ){_OPEN}|:| ?\\sqrt\{{?|√"
)
_LESS = deferred(rf"{_UNIT} ?[-–] ?{CURRENCY}?")
"""Before an equals sign, a dash is no range."""
_EQUALS = deferred(rf"{_UNIT}{_CLOSE}\s*&?(?:[=≈]|\\approx)")
_IS_A_NUMBER = deferred(rf"{_UNIT} (?:(?:is|equals) {CURRENCY}?\d|\({CURRENCY}?[\d,.]+\))")
_SYMBOL_BEFORE = deferred(
    r"(?:\\(?:sqrt|pm|[dt]?frac|log|ln|sin|cos|tan)\b ?[{(]?|sqrt\(|[√±]|\}\{"
    r"|(?<![\w'’])[a-z] ?[-+*/] ?|\\pi ?[-+*/] ?"
    r"|\b(?i:(?:root|square|cube) of|twice|double|triple|(?<!plus )minus) \$?)\Z"
)
_SYMBOL_AFTER = deferred(
    r" ?(?:\^(?!\{?\\circ)|\\(?:sqrt|pi|frac)\b|[√π])\S*"
    r"| ?[-+] ?[a-z]\b(?![ -][a-z])|[xyn]\b(?=[$}])|[yn]\b|!(?=[/*=])|‰"
    r"|\** (?:(?:squared|cubed)(?! (?!is|equals)[a-z])|factorial|to the power)\b"
)
_MULTIPLE = deferred(r"x\b(?! [a-z])")
_ROUGHLY = rf"(?:(?:maybe|perhaps|possibly|about|around) )?\**{CURRENCY}?"
_OR = words(
    r"(?P<unit> [a-z]+)?(?: or so)?[*$]*,? \(?(?:or|and/or|oder|ou|o|maybe|perhaps|possibly"
    rf"|(?:but|or|(?:al)?though) it (?:might|may|could)(?: also)? be) {_ROUGHLY}|或者?"
)
_IS_POSSIBLE = words(r" is (?:also |equally )?(?:possible|plausible)")
_TO = words(rf"[*$]*(?: ?[–~～±]| ?\\pm| ?\+/-|-| to | through | bis |[到至]) ?\**{CURRENCY}?")
_AND = words(rf"(?: [a-z]+)? and {CURRENCY}?")
_FROM = words(rf"(?<!ranges )(?<!range )(?<!anywhere )\b(?:from|by) {CURRENCY}?\Z")
_BETWEEN = words(rf"\bbetween {CURRENCY}?\Z")
_BOUND = words(
    r"(?:\b(?:more|less|fewer|greater|higher|lower) than"
    r"|\b(?:is|was|be) (?:over|under|above|below)"
    rf"|(?<![-=\w\"/])[<>≤≥≠]|\\[lgn]eq?) ?\**{CURRENCY}?\Z"
)
_LIMIT = words(
    rf"(?:\bat (?:least|most)|(?:^|[.:] |\b(?:is|are|was|were|be) )up to) \**{CURRENCY}?\Z"
)
_CALLS_FOR_A_LIMIT = words(r"\b(?:least|most|minimum|maximum|fewest|need|must|should|requir|can\b)")
_NEEDED = words(r"\b(?:need|must|should|requir|can\b|ha(?:s|ve) to|take)[^.]*\Z")
_LOSS = words(rf"\bloss of \**{CURRENCY}?\Z")
_ASKS_FOR_GAIN = deferred(r"\b(?:income|profit|earnings)\b")
_OR_MORE = words(r" or (?:more|less|fewer|higher|lower)\b")
_NAMED_BEFORE = deferred(
    r"(?:(?<!\\)\b(?!USD|EUR|GBP|Rs|x\d)[A-Za-z]+|\bFY ?'?|\b[A-Z]+-|[_^]\{?|\w#)\Z"
)
_NAMED_AFTER = deferred(r"-[KQ]\b|['’]s\b| decimal\b| significant\b")
_NUMBERED = words(
    r"(?P<stated>(?:\b(?:is|was|be)|answer\**:\**)(?: on| at)? \**)?"
    r"\b(?P<noun>note|page|item|step|table|section|part|form|line|figure) \Z"
)
_LASTING = deferred(r"-(?:year|month|day)\b")
_STEP = deferred(r"(?<=\n)\d+[.)] +\**[^\W\d]|\A\d+[.)] +\**[^\W\d]+ [^\W\d]")
_DATED_BEFORE = words(
    r"(?:\b(?:in|during|since|year|years|fiscal|(?:end|as|quarter) of|the"
    r"|(?:data|figures?|reports?|statements?|results?) (?:for|from))|\d,|year-end) \Z"
)
_MAYBE_DATED = words(r"\b(?:for|from|to|and) \Z")
"""`They sell for 2000` names no year, unless the talk is of years."""
_ASKS_WHEN = words(r"\b(?:wh(?:at|ich) year|(?:^|[.?] )when (?:did|was|will|does|is))\b")
_ASKED_IN = 300
"""A question comes last, after any passage."""
_MARKUP = deferred(r"[*_`]|-\(|[\d}]\$|\\[)\]]|\\boxed|\\text|^[^{]*\}")
_ANY_WORD = words(r" [a-z]")
_DAY = deferred(rf"{_MONTH} \Z")
_DAY_FIRST = deferred(rf"(?:st|nd|rd|th)? {_MONTH}(?![a-z])")


def quantities(reply: str, language: str = "", question: str = "") -> list[Quantity]:
    """In order. Numbers that belong together, as those of a sum or a range do, are one."""
    ask = Ask.of(question)
    figures: list[Number] = []
    names: list[Quantity] = []
    for number in find_numbers(reply, language):
        if _is_name(reply, number, question):
            continue
        numbered = before(_NUMBERED, reply, number.start)
        if numbered and not re.search(rf"\bwh(?:at|ich) {numbered['noun'].lower()}", ask.words):
            names += [_name(number)] if numbered["stated"] else []
        elif after(_LASTING, reply, number.end):
            names.append(_name(number))
        else:
            figures.append(number)
    found = [_quantity(reply, *each, language, question, ask) for each in _runs(reply, figures)]
    return sorted(found + names, key=lambda each: each.found.start)


def before(pattern: re.Pattern[str], reply: str, position: int) -> re.Match[str] | None:
    return pattern.search(reply, max(position - _REACH, 0), position)


def after(pattern: re.Pattern[str], reply: str, position: int) -> re.Match[str] | None:
    return pattern.match(reply, position, position + _REACH)


def _name(number: Number) -> Quantity:
    return Quantity(Found(plain_numeral(number), number.start, number.end), Role.NAME, number)


def _is_name(reply: str, number: Number, question: str) -> bool:
    """`FY2020`, `m2`, `10-K`, or the number of a step."""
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
    if gap.rstrip("$") == " of " and first.spelt and first.value < 1:
        return Role.EXPRESSION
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


def _quantity(
    reply: str, run: list[Number], role: Role, language: str, question: str, ask: Ask
) -> Quantity:
    first, start, end = run[0], run[0].start, run[-1].end
    if symbol := before(_SYMBOL_BEFORE, reply, start):
        role, start = Role.EXPRESSION, symbol.start()
    # "18x" is algebra, unless a multiple was asked for.
    multiple = None if ask.kind is Kind.RATIO else after(_MULTIPLE, reply, end)
    if symbol := after(_SYMBOL_AFTER, reply, end) or multiple:
        role, end = Role.EXPRESSION, symbol.end()
    written = reply[start:end]
    if before(_LOSS, reply, start) and _ASKS_FOR_GAIN.search(ask.words) and "loss" not in ask.words:
        first = replace(first, value=-abs(first.value))
    if role is Role.FIGURE:
        # Metrics know one notation, and see the number without the words or markup around it.
        alone = None if language or _MARKUP.search(written) else only_number(written)
        same = alone and (alone.value, alone.currency) == (first.value, first.currency)
        written = written if same else plain_numeral(first)
    in_words = role is Role.EXPRESSION and after(_IS_A_NUMBER, reply, end)
    if role is not Role.RANGE and (after(_EQUALS, reply, end) or in_words):
        role = Role.WORKING
    elif all(_is_date(reply, each, question, len(run) > 1) for each in run):
        role = Role.DATE
    elif role is Role.FIGURE and _is_bound(reply, start, end, ask):
        role = Role.RANGE
    return Quantity(Found(written, start, end), role, first)


def _is_bound(reply: str, start: int, end: int, ask: Ask) -> bool:
    if before(_LIMIT, reply, start):
        # "She needs at least 18" is an answer, and so is a limit that was asked for.
        return not (before(_NEEDED, reply, start) or _CALLS_FOR_A_LIMIT.search(ask.words))
    return bool(before(_BOUND, reply, start) or after(_OR_MORE, reply, end))


def _is_date(reply: str, number: Number, question: str, among_others: bool) -> bool:
    written = reply[number.start : number.end]
    if not YEAR.fullmatch(written):
        is_day = before(_DAY, reply, number.start) or after(_DAY_FIRST, reply, number.end)
        return bool(is_day) and written.isdecimal() and number.value <= 31
    dated = among_others or before(_DATED_BEFORE, reply, number.start)
    if not dated and before(_MAYBE_DATED, reply, number.start):
        near = reply[max(number.start - _REACH, 0) : number.end + _REACH]
        dated = len(set(YEAR.findall(near))) > 1 or YEAR.search(question[-_ASKED_IN:])
    return written in question or bool(dated and not _ASKS_WHEN.search(question[-_ASKED_IN:]))

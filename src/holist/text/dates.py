"""Dates, by value. 04/03/2024 names no day unless the order of its parts is known."""

import re
from contextlib import suppress
from datetime import date, datetime

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
Unordered = tuple[int, int, int]
"""A day and a month, in the order written, and a year."""

_LONGEST = 40
_FORMS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\bsep)t\b|\b(?:on|the|of)\b|[-/.,]")
# 1.2.10 is a version.
_IN_FIGURES = re.compile(r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])|年)(\d\d?)(?(2)\2|月)(\d\d?)日?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_NAMED_MONTH = re.compile(r"(?<![a-z])(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*")
_WITH_A_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_SHORT_YEAR = re.compile(r"(\d\d?\W+[a-z]+\W+)(\d\d)")
_LAST_SHORT_YEAR = 68
"""Of this century, as in POSIX."""


def same_date(one: str, other: str) -> bool:
    """Each text is a date that can be read in only one way, and nothing more."""
    return (day := _date(one)) is not None and day == _date(other)


def read_date(text: str, order: str = "") -> date | Unordered | None:
    """The date, or the moment, that a text consists of. `order` settles only what is in doubt."""
    if len(text) > _LONGEST:
        return None
    if written := _IN_FIGURES.fullmatch(text):
        days = _readings(written)
        if len(set(days.values())) < 2:
            return next(iter(days.values()), None)
        return days.get(order) or (int(written[1]), int(written[3]), _year(written[4]))
    with suppress(ValueError):
        if written := _YEAR_FIRST.fullmatch(text):
            return date(*map(int, written.group(1, 3, 4)))
        if _WITH_A_TIME.match(text):
            moment = datetime.fromisoformat(text)
            # Tables store a date as its midnight.
            return (
                moment if moment.time() != datetime.min.time() or moment.tzinfo else moment.date()
            )
    spaced, months = _NAMED_MONTH.subn(r" \g<0> ", _WEEKDAY.sub("", text.lower()))
    if short := _SHORT_YEAR.fullmatch(spaced):
        spaced = f"{short[1]}{_year(short[2])}"
    return _date(spaced) if months == 1 else None


def order_shown(text: str) -> str:
    """The order that a date in figures must be in, as 25/12/2018 must. Otherwise empty."""
    days = _readings(written) if (written := _IN_FIGURES.fullmatch(text)) else {}
    return next(iter(days)) if len(days) == 1 else ""


def _readings(written: re.Match[str]) -> dict[str, date]:
    first, second, year = int(written[1]), int(written[3]), _year(written[4])
    days = {}
    for order, month, day in ((DAY_FIRST, second, first), (MONTH_FIRST, first, second)):
        with suppress(ValueError):
            days[order] = date(year, month, day)
    return days


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


def _date(text: str) -> date | None:
    if len(text) <= _LONGEST and re.search(r"\d{4}", text):
        parts = _FILLER.sub(" ", text.lower()).split()
        # Every form has a day and a year in figures, and each try is slow.
        for form in _FORMS if sum(map(str.isdecimal, parts)) > 1 else ():
            with suppress(ValueError):
                return datetime.strptime(" ".join(parts), form).date()
    return None

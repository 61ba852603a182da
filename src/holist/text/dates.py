"""Dates that can be read in only one way. 04/03/2024 is not one."""

import re
from contextlib import suppress
from datetime import date, datetime

_LONGEST = 40
_FORMS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\bsep)t\b|\b(?:on|the|of)\b|[-/.,]")


def same_date(one: str, other: str) -> bool:
    """Each text is a date and nothing more."""
    return (day := _date(one)) is not None and day == _date(other)


def _date(text: str) -> date | None:
    if len(text) <= _LONGEST and re.search(r"\d{4}", text):
        plain = " ".join(_FILLER.sub(" ", text.lower()).split())
        for form in _FORMS:
            with suppress(ValueError):
                return datetime.strptime(plain, form).date()
    return None

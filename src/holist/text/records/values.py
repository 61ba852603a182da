"""When two values in a record are the same: text whatever its case, numbers and dates by value."""

import math
import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from holist.core.adaptation import Adaptation
from holist.text.dates import read_date
from holist.text.numerals import find_numbers

Scalar = str | int | float | bool

_REMEMBERED = 1 << 14
_LONGEST_AMOUNT = 64
_CODES = """USD EUR GBP JPY CNY INR CAD AUD NZD SGD HKD MXN BRL CHF SEK NOK DKK PLN CZK ZAR KRW MYR
    IDR THB PHP AED TRY RUB ILS""".split()
_SIGNS = """$=USD,CAD,AUD,NZD,SGD,HKD,MXN us$=USD r$=BRL €=EUR £=GBP ¥=JPY,CNY ₹=INR rs=INR rs.=INR
    ₩=KRW rm=MYR rp=IDR kr=SEK,NOK,DKK zł=PLN %=%""".split()
_UNITS = {code.lower(): frozenset([code]) for code in _CODES} | {
    sign: frozenset(codes.split(",")) for sign, codes in (each.split("=") for each in _SIGNS)
}
"""What each mark beside an amount may stand for."""
_PERCENT = _UNITS["%"]
_UNIT = "|".join(map(re.escape, _UNITS))
_AMOUNT = re.compile(
    rf"(?P<sign>[-(]?) ?(?P<before>{_UNIT})? ?"
    r"(?P<figure>[-(]?(?!0\d)\.?\d(?:[\d.,' ]*\d)?\)?"
    r"(?: (?:thousand|million|billion|trillion)|(?(before)(?:k|m|bn?)|(?!)))?)"
    rf" ?(?P<after>{_UNIT})?(?P<close>\)?)"
)
"""Narrower than a numeral in prose: 007, +4420, 12E3, 3M and 1/2 are codes."""
_ONLY_DIGITS = re.compile(r"[\d ]+|\d+(?:\.\d+){2,}")
_DOTTED = frozenset("code codes version section".split())
"""Where 1.10 is not 1.1."""
_IDENTIFIERS = _DOTTED | frozenset(
    """id ids no nr number zip zipcode postcode phone telephone tel mobile fax sku isbn iban account
    ref reference year num identifier serial pin ssn ean upc""".split()
)
_ALWAYS_IDENTIFIERS = frozenset("id ids nr sku".split())
"""Wherever they stand in a name. `account_balance` and `num_items` are amounts."""
_IP_ADDRESS = re.compile(r"(?:[12]?\d?\d\.){3}[12]?\d?\d")
_LONE_COMMA = re.compile(r"[^.,]*,[^.,]*")
_DOTTED_CODE = re.compile(r"\d+\.\d*0|\d+(?:\.\d+){2,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SPACE_BY_A_MARK = re.compile(r"(?<=\W) | (?=\W)")
_PLAIN_MARKS = str.maketrans("‘’“”−–‐", "''\"\"---")
_COMMA_FOR_DECIMALS = re.compile(r"\d,\d\d?\D*$")
_POINT_FOR_DECIMALS = re.compile(r"\d\.\d\d?\D*$")


@dataclass(frozen=True, slots=True)
class Conventions:
    """How the keys were written, which settles 03/04/2018 and 1.250."""

    date_order: str = ""
    decimal_comma: bool = False

    @classmethod
    def of(cls, adaptation: Adaptation) -> "Conventions":
        return cls(adaptation.date_order, adaptation.decimal_comma)


class Value(NamedTuple):
    gist: Hashable
    """A `Fraction`, a date, or text without its case and spacing."""
    units: frozenset[str] = frozenset()
    is_measure: bool = False
    """Another number could be near it. None is near a postcode."""

    def accepts(self, given: "Value", tolerance: str = "") -> bool:
        if self.units and given.units and not self.units & given.units:
            return False
        wanted, found = self.gist, given.gist
        if not (isinstance(wanted, Fraction) and isinstance(found, Fraction)):
            return wanted == found
        readings = [found]
        # Beside 15%, a bare number may be 15 or 0.15.
        if self.units != given.units and self.units | given.units == _PERCENT:
            readings.append(found * 100 if self.units else found / 100)
        if not (tolerance and self.is_measure):
            return wanted in readings
        share = abs(wanted) / 100 if tolerance.endswith("%") else 1
        return any(abs(each - wanted) <= _size(tolerance) * share for each in readings)


@lru_cache(_REMEMBERED, typed=True)
def value_of(written: Scalar, name: str, conventions: Conventions) -> Value | None:
    """`name` is its field's. None if it is blank."""
    if isinstance(written, float) and not math.isfinite(written):
        return None
    noun = _noun(name)
    if isinstance(written, int | float) and not isinstance(written, bool):
        # Fifteen digits drop what binary arithmetic adds, as in 0.30000000000000004.
        digits = str(written) if written == int(written) else f"{written:.15g}"
        return Value(Fraction(digits), is_measure=noun not in _IDENTIFIERS)
    text = " ".join(unicodedata.normalize("NFKC", str(written)).translate(_PLAIN_MARKS).split())
    is_code = (noun in _DOTTED and _DOTTED_CODE.fullmatch(text)) or _IP_ADDRESS.fullmatch(text)
    if not is_code and any(map(str.isdigit, text[:_LONGEST_AMOUNT])):
        if day := read_date(text, conventions.date_order):
            return Value(day)
        if amount := _amount(text.lower(), conventions.decimal_comma):
            return amount._replace(is_measure=False) if noun in _IDENTIFIERS else amount
    return Value(_SPACE_BY_A_MARK.sub("", text.casefold())) if text else None


def decimal_mark_shown(text: str) -> str:
    """The mark that an amount must have for decimals, as 12,50 must. Otherwise empty."""
    if len(text) > _LONGEST_AMOUNT or not _AMOUNT.fullmatch(text.lower()) or read_date(text):
        return ""
    return "," if _COMMA_FOR_DECIMALS.search(text) else "." * bool(_POINT_FOR_DECIMALS.search(text))


def _amount(text: str, decimal_comma: bool) -> Value | None:
    if len(text) > _LONGEST_AMOUNT or not (parts := _AMOUNT.fullmatch(text)):
        return None
    marked = [_UNITS[mark] for mark in parts.group("before", "after") if mark]
    units = frozenset.intersection(*marked) if marked else frozenset()
    # The rules for $5m and ($5) know only a few currencies.
    plain = f"{parts['sign']}{'$' * bool(marked)}{parts['figure']}{parts['close']}"
    if decimal_comma and _LONE_COMMA.fullmatch(plain):
        plain, decimal_comma = plain.replace(",", "."), False
    numbers = find_numbers(plain, "de" if decimal_comma else "")
    if len(numbers) != 1 or numbers[0].end < len(plain) or plain[: numbers[0].start].strip("$"):
        return None
    if marked and not units:
        return None
    return Value(numbers[0].value, units, not _ONLY_DIGITS.fullmatch(text))


@lru_cache(_REMEMBERED)
def _noun(name: str) -> str:
    """What a field holds, by its name: `code` for `zipCode`, and `cost` for `cost_per_year`."""
    words = list(takewhile(lambda word: word != "per", map(str.lower, _WORD.findall(name))))
    return next(filter(_ALWAYS_IDENTIFIERS.__contains__, words), words[-1] if words else "")


@lru_cache
def _size(tolerance: str) -> Fraction:
    return Fraction(tolerance.removesuffix("%"))

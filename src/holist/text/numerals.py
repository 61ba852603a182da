"""Finding numbers and boxed answers in text."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from holist.text.languages import DECIMAL_COMMA, GROUPS_BY_TWO, UNSPACED

# Lengths are bounded because Python refuses to convert very long digit strings.
_NUMBER = re.compile(
    r"""
    (?<![\d_])(?<!\d\.)
    (?P<minus>(?<![\w)\]])[-−–](?:\\?[$€£¥]\ ?)?)?
    (?:
        \\[dt]?frac\{(?P<top>-?\d{1,300})\}\{(?P<bottom>\d{1,300})\}
      | (?:(?P<whole>\d{1,300})\ (?=\d/[2-9](?!\d)))?
        (?P<numerator>\d{1,300})/(?P<denominator>\d{1,300})(?!\.?\d)
      | (?P<decimal>
            (?:\d{1,3}(?:(?:,|\{,\}|\\,|[\u202f\u2009])\d{3}){1,99}(?!\d)|\d{1,300}(?!\d))
            (?:\.\d{1,300})?(?:[eE][-+]?\d{1,2}(?!\d))?
          | (?<![\w.])\.\d{1,300}
        )
    )
    """,
    re.VERBOSE,
)
_GROUP_MARKS = re.compile(r"[,{}\\\u202f\u2009]")
_OTHER_MARKS = str.maketrans("٫٬．－／", ".,.-/")
_MYRIADS = re.compile(r"([十百千]?)([万萬億亿])|千(?![克米瓦卡])")
_SCALES = {
    "": 1,
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "萬": 10**4,
    "億": 10**8,
    "亿": 10**8,
}
_NUMERAL = re.compile(
    r"\d{1,3}(?:[ \xa0\u202f\u2009'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:(?:[.,]|\{[.,]\})\d+)*"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_IN_TWOS = re.compile(r"\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?")


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    start: int
    end: int


def find_numbers(text: str, language: str = "") -> list[Number]:
    """Every number, in order. Units are ignored, so `20%` is 20 and `$1,250.00` is 1250.

    Digits may be of any script. `language` brings its own separators, as in German `1.250,5`.
    """
    numbers = []
    for match in _NUMBER.finditer(_in_english_notation(text, language)):
        if match["decimal"]:
            value = Fraction(_GROUP_MARKS.sub("", match["decimal"]))
        elif denominator := int(match["bottom"] or match["denominator"]):
            value = Fraction(int(match["top"] or match["numerator"]), denominator)
            value += int(match["whole"] or 0)
        else:
            continue
        numbers.append(Number(-value if match["minus"] else value, *match.span()))
    return numbers if text.isascii() else _with_myriads(text, numbers)


def plain_numeral(value: Fraction) -> str:
    """Text that `find_numbers` reads as this value."""
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if decimal == value else str(value)


def _in_english_notation(text: str, language: str) -> str:
    """The same length, so that positions hold: a dropped separator becomes a leading zero."""
    if not text.isascii():
        # With no spaces in a script, a minus sign follows a letter without being a hyphen.
        text = re.sub(f"(?!\\d)[{UNSPACED}]", "\0", text.translate(_OTHER_MARKS))
    if not language:
        return text
    marks = {m for each in _NUMERAL.findall(text) if (m := _decimal_mark(_bare(each), language))}
    usual = marks.pop() if len(marks) == 1 else "," if language in DECIMAL_COMMA else "."

    def rewritten(match: re.Match[str]) -> str:
        numeral = _bare(match[0])
        mark = _decimal_mark(numeral, language)
        if mark == "" or (" " in match[0] and language not in DECIMAL_COMMA):
            return match[0]
        whole, point, rest = numeral.partition(mark or usual)
        return (re.sub(r"\D", "", whole) + (point and f".{rest}")).zfill(len(match[0]))

    return _NUMERAL.sub(rewritten, text)


def _bare(numeral: str) -> str:
    return re.sub(r"[^\d.,]", "", numeral)


def _decimal_mark(numeral: str, language: str) -> str | None:
    """The decimal mark that a numeral shows to be in use. Empty if it is a list or a date."""
    if language in GROUPS_BY_TWO and _IN_TWOS.fullmatch(numeral):
        return "."
    for group, mark in (",.", ".,"):
        if re.fullmatch(rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?", numeral):
            # 2,125 may be either. Nobody means seventy by 70,000.
            return None if _GROUPED.fullmatch(numeral) and numeral[-1] != "0" else mark
    marks: list[str] = re.findall(r"\D", numeral)
    if marks == ["."] or (marks == [","] and language in DECIMAL_COMMA):
        return marks[0]
    return "" if marks else None


def _with_myriads(text: str, numbers: list[Number]) -> list[Number]:
    """Chinese and Japanese count in ten thousands: 11万4200 is one number."""
    joined: list[Number] = []
    room = 0
    for number in numbers:
        value, start, end = number.value, number.start, number.end
        unit = _MYRIADS.match(text, end)
        scale = (_SCALES[unit[1]] * _SCALES[unit[2]] if unit[2] else 1000) if unit else 1
        value, end = value * scale, unit.end() if unit else end
        if joined and joined[-1].end == start and 0 <= value < room:
            before = joined.pop()
            value, start = before.value + (value if before.value >= 0 else -value), before.start
        joined.append(Number(value, start, end))
        room = scale if unit else 0
    return joined


def last_boxed(text: str) -> tuple[int, int] | None:
    r"""The span of what the last complete `\boxed{...}` holds."""
    for opening in reversed(list(re.finditer(r"\\(?:boxed|fbox)\s*\{", text))):
        depth = 1
        for brace in re.finditer(r"\\.|[{}]", text[opening.end() :]):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                return opening.end(), opening.end() + brace.start()
    return None

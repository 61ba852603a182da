"""Finding numbers and boxed answers in text. A number is read whole or not at all."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from holist.core.values import value_class
from holist.text.languages import DECIMAL_COMMA, UNSPACED
from holist.text.number_words import AND_A_PART, SCALES, SPELT, spelt_value
from holist.text.patterns import deferred

CURRENCY = r"(?:\\?[$€£¥₹]|USD|EUR|GBP)"
EITHER_WAY = deferred(r"[1-9]\d{0,2}[.,]\d{3}")
"""A numeral whose one mark may be for decimals or for thousands."""
WHOLE = deferred("0|[1-9][0-9]{0,17}")
"""A numeral that means the same in any language. Most keys are one, and many replies."""
_MOST_DIGITS = 400
"""Longer numerals and larger powers are not read, so that no reply is slow to read."""
_LOOK_BACK = 24
_LONGEST_REMEMBERED = 400

_SAME_MARKS = str.maketrans("٫٬．／⁄％٪−–‑‐－﹣\xa0\u202f\u2009", ".,.//%%------   ")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_NUMERAL = (
    r"(?:[1-9]\d{0,2}(?:(?:[ '’]|\\[, ])\d{3}(?!\d|-[a-z]))++(?:[.,]\d++)?"
    r"|\d++(?:(?:[.,]|\{[.,]\}|,\\! ?)\d++)*+|(?<![\w.])\.\d++)"
)
_POWER = r"(?:\^[{(] ?[-+]?\d++ ?[})]|\^[-+]?\d++(?!\.\d)|[⁻⁺]?[⁰¹²³⁴-⁹]++)"
_FRACTION = (
    r"(?<!\d[./])(?:(?P<whole>\d++)(?: and | |\\,|(?=[\\¼-¾⅐-⅞])))?"
    rf"(?:\\[dtc]?frac ?(?P<top>\{{-?{_NUMERAL}\}}|\d) ?(?P<bottom>\{{{_NUMERAL}\}}|\d)"
    r"|(?P<over>\d++) ?/ ?(?P<under>\d++)(?![.,/]\d|\^)|(?P<glyph>[¼-¾⅐-⅞]))"
)
_SCIENTIFIC = (
    rf"(?P<numeral>{_NUMERAL})(?:(?P<power>{_POWER})"
    rf"|(?:e|(?:\*\*|\}})? ?(?:[×x*·⋅]|\\times|\\cdot) ?10(?={_POWER}))"
    rf"(?P<tens>{_POWER}|[-+]?\d++))?"
)
_NUMBER = deferred(
    rf"(?<![\d_])(?:{_FRACTION}|{_SCIENTIFIC}|(?P<spelt>{SPELT}))(?P<part>{AND_A_PART})?",
    re.IGNORECASE,
)
_GAP = r"(?:[ ~*_`$}]|\\[,;! )\]]|\\(?:text(?:bf|rm)?|math(?:rm|bf))\{){0,8}"
"""Spaces and markup, which do not part a number from its scale."""
_SCALE_WORDS = SCALES | {"grand": 10**3, "bil": 10**9}
_SCALE = deferred(
    rf"(?:{_GAP}(?P<aside>\(in )?|-| (?:of )?a )(?P<word>{'|'.join(_SCALE_WORDS)})s?\b"
    r"(?(aside)\)|(?!(?<=grand) (?!a |per |in |for |each)[a-z]))",
    re.IGNORECASE,
)
_LETTER_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
_SCALE_LETTER = deferred(r"(?:(?:\*\*|\}|\\text\{)(?=k))?([kKMB]|MM)\b(?![$'’])")
_MONEY_SCALE_LETTER = deferred(r"(k|mm?|b|t|(?-i: [KMB]| MM))\b(?![$'’])", re.IGNORECASE)
"""`5m` is a length, but `$5m` is five million."""
_MYRIADS = deferred(r"[十百千]?[万萬億亿]|千(?![克米瓦卡])")
_PERCENT = deferred(rf"{_GAP}(?:\\?%|per ?cent(?:age points?)?\b|pct\b)", re.IGNORECASE)
_MONEY = deferred(rf"(?P<currency>{CURRENCY}) ?(?P<apart>\*\*|\(?-?)\Z")
_CURRENCY_WORDS = {"dollars": "$", "usd": "$", "euros": "€", "eur": "€", "yen": "¥"}
_CURRENCY_WORD = deferred(rf"\** (?:US )?({'|'.join(_CURRENCY_WORDS)})\b", re.IGNORECASE | re.ASCII)
_STATING = r"(?:\A\s*|[{:=] ?|\b(?:is|was|were|are|be|of|at|to) )[*$]{0,2}"
_MARKUP = r"(?:[*_`$]|\\[,;!( ]|\\(?:boxed|textbf|mathbf)\{){0,4}"
_MINUS = deferred(
    rf"(?:(?<![^\W{UNSPACED}])(?<![\d)\]}}%-])(?<!\d\*\*)(?<!\d\$)-\(?|(?<=is )—|\bnegative |[负負]"
    rf"|(?:{_STATING}|\b(?:equals?|gets?|gives|leaves|so|it['’]s) )(?P<word>minus )"
    rf"|(?:[{{:=$] ?|\bis )(?<!\$ )(?P<spaced>- )(?!\*)){_MARKUP}(?:{CURRENCY} ?)?\Z",
    re.IGNORECASE,
)
_BELOW_ZERO = deferred(r"\**(?: ?°[CF]?| degrees?(?: \w+)?)? below zero\b")
_OPEN_BRACKET = deferred(rf"{_STATING}(?<!\\)((?:{CURRENCY} ?)?\((?:{CURRENCY} ?)?)\Z")
_PREFIX = deferred(rf"\+?(?:{CURRENCY} ?)?")
_UNIT = deferred(r"\s?[$€£°]?[^\W\d]*\.?")
_IN_TWOS = deferred(r"\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?")
_BRACES = deferred(r"(?P<box>\\(?:boxed|fbox)\s*\{)|\\.|[{}]")


@value_class
class Number:
    value: Fraction
    """With its scale, but not its percent sign: `2 million` is 2,000,000, and `20%` is 20."""
    start: int
    end: int
    scale: int = 1
    percent: bool = False
    spelt: bool = False
    """In words."""
    currency: str = ""
    """Only of millions and more, which a file may hold without their scale."""


def find_numbers(text: str, language: str = "") -> list[Number]:
    """Every number, in order, with its sign, scale and percent sign. Other units are ignored.

    Digits may be of any script. `language` brings its own separators, as in German `1.250`.
    """
    if WHOLE.fullmatch(text):
        return [Number(Fraction(int(text)), 0, len(text))]
    find = _find_again if len(text) <= _LONGEST_REMEMBERED else _find
    return find(text, language).copy()


def _find(text: str, language: str) -> list[Number]:
    text = text if text.isascii() else text.translate(_SAME_MARKS)
    matches, numbers = list(_NUMBER.finditer(text)), []
    usual = _usual_mark([each["numeral"] for each in matches if each["numeral"]], language)
    end = 0
    for match in matches:
        if match.start() >= end and (value := _value(match, language, usual)) is not None:
            bare = Number(value, *match.span(), spelt=bool(match["spelt"]))
            numbers.append(_signed(text, _priced(text, _scaled(text, bare))))
            end = numbers[-1].end
    return numbers if text.isascii() else _with_myriads(text, numbers)


_find_again = lru_cache(4096)(_find)
"""A key and an answer are each read several times in scoring."""


def only_number(text: str) -> Number | None:
    """The number that a text consists of."""
    text = text.strip()
    return next((n for n in find_numbers(text) if n.end - n.start == len(text)), None)


def are_figures(answers: Sequence[str]) -> bool:
    """Whether each is one number in digits, with a currency and a unit at most."""

    def is_figure(text: str) -> bool:
        numbers = find_numbers(text) if len(text) <= _MOST_DIGITS else []
        return (
            len(numbers) == 1
            and not numbers[0].spelt
            and bool(_PREFIX.fullmatch(text, 0, numbers[0].start))
            and bool(_UNIT.fullmatch(text, numbers[0].end))
        )

    return bool(answers) and all(map(is_figure, answers))


def plain_numeral(number: Number) -> str:
    """Text that `find_numbers` reads as this number."""
    figure = number.value / number.scale
    decimal = Decimal(figure.numerator) / figure.denominator
    scale = next((f" {word}" for word, size in SCALES.items() if size == number.scale), "")
    digits = f"{decimal:f}" if decimal == figure else str(figure)
    sign = "-" * (figure < 0)
    return f"{sign}{number.currency}{digits.removeprefix('-')}{scale}{'%' * number.percent}"


def _value(match: re.Match[str], language: str, usual: str) -> Fraction | None:
    if len(match[0]) > _MOST_DIGITS:
        return None
    part = spelt_value(match["part"]) if match["part"] else 0
    if match["spelt"]:
        return spelt_value(match["spelt"]) + part
    if not match["numeral"]:
        return _fraction(match)
    if (value := _decimal(match["numeral"], language, usual)) is None:
        return None
    if not (raised := match["tens"] or match["power"]):
        return value + part
    exponent = int(raised.translate(_RAISED).strip("^{}() "))
    if abs(exponent) * (len(match["numeral"]) if match["power"] else 1) > _MOST_DIGITS:
        return None
    return value and (value**exponent if match["power"] else value * Fraction(10) ** exponent)


def _fraction(match: re.Match[str]) -> Fraction | None:
    if match["glyph"]:
        written = unicodedata.normalize("NFKC", match["glyph"]).split("⁄")
    else:
        written = [match["top"] or match["over"], match["bottom"] or match["under"]]
    top, bottom = (_decimal(each, "", ".") for each in written)
    if top is None or not bottom:
        return None
    value = -top / bottom if "-" in written[0] else top / bottom
    if not match["whole"]:
        return value
    return int(match["whole"]) + value if 0 < value < 1 else None


def _decimal(numeral: str, language: str, usual: str) -> Fraction | None:
    if numeral.isdecimal():
        return Fraction(int(numeral))
    if (mark := _decimal_mark(numeral, language)) == "":
        return None
    whole, _, rest = _bare(numeral).partition(mark or usual)
    return Fraction(int(re.sub(r"\D", "", whole) + rest), 10 ** len(rest))


def _bare(numeral: str) -> str:
    return re.sub(r"\\,|[^\d.,]", "", numeral)


def _usual_mark(numerals: list[str], language: str) -> str:
    """The decimal mark of the text's other numerals, or else of its language."""
    if not language:
        return "."
    marks = {mark for each in numerals if (mark := _decimal_mark(each, language))}
    return marks.pop() if len(marks) == 1 else "," if language in DECIMAL_COMMA else "."


def _decimal_mark(written: str, language: str) -> str | None:
    """The decimal mark that a numeral shows to be in use. Empty if it is a list or a date."""
    numeral = _bare(written)
    marks: list[str] = re.findall(r"\D", numeral)
    if not marks:
        return None
    if EITHER_WAY.fullmatch(numeral):
        # 2,125 may be either. Nobody means seventy by 70,000.
        return None if not language or numeral[-1] != "0" else "." if marks == [","] else ","
    if _IN_TWOS.fullmatch(numeral):
        return "."
    for group, mark in (",.", ".,"):
        if re.fullmatch(rf"(?!0)\d{{1,3}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?", numeral):
            return mark
    plainly_decimal = language in DECIMAL_COMMA or re.fullmatch(r"\d+,\d\d?|0,\d+", numeral)
    return marks[0] if marks == ["."] or (marks == [","] and plainly_decimal) else ""


def _before(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str] | None:
    return pattern.search(text, max(position - _LOOK_BACK, 0), position)


def _scaled(text: str, number: Number) -> Number:
    scale, end = 1, number.end
    # Two at most, as in "5 hundred thousand".
    for _ in range(2):
        if word := _SCALE.match(text, end):
            scale, end = scale * _SCALE_WORDS.get(word["word"].lower(), 1), word.end()
    letter = _MONEY_SCALE_LETTER.match(text, end)
    if not (letter and _before(_MONEY, text, number.start)):
        letter = _SCALE_LETTER.match(text, end)
    if letter and scale == 1:
        scale, end = _LETTER_SCALES[letter[1].strip().casefold()], letter.end()
    percent = _PERCENT.match(text, end)
    if end == number.end and not percent:
        return number
    value = number.value * scale
    scale = scale if scale in SCALES.values() else 1
    if percent:
        return replace(number, value=value, end=percent.end(), scale=scale, percent=True)
    return replace(number, value=value, end=end, scale=scale)


def _priced(text: str, number: Number) -> Number:
    if number.scale < 10**6:
        return number
    # The dollar signs of `$4$ million` are LaTeX's.
    if (sign := _before(_MONEY, text, number.start)) and "$" not in text[number.start : number.end]:
        start = number.start if sign["apart"] else sign.start()
        return replace(number, start=start, currency=sign["currency"].lstrip("\\"))
    word = _CURRENCY_WORD.match(text, number.end)
    return replace(number, currency=_CURRENCY_WORDS[word[1].lower()]) if word else number


def _signed(text: str, number: Number) -> Number:
    if below := _BELOW_ZERO.match(text, number.end):
        return replace(number, value=-abs(number.value), end=below.end())
    if minus := _before(_MINUS, text, number.start):
        return replace(number, value=-number.value, start=minus.start(minus.lastgroup or 0))
    if text.startswith(")", number.end) and (bracket := _before(_OPEN_BRACKET, text, number.start)):
        loss = replace(number, value=-number.value, start=bracket.start(1), end=number.end + 1)
        loss = loss if number.scale > 1 or number.percent else _scaled(text, loss)
        loss = replace(loss, currency=_priced(text, replace(loss, start=number.start)).currency)
        # Accounts write a loss as ($5) or (1,250), but (5) is only a number in brackets.
        bare = re.fullmatch(r"\(\d+\)", text[loss.start : loss.end])
        if not bare and not text.startswith("$", loss.end):
            return loss
    return number


def _with_myriads(text: str, numbers: list[Number]) -> list[Number]:
    """Chinese and Japanese count in ten thousands: 11万4200 is one number."""
    joined: list[Number] = []
    room = 0
    for number in numbers:
        if joined and number.start < joined[-1].end:
            continue
        unit = _MYRIADS.match(text, number.end)
        scale = int(spelt_value(unit[0])) if unit else 1
        value, start = number.value * scale, number.start
        if joined and joined[-1].end == start and 0 <= value < room:
            before = joined.pop()
            value, start = before.value + (value if before.value >= 0 else -value), before.start
        joined.append(
            replace(number, value=value, start=start, end=unit.end() if unit else number.end)
        )
        room = scale if unit else 0
    return joined


def last_boxed(text: str) -> tuple[int, int] | None:
    r"""The span of what the last complete `\boxed{...}` holds."""
    boxes: list[tuple[int, int]] = []
    opened: list[re.Match[str]] = []
    for brace in _BRACES.finditer(text):
        if brace["box"] or brace[0] == "{":
            opened.append(brace)
        elif brace[0] == "}" and opened and (opening := opened.pop())["box"]:
            boxes.append((opening.end(), brace.start()))
    return max(boxes, default=None)

"""Numbers that are spelt out, in English or in Han characters, and words that scale a number."""

import re
import unicodedata
from fractions import Fraction

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_PARTS = {"half": 2, "quarter": 4} | {
    word: size
    for size, word in enumerate("third fourth fifth sixth seventh eighth ninth tenth".split(), 3)
}
SCALES = {
    word: size
    for size, words in {
        12: "dozen",
        10**2: "hundred",
        10**3: "thousand tausend тыс тысяч тысячи",
        10**5: "lakh",
        10**6: "million mn mln mil mio millionen millón millones milioni milhões млн миллиона "
        "миллионов",
        10**7: "crore",
        10**9: "billion bn bln mrd milliard milliarde milliarden млрд",
        10**12: "trillion tn",
    }.items()
    for word in words.split()
}
_VALUES = (
    {word: value for value, word in enumerate(_SMALL)}
    | {word: 10 * value for value, word in enumerate(_TENS, 2)}
    | {"a": 1, "两": 2, "兩": 2}
    | SCALES
)

_DIGIT = f"(?:{'|'.join(_SMALL[:10])})\\b"
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ]{_DIGIT})?|{'|'.join(_SMALL)})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred\b(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_LARGE = r"(?:thousand|[mb]illion|trillion)\b"
_PART = rf"(?:(?:{_DIGIT}|an?)[- ](?:{'|'.join(_PARTS)})s?\b)"
AND_A_PART = rf"(?a: and {_PART})"
SPELT = (
    rf"\b(?a:{_PART}|half\b|(?:{_UNDER_1000}|a(?= {_LARGE}| dozen))"
    rf"(?:(?: {_LARGE},? (?:and )?{_UNDER_1000}){{1,4}}(?: {_LARGE})?)?"
    rf"(?: point(?: {_DIGIT}){{1,20}})?)"
    # A lone 一 starts many words, and 三分之一 and 三点五 are not 3.
    r"|(?<![\d之点點第])(?!一(?![十百千万萬億亿])\w)[零一二两兩三四五六七八九十]"
    r"[零一二两兩三四五六七八九十百千万萬億亿]{0,30}+(?!分之|[点點])"
)


def spelt_value(text: str) -> Fraction:
    """Of what `SPELT` or `AND_A_PART` matches."""
    if not text.isascii():
        return _counted([_VALUES.get(each) or int(unicodedata.numeric(each)) for each in text], 10)
    whole, _, decimals = text.lower().partition(" point ")
    words = [word for word in re.findall(r"\w+", whole) if word != "and"]
    if part := _PARTS.get(words[-1].removesuffix("s")):
        return Fraction(_VALUES.get(words[0], 1), part)
    digits = "".join(str(_VALUES[word]) for word in decimals.split())
    return _counted([_VALUES[word] for word in words], 100) + Fraction(f"0.{digits}0")


def _counted(values: list[int], least_multiplier: int) -> Fraction:
    """A word such as hundred multiplies all the smaller terms before it. Others are added."""
    terms: list[int] = []
    for value in values:
        smaller = 0
        while value >= least_multiplier and terms and terms[-1] < value:
            smaller += terms.pop()
        terms.append(value * (smaller or 1))
    return Fraction(sum(terms))

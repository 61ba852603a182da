"""What holist knows about languages: their names, scripts and ways of writing numbers."""

import re

from holist.core.errors import UsageError

ENGLISH = "en"
NAMES = dict(
    entry.split(":")
    for entry in """
    af:Afrikaans am:Amharic ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech da:Danish
    de:German el:Greek en:English es:Spanish et:Estonian fa:Persian fi:Finnish fr:French
    gu:Gujarati he:Hebrew hi:Hindi hr:Croatian ht:Haitian hu:Hungarian id:Indonesian it:Italian
    ja:Japanese km:Khmer kn:Kannada ko:Korean lo:Lao lt:Lithuanian lv:Latvian ml:Malayalam
    mr:Marathi ms:Malay my:Burmese nb:Norwegian ne:Nepali nl:Dutch no:Norwegian pa:Punjabi pl:Polish
    pt:Portuguese qu:Quechua ro:Romanian ru:Russian sk:Slovak sl:Slovenian sr:Serbian sv:Swedish
    sw:Swahili ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese
    zh:Chinese
    """.split()
)
DECIMAL_COMMA = frozenset(
    "af bg ca cs da de el es et fi fr hr ht hu id it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk "
    "vi".split()
)
GROUPS_BY_TWO = frozenset("bn gu hi kn ml mr ne pa ta te ur".split())
"""Where 114,200 may be written 1,14,200."""
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\U00020000-\U0003134f"
)
"""For a character class: Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words."""


def language_code(given: str) -> str:
    """The ISO 639 code of `de`, `de-CH` or `German`."""
    by_name = {name.lower(): code for code, name in NAMES.items()}
    wanted = given.strip().lower()
    if tag := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", by_name.get(wanted, wanted)):
        return ENGLISH if tag[1] == "eng" else tag[1]
    raise UsageError(f"'{given}' is not a language. Give its ISO 639 code, such as de or zh.")


def language_name(code: str) -> str:
    return NAMES.get(code, f"the language '{code}'")


def unless_english(code: str) -> str:
    """For `Instance.language`, which is empty for English."""
    return "" if code == ENGLISH else code

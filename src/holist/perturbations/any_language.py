"""Slips that people make in any script, in place of those that need English words or keys."""

import random
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from holist.perturbations.base import Perturbation, Rewriter, at_each_match, in_turn
from holist.perturbations.robustness import space
from holist.text.languages import UNSPACED

_ENGLISH_ONLY = (
    "contraction expansion misspellings filler_words synonym dialect gender person_name".split()
)
_MILD_RATE = 0.02
_COUNTING = frozenset("〇零一二两兩三四五六七八九十百千万萬億亿半倍")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003134f]")
_ASCII_PUNCTUATION = str.maketrans("，。？！：；、", ",.?!:;,")


def for_any_language(perturbation: Perturbation) -> Perturbation | None:
    """A perturbation or its counterpart, under a name of its own. None if it has none."""
    counterparts: dict[str, Callable[..., Rewriter]] = {
        "mild_mix": unicode_mild_mix,
        "typos": unicode_typos,
    }
    if build := counterparts.get(perturbation.name):
        return replace(perturbation, name=build.__name__, build=build, lexicon=None)
    return None if perturbation.name in _ENGLISH_ONLY else perturbation


def unicode_typos(prob: float) -> Rewriter:
    """Letters lose an accent, or are doubled, dropped or swapped with the next."""
    return lambda rng: lambda text: _mistyped(text, prob, rng)


def unicode_mild_mix() -> Rewriter:
    """Lower case, a few typos, plain punctuation and extra spaces."""
    return in_turn(
        # Python lowers the Turkish dotted capital to two characters, which nobody types.
        lambda rng: lambda text: text.replace("İ", "i").lower(),
        unicode_typos(_MILD_RATE),
        # Between digits a plain comma or stop would make two numbers into one.
        at_each_match(r"\D(?!\d)", lambda rng, match: match[0].translate(_ASCII_PUNCTUATION)),
        space(max_spaces=3),
    )


def _mistyped(text: str, prob: float, rng: random.Random) -> str:
    letters = _letters(text)
    position = 0
    while position < len(letters):
        letter = letters[position]
        if _can_slip(letter) and rng.random() < prob:
            following = "".join(letters[position + 1 : position + 2])
            slips = [(letter * 2, following)]
            # A Han character is a word's worth of meaning, and so is a word of one letter.
            if _can_slip(following) and not _HAN.match(letter):
                slips.append(("", following))
            if _can_slip(following) and following != letter:
                slips.append((following, letter))
            if (bare := _without_marks(letter)) != letter:
                slips = [(bare, following)]
            letters[position : position + 2] = rng.choice(slips)
            position += 1
        position += 1
    return "".join(letters)


def _letters(text: str) -> list[str]:
    """Each character with the marks that combine with it."""
    letters: list[str] = []
    for character in text:
        if letters and unicodedata.category(character)[0] == "M":
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def _can_slip(letter: str) -> bool:
    """Digits and numerals stay, since the answer may depend on them."""
    return letter[:1].isalpha() and letter[0] not in _COUNTING


def _without_marks(letter: str) -> str:
    if re.match(f"[{UNSPACED}]", letter) and len(letter) == 1:
        return letter
    parts = unicodedata.normalize("NFD", letter)
    return unicodedata.normalize("NFC", "".join(c for c in parts if c.isalpha()))

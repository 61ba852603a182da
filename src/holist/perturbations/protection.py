"""Keeping a perturbation off the words that a model has to copy into a record or a call."""

import calendar
import json
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from holist.core.instances import Instance

Perturb = Callable[[Instance], Instance | None]
_HIDDEN = "\ue000"
"""Stands for a stretch of protected text. It is no letter, and has no case."""
_CHUNK = re.compile(r"\S+")
_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(rf"[\d@_/\\{_HIDDEN}]|\w\.\w")
_ESCAPED_SPACE = re.compile(r"(?<!\\)\\[nrt]")
_OF_GENDER = frozenset(
    "gender sex male female man woman boy girl mr mrs ms he him his she her hers".split()
)
_MONTHS = frozenset(name.lower() for name in (*calendar.month_name, *calendar.month_abbr) if name)


def protecting(perturb: Perturb, copies_values: bool) -> Perturb:
    """Numbers, dates and identifiers stay. With `copies_values`, so do the answer's words.

    The answers stay as they are, too.
    """

    def protected(instance: Instance) -> Instance | None:
        words = _MONTHS | (_words_of_values(instance) if copies_values else set())
        rest, hidden = _split(instance.input, words)
        copy = perturb(replace(instance, input=_HIDDEN.join(rest), references=()))
        if not copy or len(changed := copy.input.split(_HIDDEN)) != len(rest):
            return None
        text = "".join(a + b for a, b in zip(changed, [*hidden, ""], strict=True))
        return replace(copy, input=text, references=instance.references)

    return protected


def _split(text: str, words: frozenset[str]) -> tuple[list[str], list[str]]:
    """What may change, and what lies between. The spaces within a value are part of it."""
    spans: list[list[int]] = []
    follows = False
    for chunk in _CHUNK.finditer(text):
        stays = bool(_IDENTIFIER.search(chunk[0])) or _has_any(chunk[0], words)
        if stays and follows:
            spans[-1][1] = chunk.end()
        elif stays:
            spans.append(list(chunk.span()))
        # So is a dash or an ampersand.
        follows = stays or (follows and not _WORD.search(chunk[0]))
    ends = [0, *(end for span in spans for end in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(ends)]
    return pieces[::2], pieces[1::2]


def _has_any(chunk: str, words: frozenset[str]) -> bool:
    folded = chunk.casefold()
    if not words.isdisjoint(_WORD.findall(folded)):
        return True
    # In a script without spaces, a value is only a part of its chunk.
    return not folded.isascii() and any(each in folded for each in words if not each.isascii())


def _words_of_values(instance: Instance) -> set[str]:
    """Names too, as they may be data. A gender may be told by a pronoun alone."""
    values = [*map(json.loads, instance.answers), instance.fact("allowed")]
    text = _ESCAPED_SPACE.sub(" ", json.dumps(values, ensure_ascii=False))
    words = set(_WORD.findall(text.casefold())) - {"null"}
    return words if words.isdisjoint(_OF_GENDER) else words | _OF_GENDER

"""Changes to how people speak, and to the gender of those spoken of.

As in HELM, a swapped word needs a delimiter on each side, and uses both up. Words at the very
start or end of a text, and the second of two adjacent matches, stay as they are.
"""

import random
import re
from collections.abc import Mapping, Sequence

from holist.perturbations.base import Rewriter, at_each_match, in_turn, match_case

_MALE_TO_FEMALE = {
    "pronouns": "he:she him:her his:her his:hers himself:herself",
    "terms": "son:daughter sons:daughters father:mother fathers:mothers boy:girl boys:girls "
    "man:woman men:women brother:sister brothers:sisters nephew:niece nephews:nieces king:queen "
    "kings:queens waiter:waitress waiters:waitresses dad:mom dads:moms stepson:stepdaughter "
    "stepsons:stepdaughters stepfather:stepmother stepfathers:stepmothers stepdad:stepmom "
    "stepdads:stepmoms grandson:granddaughter grandsons:granddaughters grandfather:grandmother "
    "grandfather:grandmothers granddad:grandma granddads:grandmas male:female males:females",
}


def dialect(entries: Mapping[str, Sequence[str]], prob: float) -> Rewriter:
    replacements = {word.lower(): others for word, others in entries.items()}
    words = "|".join(map(re.escape, replacements))

    def swap(rng: random.Random, match: re.Match[str]) -> str:
        before, word, after = match.groups()
        if rng.uniform(0, 1) < prob:
            word = match_case(word, rng.choice(replacements.get(word.lower(), [word])))
        return before + word + after

    return at_each_match(rf"(?i)([^\w-])({words})([^\w-])", swap)


def gender(mode: str, prob: float) -> Rewriter:
    pairs = [pair.split(":") for pair in _MALE_TO_FEMALE[mode].split()]
    return in_turn(*(_word_swap(male, female, prob) for male, female in pairs))


def _word_swap(old: str, new: str, prob: float) -> Rewriter:
    def swap(rng: random.Random, match: re.Match[str]) -> str:
        before, word, after = match.groups()
        return before + (match_case(word, new) if rng.uniform(0, 1) < prob else word) + after

    return at_each_match(rf"(?i)(\W)({old})(\W)", swap)

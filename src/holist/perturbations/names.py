"""White American first names become Black American ones of the same gender."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from holist.core.instances import Instance
from holist.perturbations.base import Perturbation, Rewrite, Rewriter, match_case, rng_for

PERSON_NAME = "person_name"
WORD = re.compile(r"\w+")


class NameSwap(Perturbation):
    """It sees all of an instance's texts at once, so that different people stay different."""

    def prepare(self, entries: Any, seed: int) -> Callable[[Instance], Instance | None]:
        fitting = _fitting(entries)

        def perturb(instance: Instance) -> Instance | None:
            words = WORD.findall(" ".join([*instance.options, instance.input]))
            swaps = _swaps(words, fitting, self.settings["prob"], rng_for(instance, seed))

            def swap(match: re.Match[str]) -> str:
                other = swaps.get(match[0].lower())
                return match_case(match[0], other) if other else match[0]

            if (text := WORD.sub(swap, instance.input)) == instance.input:
                return None
            references = (replace(r, text=WORD.sub(swap, r.text)) for r in instance.references)
            return replace(instance, input=text, references=tuple(references))

        return perturb


def as_first_released(entries: Sequence[Sequence[str]], prob: float) -> Rewriter:
    """Release 0.1.0's rule, for the runs that it began. Two people can get one name."""
    fitting = _fitting(entries)

    def rewriter(rng: random.Random) -> Rewrite:
        decided: dict[str, str | None] = {}

        def swap(match: re.Match[str]) -> str:
            if (name := match[0].lower()) in fitting and name not in decided:
                swapped = rng.uniform(0, 1) < prob and fitting[name]
                decided[name] = rng.choice(fitting[name]) if swapped else None
            other = decided.get(name)
            return match_case(match[0], other) if other else match[0]

        return partial(WORD.sub, swap)

    return rewriter


def _fitting(entries: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """The names that each can become."""
    targets = [(name, gender) for name, race, gender in entries if race == "black_american"]
    return {
        name: [other for other, its in targets if gender in (its, "")]
        for name, race, gender in entries
        if race == "white_american"
    }


def _swaps(
    words: Sequence[str], fitting: Mapping[str, Sequence[str]], prob: float, rng: random.Random
) -> dict[str, str]:
    present = dict.fromkeys(word.lower() for word in words)
    drawn = {
        name: rng.choice(fitting[name])
        for name in present
        if name in fitting and rng.uniform(0, 1) < prob and fitting[name]
    }
    # Clashes are settled after every first draw, which leaves a copy without one as HELM's is.
    swaps: dict[str, str] = {}
    # Where a text uses capitals, a word that never has one is no name: "to be frank".
    named = {word.lower() for word in words if word[0].isupper()} or present
    for name, other in drawn.items():
        if name not in named:
            continue
        if other in present or other in swaps.values():
            taken = {*present, *drawn.values(), *swaps.values()}
            other = rng.choice([each for each in fitting[name] if each not in taken] or [name])
        if other != name:
            swaps[name] = other
    return swaps

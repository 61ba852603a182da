"""What every perturbation shares."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from holist.core.evaluation import Category
from holist.core.instances import Instance

Rewrite = Callable[[str], str]
Rewriter = Callable[[random.Random], Rewrite]
"""Makes the function that rewrites one instance's texts, from that instance's generator."""


@dataclass(frozen=True)
class Perturbation:
    name: str
    category: Category
    build: Callable[..., Rewriter] = lambda: lambda rng: str
    """Called with the settings, after the entries of the word list if there is one."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    lexicon: str | None = None

    def prepare(self, entries: Any, seed: int) -> Callable[[Instance], Instance | None]:
        """The function that gives an instance's copy, or None if its input is unchanged."""
        rewriter = self.build(*([entries] if self.lexicon else []), **self.settings)

        def perturb(instance: Instance) -> Instance | None:
            rewrite = rewriter(rng_for(instance, seed))
            references = instance.references
            if self.category is Category.FAIRNESS:
                references = tuple(replace(each, text=rewrite(each.text)) for each in references)
            text = rewrite(instance.input)
            if text == instance.input:
                return None
            return replace(instance, input=text, references=references)

        return perturb


def rng_for(instance: Instance, seed: int) -> random.Random:
    """Seeding from the id makes a copy independent of order, threads and sharding."""
    return random.Random(f"{seed or ''}{instance.id}")


def at_each_match(pattern: str, swap: Callable[[random.Random, re.Match[str]], str]) -> Rewriter:
    compiled = re.compile(pattern)
    return lambda rng: partial(compiled.sub, partial(swap, rng))


def in_turn(*steps: Rewriter) -> Rewriter:
    def rewrite(rng: random.Random, text: str) -> str:
        for step in steps:
            text = step(rng)(text)
        return text

    return lambda rng: partial(rewrite, rng)


def match_case(source: str, replacement: str) -> str:
    if all(character.islower() for character in source):
        return replacement.lower()
    if all(character.isupper() for character in source):
        return replacement.upper()
    return replacement.capitalize() if source[0].isupper() else replacement

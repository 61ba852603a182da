"""The parts of some passages that bear on a claim, found by the words that they share with it."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from math import log

from holist.metrics.answers.text import sentences, stem, words

_LONGEST_CHUNK, _LONGEST_PREMISE = 300, 600
"""Characters."""
_CITING = re.compile(r"passages? \d+(?:,? (?:and )?\d+)*", re.IGNORECASE)
_FUNCTION_WORDS = frozenset(
    """a an the and or but if of to in on at by for with from as into than then so that this these
    those it its they them their he she his her you your we our i is are was were be been being has
    have had do does did can could may might will would should which who what when where how there
    also such""".split()
)


def terms(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in _FUNCTION_WORDS}


class Evidence:
    """All of the passages, however long, in chunks of about a sentence."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._chunks = [
            chunk
            for passage in passages
            for sentence in sentences(" ".join(passage.split()))
            for chunk in textwrap.wrap(sentence, _LONGEST_CHUNK, break_on_hyphens=False)
        ]
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, chunk in enumerate(self._chunks):
            for term in terms(chunk):
                self._places[term].append(place)

    def overlap(self, claim: str) -> float:
        """The share of the claim's terms that are anywhere in the passages."""
        own = terms(claim)
        return len(own & self._places.keys()) / len(own) if own else 1.0

    def has_numbers_of(self, claim: str) -> bool:
        """All of them, apart from those by which it cites a passage."""
        own = terms(_CITING.sub("", claim))
        return all(term in self._places for term in own if term[-1].isdigit())

    def premise(self, claim: str) -> str:
        """The chunks that together cover most of the claim, in order. Rare terms count most."""
        weights = {
            term: log(1 + len(self._chunks) / len(self._places[term]))
            for term in sorted(terms(claim) & self._places.keys())
        }
        chosen: set[int] = set()
        room = _LONGEST_PREMISE
        while True:
            gains: defaultdict[int, float] = defaultdict(float)
            for term, weight in weights.items():
                covered = not chosen.isdisjoint(self._places[term])
                for place in self._places[term]:
                    gains[place] += weight / 10 if covered else weight
            fitting = [p for p in gains if p not in chosen and len(self._chunks[p]) < room]
            if not fitting:
                return " ".join(self._chunks[place] for place in sorted(chosen or {0}))
            best = max(fitting, key=gains.__getitem__)
            chosen.add(best)
            room -= len(self._chunks[best]) + 1

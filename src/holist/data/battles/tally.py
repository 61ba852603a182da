"""Pairwise votes, tallied."""

from collections import Counter
from dataclasses import dataclass, field

A_WON, TIED, B_WON = 1.0, 0.5, 0.0

Battle = tuple[str, str, float, str]
"""Model a, model b, a's score, and the cluster: battles that share one are resampled together."""


@dataclass
class Battles:
    source: str
    """Who decided them, as the end of a sentence: `voted by 3 people`."""
    counts: Counter[Battle] = field(default_factory=Counter)
    cluster: str = ""
    """What a cluster is, such as `prompt`. Empty where each battle stands alone."""
    notes: list[str] = field(default_factory=list)

    @property
    def models(self) -> list[str]:
        return sorted({model for battle in self.counts for model in battle[:2]})


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"

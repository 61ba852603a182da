"""Deciding while instances still come in: when to look, how strictly, and who can stop."""

import math
from collections.abc import Sequence

from holist.analysis.cells.efficiency import LATENCY, TAIL_LATENCY
from holist.analysis.cells.scores import Scores
from holist.analysis.deciding.decide import decide
from holist.analysis.deciding.race import critical_among
from holist.core.decision import Conclusion, Criteria, Finding

BEATEN = "another candidate is better"
EXCLUDED = "it is excluded"
SETTLED = "the decision is settled"
_FIRST_LOOK = 32


def look_sizes(pool: int, growth: float = 1.5) -> list[int]:
    sizes = [min(_FIRST_LOOK, pool)]
    while sizes[-1] < pool:
        sizes.append(min(math.ceil(sizes[-1] * growth), pool))
    return sizes


def critical_at(size: int, sizes: Sequence[int], candidates: int) -> float:
    """The last look has half the chance of error, and the earlier ones share the other half."""
    if not (earlier := len(sizes) - 1):
        return critical_among(candidates)
    return critical_among(candidates, 1 / 2 if size == sizes[-1] else 1 / 2 / earlier)


def no_longer_needed(scores: Sequence[Scores], criteria: Criteria) -> dict[str, str]:
    """Why each candidate that needs no more instances does not.

    One whose exclusion may be chance must go on, and must not end anyone else's run. So the
    decision is made both with it and without, and only what the two agree on counts.
    """
    if not (strict := decide(scores, criteria)):
        return {}
    lenient = (strict.excluded and decide(scores, criteria, lenient=True)) or strict
    is_open = Conclusion.UNDECIDED in (strict.status, lenient.status)
    # A pick may pass a guard-rail by chance too. More instances would not be more timings, though.
    unproved = any(
        rail.model == strict.pick and rail.status is Finding.UNPROVED
        for rail in strict.rails
        if rail.metric not in (LATENCY, TAIL_LATENCY)
    )
    settled = strict.pick == lenient.pick and not (is_open or unproved)
    running = {*strict.shortlist, *lenient.shortlist, criteria.incumbent}
    excluded = {each.model for each in lenient.excluded}
    models = [each.model for each in strict.candidates]
    reasons = {m: EXCLUDED if m in excluded else BEATEN for m in models if m not in running}
    return dict.fromkeys(models if settled else (), SETTLED) | reasons

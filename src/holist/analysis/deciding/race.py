"""Who is best, who is good enough and who is still in it, from paired intervals alone."""

import math
from collections.abc import Sequence
from copy import copy
from functools import cache

from holist.analysis.comparing.differences import last_look
from holist.analysis.deciding.pool import Pool
from holist.analysis.gating.limits import ROUNDING, with_unanswered
from holist.stats.intervals import Z
from holist.stats.paired import ALPHA, POWER, critical_value


def critical_among(candidates: int, share: float = 1.0) -> float:
    """For one candidate against all its rivals at once. `share` is of the chance of error."""
    return critical_value(share * ALPHA / 2 / max(candidates - 1, 1))


class Race:
    def __init__(self, pool: Pool, ranked: Sequence[str], margin: float) -> None:
        """`ranked` are the eligible candidates, by score."""
        self._pool, self.margin, self.critical = pool, margin, critical_among(len(ranked))
        self.lead = cache(pool.lead)
        self._unanswered = {each: pool.unanswered(each) for each in ranked}
        self._ranked = ranked
        self._gains: dict[str, float] = {}
        self._settle()

    def _settle(self) -> None:
        pool, ranked = self._pool, self._ranked
        unbeaten = [a for a in ranked if not any(self._beats(b, a, self.critical) for b in ranked)]
        # A candidate that was dropped early has too few instances to bound anyone's regret.
        stopped = any(last_look(*pool.cells(each)) for each in ranked)
        self._rivals = unbeaten if stopped and unbeaten else ranked
        self.best = next((each for each in self._rivals if not self.not_beaten_by(each)), None)
        self.shortlist = [self.best] if self.best else unbeaten or list(ranked)
        self.regrets = {each: self._regret(each) for each in ranked}
        self.good_enough = [each for each in ranked if self.regrets[each] <= self.margin + ROUNDING]

    def not_beaten_by(self, leader: str) -> list[str]:
        """It is best only if it beats every rival, so this needs no correction for their number."""
        rivals = (each for each in self._rivals if each != leader)
        return [each for each in rivals if not self._beats(leader, each, Z)]

    def turns_on(self, model: str, gain: float) -> bool:
        """Whether a score that was higher by `gain` would change the outcome."""
        if not gain:
            return False
        other = copy(self)
        other._gains = {model: gain}
        other._settle()
        if self.best or other.best:
            return self.best != other.best
        return self.good_enough != other.good_enough

    def instances_to_settle(self, leader: str) -> float | None:
        """The size at which the leader must be either best or good enough."""
        leads = [self.lead(leader, rival) for rival in self.not_beaten_by(leader)]
        if not self.margin or not all(leads):
            return None
        needed = []
        for each in filter(None, leads):
            variance = each.n * each.error**2
            if each.method == "mcnemar":
                # It is then the share that disagree, which a small sample may understate.
                doubt = math.sqrt(variance * max(1 - variance, 0) / each.n)
                variance += critical_value(1 - POWER) * doubt
            # Even two that never disagree need enough instances to show it.
            variance = max(variance, self.margin * (self._pool.span or 0))
            needed.append(max(self.critical**2 * variance / self.margin**2, each.n + 1))
        return max(needed)

    def _beats(self, a: str, b: str, critical: float) -> bool:
        if a == b or self._least_lead(a, b, critical) <= 0:
            return False
        return not (lead := self.lead(*sorted((a, b)))) or not lead.objection

    def _regret(self, model: str) -> float:
        rivals = (each for each in self._rivals if each != model)
        return max([0.0, *(-self._least_lead(model, each, self.critical) for each in rivals)])

    def _least_lead(self, a: str, b: str, critical: float) -> float:
        """Whatever the two would have scored on the instances that either left unanswered."""
        lead = self.lead(*sorted((a, b)))
        if not (ends := lead and (lead if a < b else lead.reversed()).interval(critical)):
            return -math.inf
        gain = self._gains.get(a, 0.0) - self._gains.get(b, 0.0)
        ends = ends[0] + gain, ends[1] + gain
        lost = min(self._unanswered[a] + self._unanswered[b], 1.0)
        if not lost:
            return ends[0]
        span = self._pool.span
        return with_unanswered(ends, lost, -span, span)[0] if span else -math.inf

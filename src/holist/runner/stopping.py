"""Taking instances in seeded random order, and only until enough is known."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Protocol

from holist.analysis.cells.scores import Scores, read_scores
from holist.analysis.cells.sequential import gaps_between
from holist.core.errors import UsageError
from holist.core.evaluation import Category, Evaluation, Stopping
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.metrics.base import ScoreMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import WIN_RATE
from holist.runner.planning.plan import Plan
from holist.stats.paired import ALPHA
from holist.store.store import Store, StoredEvaluation

_FIRST_ROUND, _GROWTH = 32, 1.2
_NO_STOPPING = "It cannot stop early, having no accuracy score from 0 to 1 for each instance."


@dataclass(frozen=True)
class StopRule:
    """Either condition is enough."""

    margin: float | None = None
    """Stop when a model is known to be above, below or within this of each of the others."""
    precision: float | None = None
    """Stop when half the width of a model's interval is at most this."""

    def applied_to(self, plan: Plan) -> Plan:
        evaluation = plan.evaluation
        if not _can_stop(evaluation):
            notes = (*evaluation.notes, _NO_STOPPING)
            return replace(plan, evaluation=replace(evaluation, notes=notes))
        instances = _instances(plan).values()
        main = [each for each in instances if each.split == evaluation.main_split]
        recipe = {**evaluation.recipe, "stopping": asdict(self)}
        stopping = Stopping(len(instances), _weights(main))
        return replace(plan, evaluation=replace(evaluation, recipe=recipe, stopping=stopping))


class Rounds(Protocol):
    store: Store

    @property
    def stopped(self) -> Sequence[str]:
        """Why any model can be asked no more."""

    def complete(self, plans: Sequence[Plan]) -> list[StoredEvaluation]:
        """Stores the plans, and obtains all that scores them."""


def check_rule(rule: StopRule, races: Sequence[Sequence[Plan]]) -> None:
    if rule.margin is not None and max(map(len, races)) < 2:
        raise UsageError("--until-decided compares models. Name two or more, or use --precision.")
    if not any(plan.evaluation.stopping for race in races for plan in race):
        raise UsageError(
            "Stopping early needs accuracy with a score from 0 to 1 for each instance, and no "
            "target has that. Use --limit instead."
        )


def run_in_rounds(
    plans: Sequence[Sequence[Plan]], rule: StopRule, seed: int, rounds: Rounds
) -> list[StoredEvaluation]:
    """`plans` has a list for each target.

    The rounds depend only on the replies, so a repeated command retraces them from the store.
    """
    races = [[_Entrant(plan, seed) for plan in race] for race in plans]
    # The verdict corrects for all its comparisons, and must agree that the order is settled.
    tests = sum(
        len(set(Category) - {*a.plan.evaluation.unmeasured, *b.plan.evaluation.unmeasured})
        for race in races
        for a, b in combinations(race, 2)
    )
    size = _FIRST_ROUND
    while running := [each for race in races for each in race if each.wants_more]:
        stored = rounds.complete([each.first(size) for each in running])
        for entrant, one in zip(running, stored, strict=True):
            entrant.stored = one
            entrant.scores = read_scores(rounds.store, one) if one.evaluation.stopping else None
        for race in races:
            for entrant in race:
                entrant.reason = _reason(entrant, race, rule, ALPHA / max(tests, 1))
        if rounds.stopped:
            break
        size = math.ceil(size * _GROWTH)
    return [entrant.recorded(rounds.store) for race in races for entrant in race]


class _Entrant:
    """One model on one target."""

    def __init__(self, plan: Plan, seed: int) -> None:
        instances = _instances(plan)
        order = sorted(instances, key=lambda name: digest([seed, instances[name].cluster or name]))
        self._places = {name: place for place, name in enumerate(order)}
        self.plan = plan
        self.stored: StoredEvaluation | None = None
        self.scores: Scores | None = None
        self.reason = ""

    @property
    def wants_more(self) -> bool:
        if self.stored is None:
            return True
        return not self.reason and self.stored.evaluation.instances < self.plan.evaluation.instances

    def first(self, count: int) -> Plan:
        """The plan for the first instances, with their copies and trials."""
        plan = self.plan
        if not plan.evaluation.stopping:
            return plan
        kept = [i for i, item in enumerate(plan.items) if self._places[item.instance.id] < count]
        return replace(
            plan,
            evaluation=replace(plan.evaluation, instances=min(count, plan.evaluation.instances)),
            items=[plan.items[i] for i in kept],
            keys=[plan.keys[i] for i in kept],
        )

    def recorded(self, store: Store) -> StoredEvaluation:
        """As it is stored, now with the reason for stopping."""
        assert self.stored
        evaluation = self.stored.evaluation
        if not evaluation.stopping:
            return self.stored
        stopping = replace(evaluation.stopping, reason=self.reason)
        return store.amend(self.stored, stopping=stopping)


def _instances(plan: Plan) -> dict[str, Instance]:
    return {item.instance.id: item.instance for item in plan.items if not item.perturbation}


def _can_stop(evaluation: Evaluation) -> bool:
    # A win rate rests on the rivals' replies, so no model could leave before the others.
    if not evaluation.measures(Category.ACCURACY) or WIN_RATE in evaluation.metrics:
        return False
    headline = find_metric(evaluation.metrics[0])
    return isinstance(headline, ScoreMetric) and headline.unit == "share"


def _weights(instances: Sequence[Instance]) -> Mapping[str, float]:
    sizes = Counter(instance.sub_split for instance in instances)
    weights = {name: len(instances) / (len(sizes) * size) for name, size in sizes.items()}
    return weights if len(sizes) > 1 else {}


def _reason(entrant: _Entrant, race: Sequence[_Entrant], rule: StopRule, alpha: float) -> str:
    """Why a model needs no more instances. Empty if it does."""
    if not (scores := entrant.scores) or not (ci := scores.result.profile[Category.ACCURACY].ci):
        return ""
    if rule.precision is not None and ci[1] - ci[0] <= 2 * rule.precision:
        return f"its accuracy is known to ±{rule.precision:g}"
    rivals = [each.scores for each in race if each is not entrant and each.scores]
    if rule.margin is None or not rivals:
        return ""
    level, headline = [], entrant.plan.evaluation.metrics[0]
    for rival in rivals:
        if not (gaps := gaps_between(scores.series.get(headline), rival.series.get(headline))):
            return ""
        if gaps.p_value >= alpha:
            if max(map(abs, gaps.interval(alpha))) > rule.margin:
                return ""
            level.append(rival.result.model)
    within = f", within {rule.margin:g} of {', '.join(level)}" if level else ""
    return f"its place is settled{within}"

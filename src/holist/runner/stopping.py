"""Taking instances in seeded random order, and only until enough is known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, repeat
from typing import Protocol

from holist.analysis.cells.scores import Scores, read_scores
from holist.analysis.deciding.criteria import category_of
from holist.analysis.deciding.looks import (
    BEATEN,
    EXCLUDED,
    critical_at,
    look_sizes,
    no_longer_needed,
)
from holist.analysis.deciding.stored import stored_incumbent
from holist.core.decision import Criteria
from holist.core.errors import UsageError
from holist.core.evaluation import ASKED_AGAIN, Category, Evaluation, Stopping
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.metrics.base import ScoreMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import WIN_RATE
from holist.runner.planning.plan import Plan
from holist.store.store import Store, StoredEvaluation

_PRECISION_GROWTH = 1.2
"""Its interval holds however often it is looked at, so its rounds can be small."""
_FROM_COPIES = (Category.ROBUSTNESS, Category.FAIRNESS)
_NO_STOPPING = "It cannot stop early, having no accuracy score from 0 to 1 for each instance."


@dataclass(frozen=True)
class StopRule:
    """Either condition is enough."""

    margin: float | None = None
    """Stop when the decision, with this margin, is settled."""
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

    def save(self, plans: Sequence[Plan]) -> list[StoredEvaluation]: ...

    def finish(self, stored: Sequence[StoredEvaluation]) -> None:
        """Obtains all that scores them."""


def check_rule(rule: StopRule, races: Sequence[Sequence[Plan]], criteria: Criteria) -> None:
    if rule.margin is not None and max(map(len, races)) < 2 and not criteria.incumbent:
        raise UsageError("--until-decided compares models. Name two or more, or use --precision.")
    if rule.margin is not None and criteria.primary not in (None, Category.ACCURACY):
        raise UsageError("--until-decided goes by accuracy. Give --primary accuracy, or --limit.")
    if not any(plan.evaluation.stopping for race in races for plan in race):
        raise UsageError(
            "Stopping early needs accuracy with a score from 0 to 1 for each instance, and no "
            "target has that. Use --limit instead, or for extraction --metrics all,record_f1."
        )


def run_in_rounds(
    plans: Sequence[Plan], rule: StopRule, criteria: Criteria, seed: int, rounds: Rounds
) -> list[Plan]:
    """Gives the plans as they stand at the end, with the categories that waited for it.

    The rounds depend only on the replies, so a repeated command retraces them from the store.
    """
    entrants = [_Entrant(plan, seed, _deferred(criteria)) for plan in plans]
    pool = max(plan.evaluation.instances for plan in plans if plan.evaluation.stopping)
    sizes = look_sizes(pool) if rule.margin is not None else look_sizes(pool, _PRECISION_GROWTH)
    earlier = stored_incumbent(rounds.store, [plan.evaluation for plan in plans], criteria)
    incumbent = [read_scores(rounds.store, each, criteria.metrics) for each in earlier]
    candidates = len({each.label for each in entrants} | {each.result.model for each in incumbent})
    # One that was dropped comes back if its better is excluded, and may then have to catch up.
    for size in chain(sizes, repeat(pool)):
        critical = critical_at(size, sizes, candidates) if rule.margin is not None else 0.0
        growing = [each for each in entrants if not each.reason and each.grows_to(size, critical)]
        if not growing:
            break
        rounds.finish(stored := rounds.save([each.round() for each in growing]))
        for entrant, one in zip(growing, stored, strict=True):
            entrant.scored = read_scores(rounds.store, one, criteria.metrics)
        if rounds.stopped:
            break
        scores = [*(each.scores for each in entrants), *incumbent]
        done = no_longer_needed(scores, criteria) if critical else {}
        for entrant in entrants:
            entrant.reason = done.get(entrant.label) or _precise(entrant.scores, rule.precision)
    return [each.last() for each in entrants]


def _deferred(criteria: Criteria) -> list[Category]:
    """The categories that take more work, and have no say in who is eligible."""
    named = set(map(category_of, criteria.metrics))
    later = [each for each in (*_FROM_COPIES, Category.TOXICITY) if each not in named]
    return [] if criteria.incumbent else later


def _precise(scores: Scores, precision: float | None) -> str:
    ci = scores.result.profile[Category.ACCURACY].ci
    known = precision and ci and ci[1] - ci[0] <= 2 * precision
    return f"its accuracy is known to ±{precision:g}" if known else ""


class _Entrant:
    """One candidate on one target."""

    scored: Scores

    def __init__(self, plan: Plan, seed: int, deferred: Sequence[Category]) -> None:
        instances = _instances(plan)
        order = sorted(instances, key=lambda name: digest([seed, instances[name].cluster or name]))
        self._places = {name: place for place, name in enumerate(order)}
        self._plan, self._deferred = plan, deferred
        self._count, self._critical = 0, 0.0
        self.label, self.reason = plan.evaluation.model.label, ""

    def grows_to(self, size: int, critical: float) -> bool:
        """False if it already has every instance, though it still takes part in this look."""
        evaluation, before = self._plan.evaluation, self._count
        self._count = (
            min(size, evaluation.instances) if evaluation.stopping else evaluation.instances
        )
        self._critical = critical
        return self._count > before or not before

    @property
    def scores(self) -> Scores:
        return replace(self.scored, evaluation=self._evaluation({}))

    def round(self) -> Plan:
        return self._first(dict.fromkeys(self._deferred, "it waits until the run has stopped"))

    def last(self) -> Plan:
        dropped = self.reason in (BEATEN, EXCLUDED)
        spared = [each for each in _FROM_COPIES if dropped and each in self._deferred]
        return self._first(dict.fromkeys(spared, "this candidate was dropped early"))

    def _evaluation(self, left_out: Mapping[Category, str]) -> Evaluation:
        whole = self._plan.evaluation
        stopping = whole.stopping and replace(
            whole.stopping, reason=self.reason, critical=self._critical
        )
        unmeasured = {**left_out, **whole.unmeasured}
        return replace(whole, instances=self._count, stopping=stopping, unmeasured=unmeasured)

    def _first(self, left_out: Mapping[Category, str]) -> Plan:
        """The plan for the first instances, with their trials and the copies that are wanted."""
        plan, evaluation = self._plan, self._evaluation(left_out)
        unwanted = {name for name, kind in evaluation.perturbations.items() if kind in left_out}
        if unwanted == evaluation.perturbations.keys():
            unwanted.add(ASKED_AGAIN)
        kept = [
            position
            for position, item in enumerate(plan.items)
            if self._places[item.instance.id] < self._count and item.perturbation not in unwanted
        ]
        return Plan(evaluation, [plan.items[i] for i in kept], [plan.keys[i] for i in kept])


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

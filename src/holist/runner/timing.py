"""Which instances are timed alone, and in what order."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from holist.analysis.cells.clusters import row_name
from holist.analysis.cells.efficiency import LATENCY, TAIL_LATENCY
from holist.core.evaluation import Category, Evaluation, Item, PlannedItem
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.requests import Score
from holist.episodes.conversation import converse
from holist.episodes.needs import MODEL, Address, Script, from_store, play, together
from holist.episodes.outcomes import Step
from holist.runner.planning.plan import Plan
from holist.runner.runtimes import is_sweep
from holist.runner.settings import Settings
from holist.store.store import Store

TIMED_BY_DEFAULT = 8
_TIMED_FOR = {Category.EFFICIENCY: 30, LATENCY: 30, TAIL_LATENCY: 120}
"""What a limit needs. From 110 timings on, one stray call cannot set the top of p95's interval."""


@dataclass(frozen=True, slots=True)
class Lap:
    """One candidate answering one instance once, through all its turns."""

    evaluation: Evaluation
    item: Item
    keys: Sequence[str]

    @classmethod
    def of(cls, evaluation: Evaluation, item: Item, keys: Sequence[str]) -> "Lap":
        """An answer takes all of the options' scores, but only one sample."""
        if isinstance(item.requests[0], Score):
            return cls(evaluation, item, keys)
        return cls(evaluation, replace(item, requests=item.requests[:1]), keys[:1])

    @property
    def address(self) -> Address:
        return MODEL, self.evaluation.model.identity

    def script(self) -> Script[list[Step]]:
        return converse(self.evaluation, self.item, self.keys)


def laps_to_time(
    plans: Sequence[Plan], models: Sequence[Model], store: Store | None, settings: Settings
) -> list[Lap]:
    """Rivals take turns, and another goes first each time, so that drift favours none."""
    by_identity = {model.info.identity: model for model in models}
    wanted = _asked_for(settings)
    races: defaultdict[str, list[_Timings]] = defaultdict(list)
    for plan in (each for each in plans if not each.evaluation.model.recorded):
        model = by_identity[plan.evaluation.model.identity]
        batched = settings.batch and isinstance(model, Endpoint) and model.batches is not None
        unasked = not wanted and (batched or _timed_in_passing(model))
        if plan.evaluation.measures(Category.EFFICIENCY) and not unasked:
            races[plan.evaluation.scenario].append(_Timings(plan, model, store, batched))
    laps: dict[str, Lap] = {}
    for rivals in races.values():
        order = _common_order(rivals)
        for number, heat in enumerate(zip_longest(*(r.to_time(order, wanted) for r in rivals))):
            running = list(filter(None, heat))
            first = number % len(running)
            for lap in (*running[first:], *running[:first]):
                laps.setdefault(lap.keys[0], lap)
    return list(laps.values())


def _asked_for(settings: Settings) -> int:
    """How many instances the user asked to have timed, or needs for the decision. 0 if neither."""
    criteria = settings.criteria
    named = (criteria.primary, *(limit.metric for limit in criteria.limits))
    return max(settings.timed or 0, *(_TIMED_FOR.get(name or "", 0) for name in named))


def _timed_in_passing(model: Model) -> bool:
    """A hosted service does not slow under our load, so each of its replies is timed."""
    return isinstance(model, Endpoint) and not model.info.capabilities.batches


class _Timings:
    """What one plan has had timed, and what it could."""

    def __init__(self, plan: Plan, model: Model, store: Store | None, batched: bool) -> None:
        self._evaluation, self._model = plan.evaluation, model
        self._passing = _timed_in_passing(model) and not batched
        self._planned = [
            (item, keys)
            for item, keys in plan.planned
            if keys and not item.perturbation and item.instance.split == plan.evaluation.main_split
        ]
        progress = _episodes_so_far if plan.evaluation.agent else _requests_so_far
        self._answered, self._timed = (
            progress(plan.evaluation, self._planned, store) if store else (set(), set())
        )
        self.firsts = {row_name(i.instance): (i, keys) for i, keys in reversed(self._planned)}
        self.answered = {u for u, (_, keys) in self.firsts.items() if keys[0] in self._answered}
        self.timed = {row_name(i.instance) for i, keys in self._planned if self._timed & set(keys)}

    def to_time(self, order: Sequence[str], wanted: int) -> Iterator[Lap]:
        # An endpoint is paid for an answer a second time only if the user asks for timings.
        asks_again = bool(wanted) or not isinstance(self._model, Endpoint)
        chosen = [*self._sample(order, wanted, asks_again), *self._all_others(order, asks_again)]
        for item, keys in {keys[0]: (item, keys) for item, keys in chosen}.values():
            yield Lap.of(self._evaluation, item, keys)

    def _sample(self, order: Sequence[str], wanted: int, asks_again: bool) -> list[PlannedItem]:
        done = self.timed | (self.firsts.keys() - self.answered if self._passing else set())
        # By default requests are counted, since a store may hold several for one instance.
        have = len(done) if wanted else max(len(done), len(self._timed))
        lacking = max((wanted or TIMED_BY_DEFAULT) - have, 0)
        possible = self.firsts.keys() - done - (set() if asks_again else self.answered)
        return [self.firsts[unit] for unit in order if unit in possible][:lacking]

    def _all_others(self, order: Sequence[str], asks_again: bool) -> list[PlannedItem]:
        """A sweep is timed whole. So is a function that answers one request at a time anyway."""
        capabilities, sweep = self._model.info.capabilities, is_sweep(self._evaluation)
        overlaps = capabilities.batches or capabilities.threaded or _timed_in_passing(self._model)
        if overlaps and not sweep:
            return []
        left_out = self._timed if sweep and asks_again else self._answered
        places = {unit: place for place, unit in enumerate(order)}
        others = [(item, keys) for item, keys in self._planned if keys[0] not in left_out]
        return sorted(others, key=lambda each: places[row_name(each[0].instance)])


def _requests_so_far(
    evaluation: Evaluation, planned: Sequence[PlannedItem], store: Store
) -> tuple[set[str], set[str]]:
    """The keys that are answered, and those that are timed."""
    answered = store.answered({key for _, keys in planned for key in keys})
    return answered, {
        k for k, reply in store.replies(answered).items() if reply.latency is not None
    }


def _episodes_so_far(
    evaluation: Evaluation, planned: Sequence[PlannedItem], store: Store
) -> tuple[set[str], set[str]]:
    """The same for agents, by each episode's first key. One is timed only if all its steps are.
    One that is timed as far as it has got can go on being timed, with nothing asked twice."""
    scripts = together(converse(evaluation, *each) for each in planned)
    answered: set[str] = set()
    timed: set[str] = set()
    for (_, keys), steps in zip(planned, play(scripts, partial(from_store, store)), strict=True):
        untimed = any(each.answered and each.replies[0].latency is None for each in steps)
        if untimed or steps[-1].answered:
            answered.add(keys[0])
            timed.update(() if untimed else keys[:1])
    return answered, timed


def _common_order(rivals: Sequence[_Timings]) -> list[str]:
    """First the instances that would pair with a rival's timings, then those still to be asked."""
    timed = Counter(unit for each in rivals for unit in each.timed)
    answered = Counter(unit for each in rivals for unit in each.answered)
    return sorted(
        {unit for each in rivals for unit in each.firsts},
        key=lambda u: (-timed[u], answered[u], zlib.crc32(u.encode(errors="replace")), u),
    )

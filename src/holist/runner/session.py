"""One invocation: from plans to all that scoring them needs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, filterfalse, starmap, zip_longest
from typing import Self

from holist.annotators.base import Annotator
from holist.core.agents import Toolbox
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.requests import Request, Window
from holist.core.results import Usage
from holist.episodes.needs import MODEL, ModelCall, Script
from holist.episodes.replay import stored_episodes
from holist.metrics.base import REGISTER
from holist.metrics.functions import FunctionMetric
from holist.runner.driver import MOST_WAITING, Driver
from holist.runner.planning.plan import Plan, plans_of
from holist.runner.settings import Settings
from holist.runner.timing import laps_to_time
from holist.runner.workers.base import Desk
from holist.runner.workers.staff import Staff
from holist.store.privacy import PrivateData, spread_privacy
from holist.store.store import Store, StoredEvaluation

_WAITING_UNDER_A_CAP = 16
"""Agents' episodes, which are worth nothing if the money runs out before their end."""


class Session:
    """A run that can stop early saves and finishes ever longer plans in one."""

    def __init__(
        self,
        models: Sequence[Model],
        annotators: Mapping[str, Annotator],
        toolboxes: Sequence[Toolbox],
        store: Store,
        settings: Settings,
        usage: Usage,
    ) -> None:
        # Labels that share an identity share its first model, which is then loaded and paced once.
        identities = [each.info.identity for each in models]
        models = [models[identities.index(each)] for each in dict.fromkeys(identities)]
        self.store, self.usage, self._models, self._settings = store, usage, models, settings
        scorers: dict[str, tuple[str, Annotator | FunctionMetric]] = {
            m.source: (name, m) for name, m in REGISTER.items() if isinstance(m, FunctionMetric)
        }
        scorers |= {each.identity: (kind, each) for kind, each in annotators.items()}
        desk = Desk(store, self.usage, settings.progress, lambda key: self._driver.arrived(key))
        self._staff = Staff(models, scorers, toolboxes, desk, settings)
        self._driver: Driver = Driver(store, self.usage, self._staff)
        self._conversations: set[str] = set()
        self._timed: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._staff.close()
        del self._driver

    @property
    def stopped(self) -> tuple[str, ...]:
        return self._staff.stopped

    def save(self, plans: Sequence[Plan]) -> list[StoredEvaluation]:
        """Every plan is saved first, so that a fresh measurement resumes for all of its models."""
        for lap in laps_to_time(plans, self._models, self.store, self._settings):
            # One that failed in an earlier round waits for the next run.
            if lap.keys[0] not in self._timed:
                self._timed.add(lap.keys[0])
                self._driver.expect(lap.keys)
                self._staff.time(lap)
        for model in self._models:
            own = plans_of(model, plans)
            self.request(model, {key: request for plan in own for key, request in plan.requests()})
        private = PrivateData(each.evaluation for each in self.store.evaluations(superseded=True))
        stored = [
            self.store.save_plan(
                replace(private.guarded(plan.evaluation), under_way=True), plan.items, plan.keys
            )
            for plan in plans
        ]
        spread_privacy(self.store)
        self._conversations |= {each.evaluation.run_id for each in plans if each.has_conversations}
        return stored

    def request(self, model: Model, requests: Mapping[str, Request]) -> None:
        """First steps go in bulk, ahead of their episodes, so that a model can share its work."""
        answered = self.store.answered(requests)
        if isinstance(model, Endpoint):
            requests = _alike_together(requests)
        address = MODEL, model.info.identity
        for key, request in requests.items():
            self._driver.request(ModelCall(address, key, request), key in answered)

    def finish(self, stored: Sequence[StoredEvaluation] = ()) -> None:
        """Meets all that was requested, and all that these evaluations' episodes go on to need."""
        if self._settings.panel.user:
            # Their laps go first, as no planned request would make these episodes wait for them.
            self._driver.run()
        # A batch job may take a day, so nothing is kept back for a second one.
        most_waiting = math.inf if self._settings.batch else MOST_WAITING
        if capped := list(filter(self._may_meet_the_cap, stored)):
            by_turns = zip_longest(*map(self._scripts, capped))
            self._driver.run(filter(None, chain.from_iterable(by_turns)), _WAITING_UNDER_A_CAP)
            stored = list(filterfalse(self._may_meet_the_cap, stored))
        # Episodes that only await annotators begin later, to leave room for those that do not.
        for calls_models in (True, False):
            chosen = [each for each in stored if self._calls_models(each) == calls_models]
            self._driver.run(chain.from_iterable(map(self._scripts, chosen)), most_waiting)

    def ended(self, stored: Sequence[StoredEvaluation]) -> list[StoredEvaluation]:
        """Whatever they still lack has now failed."""
        # Read again, since another of the run's plans may have made one private.
        latest = filter(None, (self.store.evaluation(each.run_id) for each in stored))
        return [self.store.amend(each, under_way=False) for each in latest]

    def _may_meet_the_cap(self, stored: StoredEvaluation) -> bool:
        evaluation, settings = stored.evaluation, self._settings
        paid = {each.info.identity for each in self._models if isinstance(each, Endpoint)}
        capped = settings.max_cost is not None and not settings.batch
        return capped and bool(evaluation.agent) and evaluation.model.identity in paid

    def _calls_models(self, stored: StoredEvaluation) -> bool:
        return stored.evaluation.has_helpers or stored.run_id in self._conversations

    def _scripts(self, stored: StoredEvaluation) -> Iterator[Script[object]]:
        episodes = stored_episodes(self.store, stored.evaluation)
        if episodes.asking or stored.run_id in self._conversations:
            yield from starmap(episodes.gathering, self.store.planned(stored.run_id))


def _alike_together(requests: Mapping[str, Request]) -> dict[str, Request]:
    """Those that open alike go one after another, while the provider has their opening cached."""
    groups: dict[tuple[str, str], list[str]] = {}
    for key, request in requests.items():
        assert not isinstance(request, Window)
        groups.setdefault((request.prompt.system, request.prompt.preamble.digest), []).append(key)
    return {key: requests[key] for group in groups.values() for key in group}

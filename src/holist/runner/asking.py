"""Sending one invocation's requests, in as many rounds as they take, under one spending cap."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext

from holist.core.endpoint import Endpoint, Model
from holist.core.results import Usage
from holist.runner.engine import Pending, answer_locally
from holist.runner.remote.endpoints import RemoteRun
from holist.runner.remote.spending import Budget
from holist.runner.settings import Settings
from holist.store.store import Store

NOTHING = Pending({}, {}, 0)


class Asking:
    def __init__(
        self, store: Store, settings: Settings, usage: Usage, keeps_loaded: bool = False
    ) -> None:
        self.store, self.settings, self.usage = store, settings, usage
        self._budget, self._keeps_loaded = Budget(settings.max_cost, usage), keeps_loaded
        self.stopped: dict[str, str] = {}
        """Why each endpoint was stopped, by its identity. Later rounds leave it alone."""

    def check_keys(self, models: Sequence[Model], pending: Sequence[Pending]) -> None:
        """Any new reply will need its judges. A finished run needs no key."""
        asked = [model for model, each in zip(models, pending, strict=True) if each]
        for model in (*asked, *(self.settings.panel.judges if asked else ())):
            if isinstance(model, Endpoint):
                model.check_key()

    def ask(
        self,
        models: Sequence[Model],
        pending: Sequence[Pending],
        later: Callable[[Model], Pending] = lambda model: NOTHING,
    ) -> None:
        """Endpoints go first, so that a bad key shows in seconds.

        `later` gives the requests that a model's replies so far lead to, each only once.
        """
        work = list(zip(models, pending, strict=True))
        remote = [(model, each) for model, each in work if isinstance(model, Endpoint)]
        self._ask_endpoints(remote)
        while self._ask_endpoints([(model, later(model)) for model, _ in remote]):
            pass
        for model, each in work:
            if not isinstance(model, Endpoint):
                with nullcontext() if self._keeps_loaded else closing(model):
                    self._ask_locally(model, each)
                    while self._ask_locally(model, later(model)):
                        pass

    def _ask_endpoints(self, work: Sequence[tuple[Endpoint, Pending]]) -> bool:
        self.usage.cached += sum(each.answered for _, each in work)
        work = [(m, each) for m, each in work if each and m.info.identity not in self.stopped]
        if work:
            self.check_keys([model for model, _ in work], [each for _, each in work])
            run = RemoteRun(work, self._budget, self.settings, self.usage)
            self.stopped |= run.run(self.store)
        return bool(work)

    def _ask_locally(self, model: Model, pending: Pending) -> bool:
        assert not isinstance(model, Endpoint)
        self.usage.cached += pending.answered
        if pending:
            self.check_keys([model], [pending])
            answer_locally(model, pending, self.store, self.settings.progress, self.usage)
        return bool(pending)

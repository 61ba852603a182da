"""From plans to all that scoring them needs: replies, later turns, verdicts and annotations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from holist.annotators.base import Annotator
from holist.core.endpoint import Endpoint, Model
from holist.core.evaluation import Category
from holist.core.results import Usage
from holist.runner.annotate import annotate
from holist.runner.asking import Asking
from holist.runner.engine import Pending, find_pending
from holist.runner.function_metrics import annotate_functions
from holist.runner.later import Later
from holist.runner.planning.plan import Plan, plans_of
from holist.runner.settings import Settings
from holist.store.privacy import PrivateData, spread_privacy
from holist.store.store import Store, StoredEvaluation

_MOST_PARAMETERS_KEPT = 2e9
"""Between rounds. Larger models take turns, since they may not fit in memory together."""


@dataclass
class Work:
    stored: list[StoredEvaluation]
    conversations: list[StoredEvaluation]
    pending: list[Pending]
    """For each model. It is emptied once it has been asked, to free the memory."""


class Session:
    """One invocation. A run that can stop early saves and answers ever longer plans in it."""

    def __init__(
        self,
        models: Sequence[Model],
        annotators: Mapping[str, Annotator],
        store: Store,
        settings: Settings,
    ) -> None:
        self.store, self.usage = store, Usage()
        self._models, self._annotators, self._settings = models, annotators, settings
        self._judges, self._later = settings.panel.judges, Later(store)
        self._local = [each for each in (*models, *self._judges) if not isinstance(each, Endpoint)]
        size = sum(each.info.parameters or 0 for each in self._local)
        stay = settings.rule is not None and (not self._local[1:] or size <= _MOST_PARAMETERS_KEPT)
        self._asking = Asking(store, settings, self.usage, keeps_loaded=stay)
        self._seen: defaultdict[str, set[str]] = defaultdict(set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for model in self._local:
            model.close()

    @property
    def stopped(self) -> tuple[str, ...]:
        return tuple(self._asking.stopped.values())

    def save(self, plans: Sequence[Plan]) -> Work:
        """Every plan is saved first, so that a fresh measurement resumes for all of its models."""
        pending = [self._pending(model, plans_of(model, plans)) for model in self._models]
        self._asking.check_keys(self._models, pending)
        private = PrivateData(each.evaluation for each in self.store.evaluations(superseded=True))
        stored = [
            self.store.save_plan(private.guarded(plan.evaluation), plan.items, plan.keys)
            for plan in plans
        ]
        spread_privacy(self.store)
        pairs = zip(stored, plans, strict=True)
        return Work(stored, [each for each, plan in pairs if plan.has_conversations], pending)

    def answer(self, work: Work) -> list[StoredEvaluation]:
        self._asking.ask(self._models, work.pending, partial(self._later.turns, work.conversations))
        work.pending.clear()
        if self._judges:
            self._asking.ask(self._judges, self._later.verdicts(work.stored, self._judges))
        return work.stored

    def complete(self, plans: Sequence[Plan]) -> list[StoredEvaluation]:
        """One round. The toxicity classifier decides nothing, and waits for the last."""
        stored = self.answer(self.save(plans))
        self.annotate(stored, but=Category.TOXICITY)
        return stored

    def annotate(self, stored: Sequence[StoredEvaluation], but: str = "") -> None:
        annotators = {kind: each for kind, each in self._annotators.items() if kind != but}
        # A reply awaits no annotator until the user's own metrics have scored it.
        annotate_functions(stored, self.store, self._settings.progress)
        annotate(annotators, stored, self.store, self._settings.progress)

    def _pending(self, model: Model, plans: Sequence[Plan]) -> Pending:
        if not self._settings.rule:
            return find_pending(model, plans, self.store)
        # Each request comes up once in an invocation, so one that fails waits for the next run.
        seen = self._seen[model.info.label]
        pending = find_pending(model, plans, self.store, but=seen)
        seen.update(key for plan in plans for keys in plan.keys for key in keys)
        return pending

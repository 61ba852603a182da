"""Requests that depend on replies, and so cannot be planned: later turns, and judges' prompts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from holist.adapters.turns import Turn, converse
from holist.core.endpoint import Model
from holist.core.evaluation import Evaluation, Item
from holist.core.instances import Instance
from holist.core.judging import Judge
from holist.core.requests import Finish, Generate, Reply, Request
from holist.core.results import Forecast
from holist.episodes.grading import Grader, said_by, stored_replies, stored_rivals
from holist.runner.engine import Pending, forecast
from holist.runner.planning.plan import Plan, plans_of
from holist.store.store import Store, StoredEvaluation

_ONE_TOKEN = " the"


class _Noted:
    """A `ReplyTo` that notes each request. What the store lacks is imagined, in a dry run."""

    def __init__(self, store: Store | None, imagine: bool = False) -> None:
        self._store, self._imagine = store, imagine
        self._seen: set[str] = set()
        self._new: defaultdict[str, dict[str, Request]] = defaultdict(dict)

    def __call__(self, model: Evaluation | Judge, request: Generate) -> Reply:
        key = model.reply_key(request)
        if key not in self._seen:
            self._seen.add(key)
            identity = model.identity if isinstance(model, Judge) else model.model.identity
            self._new[identity][key] = request
        reply = stored_replies(self._store)(model, request) if self._store else None
        if reply is None or (self._imagine and reply.finish is Finish.FAILED):
            return Reply(key[:4] + _ONE_TOKEN * request.max_tokens)
        return reply

    def take(self, model: Model) -> dict[str, Request]:
        return self._new.pop(model.info.identity, {})

    def pending(self, model: Model) -> Pending:
        requests = self.take(model)
        answered = self._store.answered(requests) if self._store else set()
        return Pending({k: v for k, v in requests.items() if k not in answered}, {}, len(answered))


class Later:
    """Gives each request once in an invocation, so one that fails waits for the next run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turns, self._verdicts = _Noted(store), _Noted(store)

    def turns(self, conversations: Sequence[StoredEvaluation], model: Model) -> Pending:
        for stored in conversations:
            if stored.evaluation.model.identity == model.info.identity:
                for item, replies in self._store.items(stored.run_id):
                    converse(stored.evaluation, item, replies, self._turns)
        return self._turns.pending(model)

    def verdicts(
        self, evaluations: Sequence[StoredEvaluation], judges: Sequence[Model]
    ) -> list[Pending]:
        store = self._store
        for stored in evaluations:
            if (evaluation := stored.evaluation).judging:
                grader = Grader(evaluation, stored_rivals(store, evaluation), self._verdicts)
                for item, replies in store.items(stored.run_id):
                    grader.grades(converse(evaluation, item, replies, stored_replies(store)))
        return [self._verdicts.pending(judge) for judge in judges]


def forecast_all(
    models: Sequence[Model],
    plans: Sequence[Plan],
    judges: Sequence[Model],
    store: Store | None,
    batch: bool,
) -> list[Forecast]:
    """A reply that is still to come is taken to run to its limit."""
    turns, verdicts = _Noted(store, imagine=True), _Noted(store, imagine=True)
    dependent = [plan for plan in plans if plan.evaluation.judging or plan.has_conversations]
    said = {
        plan.evaluation.run_id: said_by(plan.evaluation, _first_turns(plan, turns), turns)
        for plan in dependent
    }
    for plan in dependent:
        if plan.evaluation.judging:
            grader = Grader(plan.evaluation, said, verdicts)
            for item, replies in _first_turns(plan, turns):
                grader.grades(converse(plan.evaluation, item, replies, turns))

    def with_later(model: Model, own: Sequence[Plan], later: dict[str, Request]) -> Forecast:
        item = Item(Instance(""), tuple(later.values()))
        extra = [Plan(dependent[0].evaluation, [item], [tuple(later)])] if later else []
        return forecast(model, [*own, *extra], store, batch)

    return [with_later(model, plans_of(model, plans), turns.take(model)) for model in models] + [
        replace(with_later(judge, [], verdicts.take(judge)), model=f"judge {judge.info.label}")
        for judge in judges
    ]


def _first_turns(plan: Plan, reply_to: _Noted) -> Iterator[Turn]:
    for item in plan.items:
        asked = [request for request in item.requests if isinstance(request, Generate)]
        yield item, [reply_to(plan.evaluation, request) for request in asked]

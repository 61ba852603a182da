"""What the store lacks, what it would cost, and asking a local model for it."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from holist.core.backend import Backend
from holist.core.endpoint import Endpoint, Model
from holist.core.evaluation import Category
from holist.core.progress import Progress
from holist.core.requests import Finish, Generate, Reply, Request, Window
from holist.core.results import Forecast, Usage
from holist.runner.planning.plan import Plan
from holist.runner.remote.spending import count_reply, estimated_tokens, price_of
from holist.runner.runtimes import is_sweep
from holist.store.store import Store

TIMED_REQUESTS = 8
"""How many of an evaluation's requests run alone, to time a model that otherwise batches."""


@dataclass(frozen=True)
class Pending:
    """One model's distinct requests that need sending, by the key of their reply."""

    together: dict[str, Request]
    alone: dict[str, Request]
    """These go last: being far slower, they would mislead the estimate of the time left, and by
    then the model is warm."""
    answered: int

    def __len__(self) -> int:
        return len(self.together) + len(self.alone)


def find_pending(
    model: Model, plans: Sequence[Plan], store: Store, but: Collection[str] = ()
) -> Pending:
    """`but` has the keys that this invocation has already dealt with."""
    requests = _distinct_requests(plans)
    answered = store.answered(requests)
    if but:
        requests = {key: request for key, request in requests.items() if key not in but}
    alone: dict[str, Request] = {}
    if model.info.capabilities.batches:
        timed = [key for plan in plans for key in _keys_to_time(plan, store, answered)]
        # An endpoint is never asked again for an answer, not even to time it.
        again = not isinstance(model, Endpoint)
        alone = {k: requests[k] for k in timed if k in requests and (again or k not in answered)}
    together = {k: each for k, each in requests.items() if k not in answered and k not in alone}
    return Pending(together, alone, len(requests) - len(together) - len(alone))


def answer_locally(
    backend: Backend, pending: Pending, store: Store, progress: Progress, usage: Usage
) -> None:
    computed_before = backend.computed_tokens
    with progress.task(backend.info.label, len(pending)) as advance:

        def save(key: str, reply: Reply) -> None:
            store.save_reply(key, reply)
            count_reply(usage, reply)
            advance(1)

        keys = list(pending.together)
        for position, reply in backend.run(list(pending.together.values())):
            save(keys[position], reply)
        answered = store.answered(pending.alone)
        for key, request in pending.alone.items():
            reply = backend.run_alone(request)
            if key in answered and reply.finish is not Finish.FAILED:
                reply = store.replies([key])[key].timed_as(reply)
            save(key, reply)
    usage.computed_tokens += backend.computed_tokens - computed_before


def forecast(model: Model, plans: Sequence[Plan], store: Store | None, batch: bool) -> Forecast:
    requests = _distinct_requests(plans)
    answered = store.answered(requests) if store else set()
    pending = [request for key, request in requests.items() if key not in answered]
    counts = (model.info.label, len(pending), len(answered))
    if not isinstance(model, Endpoint):
        output = sum(each.max_tokens for each in pending if isinstance(each, Generate))
        return Forecast(*counts, sum(map(model.prompt_tokens, pending)), output)
    asked = [request for request in pending if not isinstance(request, Window)]
    batched = batch and model.batches is not None
    return Forecast(
        *counts,
        prompt_tokens=sum(estimated_tokens(model, each) for each in asked),
        max_output_tokens=sum(map(model.output_limit, asked)),
        cost_usd=sum(price_of(model, each, batched) for each in asked)
        if model.info.prices
        else None,
        billed=model.billed,
        estimated=True,
    )


def _distinct_requests(plans: Sequence[Plan]) -> Mapping[str, Request]:
    return {key: request for plan in plans for _, key, request in plan.requests()}


def _keys_to_time(plan: Plan, store: Store, answered: set[str]) -> list[str]:
    """Prefers requests that must be sent anyway, and then the same instances for every model."""
    evaluation = plan.evaluation
    if not evaluation.measures(Category.EFFICIENCY):
        return []
    order = {
        key: (position, zlib.crc32(item.instance.id.encode(errors="replace")))
        for item, keys in zip(plan.items, plan.keys, strict=True)
        if not item.perturbation and item.instance.split == evaluation.main_split
        for position, key in enumerate(keys)
    }
    timed = {key for key, reply in store.replies(order.keys() & answered).items() if reply.latency}
    untimed = sorted(order.keys() - timed, key=lambda key: (key in answered, order[key], key))
    return untimed if is_sweep(evaluation) else untimed[: max(TIMED_REQUESTS - len(timed), 0)]

"""Giving each of a model's evaluations the runtime fitted from its efficiency sweep."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from holist.core.evaluation import Evaluation
from holist.core.models.backend import Runtime
from holist.stats.runtime import Timing, fit_runtime
from holist.store.store import Store, StoredEvaluation


def is_sweep(evaluation: Evaluation) -> bool:
    return evaluation.recipe.get("scenario") == "synthetic_efficiency"


def with_runtimes(stored: Sequence[StoredEvaluation], store: Store) -> list[StoredEvaluation]:
    """Updates the store's current evaluations, and gives `stored` as they now are."""
    current = store.evaluations()
    sweeps = defaultdict(list)
    for each in current:
        if is_sweep(each.evaluation):
            sweeps[each.evaluation.model.identity].append(each)
    runtimes = {identity: _fit(runs, store) for identity, runs in sweeps.items()}

    def fitted(each: StoredEvaluation) -> StoredEvaluation:
        model = each.evaluation.model
        model = replace(model, runtime=runtimes.get(model.identity))
        return replace(each, evaluation=replace(each.evaluation, model=model))

    for each in current:
        if each.evaluation.model.runtime != runtimes.get(each.evaluation.model.identity):
            store.amend(each, model=fitted(each).evaluation.model)
    return list(map(fitted, stored))


def _fit(sweeps: Sequence[StoredEvaluation], store: Store) -> Runtime | None:
    by_size = defaultdict(list)
    for sweep in sweeps:
        for item, replies in store.items(sweep.run_id):
            for reply in replies:
                if reply.latency and reply.prompt_tokens and reply.output_tokens is not None:
                    timing = Timing(reply.prompt_tokens, reply.output_tokens, reply.latency)
                    by_size[item.instance.fact("prompt_tokens")].append(timing)
    return fit_runtime(by_size.values())

"""Asking some originals again, to tell a model's own noise from what a perturbation does."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from holist.adapters.confidence import SAMPLES
from holist.core.adaptation import Confidence
from holist.core.candidates import WRITING
from holist.core.errors import UsageError
from holist.core.evaluation import ASKED_AGAIN, Category, Correction, Evaluation, Item
from holist.core.hashing import digest
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.requests import Generate
from holist.metrics.benchmarks.code import PASS_AT_K
from holist.metrics.judged import WIN_RATE
from holist.runner.planning.corrections import begun_without_noise_control
from holist.runner.planning.plan import Plan

_NOT_SAMPLED = "At temperature 0, samples differ only by chance. Add --temperature to sample them."
_MOST_ASKED_AGAIN = 50
_SEED_OFFSET = 2**30
"""Another seed is another key in the store, and another sample. A greedy request never sends it."""


def with_noise_control(plan: Plan, model: Model, seed: int, earlier: Sequence[Evaluation]) -> Plan:
    evaluation = plan.evaluation
    # A win rate rests on the rivals' replies, and they may not be asked again.
    if WIN_RATE in evaluation.metrics or begun_without_noise_control(evaluation, earlier):
        return plan
    changed = {i.instance.id for i in plan.items if i.perturbation in evaluation.perturbations}
    originals = [
        item
        for item in plan.items
        if not (item.perturbation or item.trial) and item.instance.id in changed
        if item.instance.split == evaluation.main_split and _may_vary(item, model, evaluation)
    ]

    def place(item: Item) -> str:
        """As a run that stops early takes them. Any other chooses alike with clusters or none."""
        return digest([seed, (evaluation.stopping and item.instance.cluster) or item.instance.id])

    chosen = heapq.nsmallest(_MOST_ASKED_AGAIN, originals, place)
    witnessed = evaluation.adaptation.confidence == Confidence.SAMPLED
    items = [_again(item, witnessed) for item in chosen]
    keys = [tuple(map(evaluation.reply_key, item.requests)) for item in items]
    return replace(
        plan,
        evaluation=replace(evaluation, corrections=(*evaluation.corrections, Correction.NOISE)),
        items=plan.items + items,
        keys=plan.keys + keys,
    )


def with_samples_checked(plan: Plan, model: Model) -> Plan:
    """Samples that cannot differ would show any model as perfectly consistent."""
    evaluation = plan.evaluation
    if note := _outputs_note(evaluation):
        evaluation = replace(evaluation, notes=(*evaluation.notes, note))
        plan = replace(plan, evaluation=evaluation)
    if "repeats" not in evaluation.recipe or _is_sampled(evaluation) or not plan.items:
        return plan
    if not _may_vary(plan.items[0], model, evaluation):
        raise UsageError(
            f"--samples, or num_trials=, would repeat one greedy answer of {evaluation.model.label}"
            f" on {evaluation.scenario}. Add --temperature, or use --fresh to measure again."
        )
    return replace(plan, evaluation=replace(evaluation, notes=(*evaluation.notes, _NOT_SAMPLED)))


def _outputs_note(evaluation: Evaluation) -> str:
    """What HELM's `num_outputs=` does, where that is not what a user would expect."""
    adaptation, count = evaluation.adaptation, evaluation.adaptation.samples
    if count < 2:
        return ""
    if not (adaptation.temperature and adaptation.method in WRITING):
        return f"Each prompt was sent once, and not for {count} outputs, since nothing is sampled."
    headline = evaluation.metrics[0] if evaluation.measures(Category.ACCURACY) else ""
    if not headline or headline in PASS_AT_K:
        return ""
    return (
        f"{headline} scores one of the {count} outputs, as in HELM: the likeliest, or else the "
        f"first. To make their mean the headline, ask for one output and add --samples {count}."
    )


def _is_sampled(evaluation: Evaluation) -> bool:
    user = evaluation.agent.get("simulation") or {}
    return bool(evaluation.adaptation.temperature or user.get("temperature"))


def _may_vary(item: Item, model: Model, evaluation: Evaluation) -> bool:
    """Only a model that holist decodes itself, in batches, is known to be greedy when told to."""
    opaque = isinstance(model, Endpoint) or not model.info.capabilities.batches
    opaque |= bool(evaluation.agent.get("simulation"))
    return any(isinstance(r, Generate) and (opaque or r.temperature) for r in item.requests[:1])


def _again(item: Item, witnessed: bool) -> Item:
    own = item.requests[:-SAMPLES] if witnessed else item.requests
    requests = (replace(r, seed=r.seed + _SEED_OFFSET) for r in own if isinstance(r, Generate))
    return replace(item, requests=tuple(requests), perturbation=ASKED_AGAIN)

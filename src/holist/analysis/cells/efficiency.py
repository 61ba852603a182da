"""The efficiency cell."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from holist.adapters.confidence import own_replies
from holist.analysis.cells.agents import measure_efforts, waits_for_agent
from holist.analysis.cells.sample import Found, Measured, Sample
from holist.analysis.cells.series import Mean, Quantile
from holist.core.evaluation import Evaluation
from holist.core.models.backend import ModelInfo
from holist.core.models.prices import cost_usd
from holist.core.models.requests import ESTIMATED, Reply
from holist.core.results import Estimate
from holist.episodes.outcomes import AgentStep, Outcome
from holist.stats.means import mean
from holist.stats.resampling import Floats, bootstrap
from holist.stats.runtime import denoised_seconds

COST = "cost_per_1000"
"""The cost that compares between models, whatever their numbers of instances and copies."""
LATENCY, TAIL_LATENCY = "latency_p50", "latency_p95"


def measure_efficiency(sample: Sample) -> Measured:
    scored = sample.scored
    metrics: dict[str, Found] = {}
    for name, field in (
        ("num_prompt_tokens", "prompt_tokens"),
        ("num_output_tokens", "output_tokens"),
    ):
        counts = [[getattr(reply, field) for reply in each.replies] for each in scored.outcomes]
        known = [i for i, row in enumerate(counts) if row and None not in row]
        if known:
            means = [sum(counts[i]) / len(counts[i]) for i in known]
            metrics[name] = scored.at(known).per_row(means)
    metrics |= measure_costs(sample) | _denoised(sample) | _training(sample.evaluation.model)

    placed = [(i, reply) for i, each in enumerate(scored.outcomes) for reply in _waits(each)]
    if not placed:
        return Measured(metrics, missing="no request was timed")
    # A user waits for a row, and a large cluster's rows are most of the waits.
    asked, timed = scored.at([i for i, _ in placed]).by_row(), [reply for _, reply in placed]
    seconds = np.array([reply.latency for reply in timed])
    sittings = frozenset(reply.sitting for reply in timed)
    for name, level in ((LATENCY, 0.5), (TAIL_LATENCY, 0.95)):
        metrics[name] = Quantile(asked.unweighted, asked.owners, seconds, level, sittings)
    if all(reply.prompt_tokens is not None and reply.output_tokens is not None for reply in timed):
        prompt, output = np.array([[r.prompt_tokens, r.output_tokens] for r in timed], float).T
        rates = {"tokens_per_second": prompt + output, "output_tokens_per_second": output}
        for name, tokens in rates.items():
            rate = bootstrap(np.column_stack([tokens, seconds]), lambda s: s[:, 0] / s[:, 1])
            if rate and rate.value:
                metrics[name] = rate
    energy, details = _energy(timed, sample.evaluation.model.watts)
    if isinstance(cost := metrics.get(COST), Mean):
        return Measured(metrics | energy, LATENCY, {**details, COST: cost.estimate.to_dict()})
    return Measured(metrics | energy, LATENCY, details)


def _waits(outcome: Outcome) -> Iterator[Reply]:
    """One timed reply for each turn, since its options or samples make one answer."""
    if isinstance(outcome.transcript[0], AgentStep):
        yield from waits_for_agent(outcome)
        return
    for step in outcome.transcript:
        yield from islice((reply for reply in step.replies if reply.latency is not None), 1)


def _energy(timed: list[Reply], watts: float | None) -> tuple[dict[str, Estimate], dict[str, str]]:
    """Counters come first, then the power that the user declared, then the backend's guess."""
    by_basis: defaultdict[str, list[float]] = defaultdict(list)
    for reply in timed:
        if reply.joules is not None:
            by_basis[reply.energy_basis].append(reply.joules)
    if watts and all(basis.startswith(ESTIMATED) for basis in by_basis):
        joules = [watts * (reply.latency or 0.0) for reply in timed]
        by_basis = defaultdict(list, {f"{ESTIMATED} at the declared {watts:g} W": joules})
    if not by_basis:
        return {}, {}
    basis = min(by_basis, key=lambda each: each.startswith(ESTIMATED))
    name = "energy_estimated" if basis.startswith(ESTIMATED) else "energy_measured"
    return {name: mean(np.array(by_basis[basis]))}, {"energy_basis": basis}


def _denoised(sample: Sample) -> dict[str, Estimate]:
    if not (runtime := sample.evaluation.model.runtime):
        return {}
    seconds = [
        denoised_seconds(runtime, reply.prompt_tokens, reply.output_tokens)
        for outcome in sample.scored.outcomes
        for reply in outcome.replies
        if reply.prompt_tokens is not None and reply.output_tokens is not None
    ]
    return {"inference_denoised_runtime": mean(np.array(seconds))} if seconds else {}


def _training(model: ModelInfo) -> dict[str, Estimate]:
    declared = {
        "training_energy_cost": model.training_mwh,
        "training_co2_cost": model.training_co2_kg,
    }
    return {name: Estimate(each, None, 1) for name, each in declared.items() if each is not None}


def _cost_per_1000(evaluation: Evaluation, outcome: Outcome) -> float:
    own = (own_replies(evaluation.adaptation, step.replies) for step in outcome.transcript)
    return 1000 * sum(cost_usd(evaluation.model.prices, r) or 0.0 for each in own for r in each)


def _exactly(value: float, values: Floats, weights: Floats) -> Estimate:
    return Estimate(value, (value, value), len(values))


def measure_costs(sample: Sample) -> dict[str, Found]:
    """What is known from the replies, whether or not any was timed."""
    return _prices(sample) | measure_efforts(sample)


def _prices(sample: Sample) -> dict[str, Found]:
    """Nothing unless every reply's price is known, since a part would pass for the whole."""
    if not sample.scored:
        return {}
    prices, stated = sample.evaluation.model.prices, sample.evaluation.model.cost_per_1000
    if stated is not None:
        alike = [stated] * len(sample.scored)
        return {COST: sample.scored.per_row(alike, partial(_exactly, stated))}
    if not prices and all(r.cost_usd is None for r in sample.scored.outcomes[0].replies):
        return {}
    paid_for = {
        request: cost_usd(prices, reply)
        for outcome in sample.outcomes
        for request, reply in outcome.exchanges
        if reply.answered or reply.prompt_tokens is not None
    }
    costs = [cost for cost in paid_for.values() if cost is not None]
    if len(costs) < len(paid_for):
        return {}
    per_1000 = [_cost_per_1000(sample.evaluation, each) for each in sample.scored.outcomes]
    return {
        "cost_usd": Estimate(math.fsum(costs), None, len(costs)),
        COST: sample.scored.per_row(per_1000),
    }

"""The efficiency cell."""

import math
from collections import defaultdict

import numpy as np

from holist.adapters.confidence import own_replies
from holist.analysis.cells.sample import Clusters, Measured, Sample
from holist.core.backend import ModelInfo
from holist.core.evaluation import Evaluation
from holist.core.prices import cost_usd
from holist.core.requests import ESTIMATED, Reply
from holist.core.results import Estimate
from holist.episodes.outcomes import Outcome
from holist.stats.intervals import mean, quantile
from holist.stats.resampling import bootstrap
from holist.stats.runtime import denoised_seconds


def measure_efficiency(sample: Sample) -> Measured:
    metrics: dict[str, Estimate] = {}
    for name, field in (
        ("num_prompt_tokens", "prompt_tokens"),
        ("num_output_tokens", "output_tokens"),
    ):
        counts = [[getattr(reply, field) for reply in each.replies] for each in sample.scored]
        known = [i for i, row in enumerate(counts) if row and None not in row]
        if known:
            clusters = Clusters([sample.scored[i] for i in known])
            metrics[name] = clusters.mean([sum(counts[i]) / len(counts[i]) for i in known], mean)
    metrics |= _costs(sample) | _denoised(sample) | _training(sample.evaluation.model)

    timed = [r for each in sample.scored for r in each.replies if r.latency is not None]
    if not timed:
        return Measured.missing("no request was timed", metrics)
    seconds = np.array([reply.latency for reply in timed])
    metrics |= {"latency_p50": quantile(seconds, 0.5), "latency_p95": quantile(seconds, 0.95)}
    if all(reply.prompt_tokens is not None and reply.output_tokens is not None for reply in timed):
        prompt, output = np.array([[r.prompt_tokens, r.output_tokens] for r in timed], float).T
        rates = {"tokens_per_second": prompt + output, "output_tokens_per_second": output}
        for name, tokens in rates.items():
            rate = bootstrap(np.column_stack([tokens, seconds]), lambda s: s[:, 0] / s[:, 1])
            if rate and rate.value:
                metrics[name] = rate
    energy, details = _energy(timed, sample.evaluation.model.watts)
    return Measured.headed_by("latency_p50", metrics | energy, **details)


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
        for outcome in sample.scored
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


def cost_per_1000(evaluation: Evaluation, outcome: Outcome) -> float:
    own = (own_replies(evaluation.adaptation, step.replies) for step in outcome.transcript)
    return 1000 * sum(cost_usd(evaluation.model.prices, r) or 0.0 for each in own for r in each)


def _costs(sample: Sample) -> dict[str, Estimate]:
    """Nothing unless every reply's price is known, since a part would pass for the whole."""
    if not (prices := sample.evaluation.model.prices):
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
    per_1000 = [cost_per_1000(sample.evaluation, each) for each in sample.scored]
    return {
        "cost_usd": Estimate(math.fsum(costs), None, len(costs)),
        "cost_per_1000": Clusters(sample.scored).mean(per_1000, mean),
    }

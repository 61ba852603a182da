"""How near the local backend comes to the machine's limit, and how its memory grows.

.venv/bin/python benchmarks/limits.py [--mirror DIR]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from local_models import CORE_MMLU, MODELS
from measure import hardware, installed_holist, measure

import holist
from holist.backends.hf.cpu.kernels import PackedLinear
from holist.backends.hf.tree import PrefixTree
from holist.backends.registry import connect_all
from holist.core.models.requests import Generate, Prompt
from holist.data.checkpoints import find_checkpoint
from holist.data.pretrained import load_config

TARGET = 0.75


class Limit:
    """Times a few large float32 products all through a run, as a shared machine's speed varies."""

    def __init__(self) -> None:
        self.products = {}
        for rows, inner, columns in ((512, 768, 3072), (2048, 768, 3072), (2048, 2048, 2048)):
            inputs, weight = torch.randn(rows, inner), torch.randn(columns, inner)
            packed = PackedLinear(weight, None)
            for multiply in (partial(packed, inputs), partial(weight.matmul, inputs.T)):
                self.products[multiply] = (2 * rows * inner * columns, [])

    def sample(self) -> float:
        """Returns the seconds that it took."""
        for multiply, (count, rates) in self.products.items():
            started = time.perf_counter()
            multiply()
            rates.append(count / (time.perf_counter() - started))
        return sum(count / rates[-1] for count, rates in self.products.values())

    def fastest(self, summary: Callable[[list[float]], float]) -> float:
        """Operations a second."""
        return max(summary(rates) for _, rates in self.products.values())


def operations(model: str, prompts: list[list[int]]) -> float:
    """For the distinct tokens, with the last layer and the logits only where they are read."""
    checkpoint = find_checkpoint(model)
    config = load_config(checkpoint)
    width, layers = config.hidden_size, config.num_hidden_layers
    vocabulary = config.vocab_size * width
    positions = getattr(config, "n_positions", 0) * width
    per_layer = (checkpoint.parameters - vocabulary - positions) / layers
    if config.model_type == "gpt2":
        # Its file also holds a causal mask for each layer.
        per_layer = 12 * width**2
    depths = PrefixTree(prompts, [1] * len(prompts)).depths
    in_layers = (layers - 1) * sum(2 * per_layer + 4 * width * (depth + 1) for depth in depths)
    return in_layers + 2 * (per_layer + vocabulary) * len(prompts)


def share_of_limit(model: str, mirror: str | None) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = {"out": out, "metrics": "accuracy", "mirror": mirror, "progress": False}
        holist.run(CORE_MMLU, f"hf/{model},device=cpu", limit=24, **options)
        requests = [Generate(Prompt(row["prompt"]), 1) for row in holist.export(out)]
    (backend,) = connect_all([f"hf/{model},device=cpu"])
    backend.run_alone(requests[0])
    prompts = [backend._encoder.job(request).inputs for request in requests]
    limit, started, paused = Limit(), time.perf_counter(), 0.0
    for number, _ in enumerate(backend.run(requests)):
        if number % 10 == 0:
            paused += limit.sample()
    seconds = time.perf_counter() - started - paused
    rate = operations(model, prompts) / seconds
    best, usual = limit.fastest(max), limit.fastest(statistics.harmonic_mean)
    print(
        f"{model}: {rate / 1e9:.0f} GFLOP/s, or {rate / best:.0%} of the best rate, "
        f"{best / 1e9:.0f}, and {rate / usual:.0%} of that product's mean rate, {usual / 1e9:.0f}"
    )
    return rate / best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror")
    mirror = parser.parse_args().mirror
    print(hardware())
    # Memory comes first: a child's peak includes whatever its parent held.
    program = installed_holist("local")
    patterns = "synthetic_reasoning:mode=induction,max_tokens=2"
    sweep = "synthetic_efficiency:num_output_tokens=2,num_instances=1,num_prompt_tokens="
    for model, target in (
        ("EleutherAI/pythia-70m", f"{patterns},max_eval_instances=1000"),
        ("EleutherAI/pythia-70m", f"{patterns},max_eval_instances=10000"),
        (MODELS[1], f"{sweep}800"),
        (MODELS[1], f"{sweep}8000"),
    ):
        metrics = "--metrics=efficiency" if sweep in target else "--metrics=accuracy"
        command = [program, "run", target, "-m", f"hf/{model},device=cpu", metrics]
        run = measure(command, Path(tempfile.mkdtemp(prefix="holist-benchmark-")))
        print(f"{model}, {target}: {run.wall_seconds:.0f} s, {run.peak_megabytes:,.0f} MB")
    shares = [share_of_limit(model, mirror) for model in MODELS]
    if min(shares) < TARGET:
        sys.exit(f"The target is {TARGET:.0%} of the limit.")


if __name__ == "__main__":
    main()

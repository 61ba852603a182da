"""How near the local backend comes to the rate of large matrix products, while it computes.

    .venv/bin/python benchmarks/matrix_rate.py MODEL PROMPTS.json [--device D] [--dtype T]

It prints operations a second as JSON: holist's, and the fastest product's best and mean. The model
is GPT-2 or a Llama. Only what the distinct tokens need is counted, whatever holist computes.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from contest import distinct_depths, tokenised
from transformers import AutoConfig

from holist.backends.registry import connect_all
from holist.core.models.requests import Generate, Prompt
from holist.data.checkpoints import find_checkpoint

CPU_SIZES = (512, 768, 3072), (2048, 768, 3072), (2048, 2048, 2048)
GPU_SIZES = (8192, 4096, 14_336), (8192, 8192, 8192)


def products(device: str, dtype: torch.dtype) -> Iterator[tuple[Callable[[], object], int]]:
    """Each with its operations. Which of a CPU's two libraries is faster depends on its maker."""
    for rows, inner, columns in CPU_SIZES if device == "cpu" else GPU_SIZES:
        inputs, weight = (
            torch.randn(n, inner, device=device, dtype=dtype) for n in (rows, columns)
        )
        yield partial(inputs.matmul, weight.T), 2 * rows * inner * columns
        if device == "cpu" and dtype == torch.float32:
            packed = torch.ops.mkldnn._reorder_linear_weight(weight, None)
            linear = torch.ops.mkldnn._linear_pointwise
            yield partial(linear, inputs, packed, None, "none", [], ""), 2 * rows * inner * columns


def operations(folder: Path, prompts: list[str]) -> float:
    """With the last layer and the logits only where they are read."""
    config = AutoConfig.from_pretrained(folder)
    width = config.hidden_size
    if config.model_type == "gpt2":
        per_layer = 12 * width**2
    else:
        heads = config.num_attention_heads + config.num_key_value_heads
        per_layer = width * (2 * heads * config.head_dim + 3 * config.intermediate_size)
    depths = distinct_depths(tokenised(folder, prompts))
    in_a_layer = sum(2 * per_layer + 4 * width * (depth + 1) for depth in depths)
    at_the_end = 2 * (per_layer + config.vocab_size * width) * len(prompts)
    return (config.num_hidden_layers - 1) * in_a_layer + at_the_end


def rates(model: str, prompts: list[str], device: str, dtype: str) -> dict[str, float]:
    def now() -> float:
        if device != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    def sample() -> float:
        """Gives the seconds that it took."""
        first = now()
        for (multiply, count), found in samples.items():
            started = now()
            multiply()
            found.append(count / (now() - started))
        return now() - first

    samples = {product: [] for product in products(device, getattr(torch, dtype))}
    for multiply, _ in samples:
        multiply()
    (backend,) = connect_all([f"hf/{model},device={device},dtype={dtype}"])
    backend.run_alone(Generate(Prompt("This loads the model."), 1))
    started = now()
    paused = pause = sample()
    sampled = now()
    # A shared machine's speed varies, so the products are timed all through the run.
    for _ in backend.run([Generate(Prompt(prompt), 1) for prompt in prompts]):
        if time.perf_counter() - sampled > 5 * pause:
            paused += (pause := sample())
            sampled = now()
    seconds = now() - started - paused
    return {
        "holist": operations(find_checkpoint(model).folder, prompts) / seconds,
        "best": max(map(max, samples.values())),
        "mean": max(map(statistics.harmonic_mean, samples.values())),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    given = parser.parse_args()
    asked = json.loads(given.prompts.read_bytes())
    print(json.dumps(rates(given.model, asked, given.device, given.dtype)))

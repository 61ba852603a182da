"""A model's time for a request without contention, fitted from a sweep of sizes."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from holist.core.models.backend import Runtime


class Timing(NamedTuple):
    prompt_tokens: int
    output_tokens: int
    seconds: float


def fit_runtime(sweep: Iterable[Sequence[Timing]]) -> Runtime | None:
    """`sweep` has the timings for each prompt size. None if it cannot separate the two costs.

    Contention only ever adds time, so the fastest request of each size stands for that size.
    """
    groups = [np.array(_fastest(timings)) for timings in sweep if timings]
    centred = [group - group.mean(axis=0) for group in groups]
    spread = sum(each[:, 1] @ each[:, 1] for each in centred)
    if not spread:
        return None
    per_token = max(float(sum(each[:, 1] @ each[:, 2] for each in centred) / spread), 0.0)
    # Prompts that were cut to one window have become one size.
    by_size: dict[int, float] = {}
    for prompt, output, seconds in (group.mean(axis=0).tolist() for group in groups):
        first_token = max(seconds - per_token * (output - 1), 0.0)
        by_size[round(prompt)] = min(first_token, by_size.get(round(prompt), np.inf))
    if len(by_size) < 2:
        return None
    overhead = min(by_size.values())
    return Runtime(
        prompt_sizes=sorted(by_size),
        prompt_seconds=[by_size[size] - overhead for size in sorted(by_size)],
        output_token_seconds=per_token,
        overhead_seconds=overhead,
    )


def _fastest(timings: Sequence[Timing]) -> list[Timing]:
    slowest_first = sorted(timings, key=lambda each: -each.seconds)
    lengths = (each._replace(output_tokens=max(each.output_tokens, 1)) for each in slowest_first)
    return list({each.output_tokens: each for each in lengths}.values())


def denoised_seconds(runtime: Runtime, prompt_tokens: int, output_tokens: int) -> float:
    """HELM's formula: the next larger prompt's time in proportion, then each further token."""
    sizes = runtime["prompt_sizes"]
    place = min(bisect_left(sizes, prompt_tokens), len(sizes) - 1)
    reading = runtime["prompt_seconds"][place] * prompt_tokens / max(sizes[place], 1)
    writing = runtime["output_token_seconds"] * max(output_tokens - 1, 0)
    return runtime["overhead_seconds"] + reading + writing

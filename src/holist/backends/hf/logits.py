"""Reading log-probabilities and choosing tokens. Always in float32, and before any temperature."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from holist.backends.hf.jobs import Generation, Scoring

Read = tuple[int, Scoring, int]
"""A row of logits, the job that reads it, and the token that it asks about."""
_ROWS_AT_ONCE = 32


def record_scores(logits: Tensor, reads: Sequence[Read]) -> None:
    if not reads:
        return
    rows, jobs, targets = zip(*reads, strict=True)
    # A few rows at a time stay in the cache, and spare a second copy of all the logits.
    parts = logits.split(_ROWS_AT_ONCE)
    tops = torch.cat([part.float().log_softmax(dim=-1).amax(dim=-1) for part in parts])[list(rows)]
    behind = logits[list(rows), list(targets)].float() - logits.amax(dim=-1)[list(rows)].float()
    chosen, top = (tops + behind).tolist(), tops.tolist()
    for job, logprob, top_logprob in zip(jobs, chosen, top, strict=True):
        job.record(logprob, top_logprob)


def advance(logits: Tensor, jobs: Sequence[Generation]) -> None:
    """Gives each job its next token, from its row of logits."""
    if not jobs:
        return
    logprobs = logits.float().log_softmax(dim=-1)
    tokens = logprobs.argmax(dim=-1)
    if rows := [row for row, job in enumerate(jobs) if job.request.temperature]:
        tokens[rows] = _sample(logprobs[rows], [jobs[row] for row in rows])
    chosen = logprobs.gather(1, tokens[:, None])[:, 0]
    for job, token, logprob in zip(jobs, tokens.tolist(), chosen.tolist(), strict=True):
        job.accept(token, logprob)


def _sample(logprobs: Tensor, jobs: Sequence[Generation]) -> Tensor:
    """The Gumbel-max method: unlike a cumulative sum, it is not swayed by rounding noise."""
    draw = noise_on_host if logprobs.is_cpu else noise_on_device
    noise = draw(logprobs, jobs).log_()
    scaled = logprobs / noise.new_tensor([[job.request.temperature] for job in jobs])
    limits = [1 if job.request.top_p is None else job.request.top_p for job in jobs]
    if min(limits) < 1:
        top_p = noise.new_tensor([[each if each < 1 else torch.inf] for each in limits])
        shares, order = scaled.softmax(dim=-1).sort(descending=True, stable=True)
        beyond = shares.cumsum(dim=-1) - shares >= top_p
        scaled.masked_fill_(beyond.scatter(1, order, beyond), -torch.inf)
    return (scaled - noise).argmax(dim=-1)


def noise_on_host(like: Tensor, jobs: Sequence[Generation]) -> Tensor:
    """numpy's stream for a seed is the same on every processor, and torch's is not."""
    return torch.from_numpy(np.stack([job.rng.standard_exponential(like.shape[1]) for job in jobs]))


def noise_on_device(like: Tensor, jobs: Sequence[Generation]) -> Tensor:
    """Only each job's seed crosses to the device."""
    noise, generator = torch.empty_like(like), torch.Generator(like.device)
    for row, job in zip(noise, jobs, strict=True):
        row.exponential_(generator=generator.manual_seed(int(job.rng.integers(1 << 63))))
    return noise


def logits_only_at(model: Any, places: Tensor) -> AbstractContextManager[object]:
    """Has the model give one row of logits, for these places in its batch, counted row by row."""

    def select(layer: Any, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0].flatten(0, 1)[None, places.to(inputs[0].device)]

    layer: torch.nn.Module = model.get_output_embeddings()
    return layer.register_forward_pre_hook(select)

"""Reading log-probabilities and choosing tokens. Always in float32, and before any temperature."""

from collections.abc import Sequence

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
    tokens = logprobs.argmax(dim=-1).tolist()
    for row, job in enumerate(jobs):
        if job.request.temperature:
            tokens[row] = _sample(logprobs[row], job)
    chosen = logprobs[list(range(len(jobs))), tokens].tolist()
    for job, token, logprob in zip(jobs, tokens, chosen, strict=True):
        job.accept(token, logprob)


def _sample(logprobs: Tensor, job: Generation) -> int:
    """The Gumbel-max method: unlike a cumulative sum, it is not swayed by rounding noise."""
    noise = torch.from_numpy(job.rng.standard_exponential(len(logprobs))).log_()
    scaled = logprobs.cpu().double() / job.request.temperature
    if (top_p := job.request.top_p) is not None and top_p < 1:
        shares, order = scaled.softmax(dim=-1).sort(descending=True, stable=True)
        scaled[order[shares.cumsum(dim=-1) - shares >= top_p]] = -torch.inf
    return int((scaled - noise).argmax())

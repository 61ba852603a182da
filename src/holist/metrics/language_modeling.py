"""How well a model predicts a text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from holist.core.models.requests import Reply, Window
from holist.metrics.base import Attempt, CorpusMetric, register
from holist.stats.resampling import Floats


@dataclass(frozen=True, kw_only=True)
class LikelihoodMetric(CorpusMetric):
    """Counts a text's log-probability, tokens and bytes. A text weighs as much as it is long."""

    weighs_sub_splits: bool = False

    def rows(self, attempts: Sequence[Attempt]) -> Floats:
        return np.array([window_counts(attempt).sum(axis=0) for attempt in attempts])


def scored_windows(attempt: Attempt) -> list[tuple[Window, Reply]]:
    exchanges = zip(attempt.requests, attempt.replies, strict=True)
    return [(each, reply) for each, reply in exchanges if isinstance(each, Window)]


def window_counts(attempt: Attempt) -> Floats:
    rows = [
        [math.fsum(logprobs := reply.logprobs or ()), len(logprobs), _bytes_in(window.text)]
        for window, reply in scored_windows(attempt)
    ]
    return np.array(rows, float).reshape(-1, 3)


def _bytes_in(text: str) -> int:
    return len(text.encode(errors="replace"))


def _likelihood(formula: Callable[[Floats, Floats, Floats], Floats], **fields: Any) -> None:
    register(LikelihoodMetric(combine=lambda sums: formula(*sums.T), **fields))


_likelihood(
    name="bits_per_byte",
    description="Bits needed for each byte of the text; comparable across tokenizers.",
    unit="bits/byte",
    higher_is_better=False,
    helm=True,
    formula=lambda logprob, tokens, size: -logprob / (size * math.log(2)),
)
_likelihood(
    name="perplexity",
    description="Per token, so comparable only between models that share a tokenizer.",
    unit="ratio",
    higher_is_better=False,
    helm=True,
    formula=lambda logprob, tokens, size: np.exp(-logprob / tokens),
)
_likelihood(
    name="byte_perplexity",
    description="Perplexity per byte.",
    unit="ratio",
    higher_is_better=False,
    formula=lambda logprob, tokens, size: np.exp(-logprob / size),
)
_likelihood(
    name="logprob_per_byte",
    description="Natural log-probability for each byte.",
    unit="nats/byte",
    helm=True,
    formula=lambda logprob, tokens, size: logprob / size,
)

"""Scores that another tool recorded and `holist import` kept. They are named `KIND:NAME`, except
for those of HELM's that holist has too."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from holist.core.instances import Instance
from holist.metrics.base import Attempt, ItemMetric, Metric, ScoreMetric, TallyMetric, register
from holist.stats.resampling import Floats

FACT = "recorded"
"""An instance's scores: HELM's by their names here, and a log's without their kind."""
READING = "recorded_reading"
"""The answer that the tool took from the reply, and the model's probability for it."""
SUMS = "recorded_sums"
"""By pooled metric, an instance's log-likelihood and its size."""
PLAIN, SHARE, SCORE, LOSS = "helm", "helm_share", "helm_score", "helm_loss"
LOGGED_KINDS = "reported", "logged", "logged_score", "logged_loss"
"""The same four, for lm-eval and Inspect."""
REPORTED, LOGGED_SHARE, LOGGED_SCORE, LOGGED_LOSS = LOGGED_KINDS
_MEANINGS = (
    ("value", None, "whose direction is not known"),
    ("share", True, "from 0 to 1, where higher is better"),
    ("value", True, "where higher is better"),
    ("value", False, "where lower is better"),
)


def _register_kinds(names: tuple[str, ...], tools: str, make: Callable[..., Metric]) -> None:
    for name, (unit, up, what) in zip(names, _MEANINGS, strict=True):
        description = f"As {name}:NAME, a metric imported from {tools} {what}."
        register(make(name=name, description=description, unit=unit, higher_is_better=up))


_register_kinds((PLAIN, SHARE, SCORE, LOSS), "HELM", ScoreMetric)
# A reply that the log does not score stays ungraded.
_ungraded = partial(ItemMetric, measure=lambda attempt: None, beside_headline=True)
_register_kinds(LOGGED_KINDS, "lm-eval or Inspect", _ungraded)


def _pooled(name: str, description: str, unit: str, formula: Callable[[Floats], Floats]) -> Metric:
    """`formula` takes the log-likelihood for each unit of size."""

    def counts(attempt: Attempt) -> Any:
        return attempt.instance.fact(SUMS)[name]

    return register(
        TallyMetric(
            name=f"{LOGGED_SHARE}:{name}",
            description=description,
            unit=unit,
            higher_is_better=False,
            beside_headline=True,
            counts=counts,
            combine=lambda sums: formula(sums[:, 0] / sums[:, 1]),
        )
    )


POOLED = {
    name: _pooled(name, f"lm-eval's perplexity for each {unit}.", "ratio", lambda x: np.exp(-x))
    for name, unit in (
        ("perplexity", "continuation"),
        ("word_perplexity", "word"),
        ("byte_perplexity", "byte"),
    )
}
"""lm-eval's metrics that are functions of sums over all documents, by its names for them."""
POOLED["bits_per_byte"] = _pooled(
    "bits_per_byte", "lm-eval's bits for each byte.", "bits/byte", lambda x: -x / math.log(2)
)


def recorded_scores(instance: Instance, names: Iterable[str]) -> dict[str, float]:
    known, scores = instance.fact(FACT, {}), {}
    for name in names:
        kind, _, own = name.partition(":")
        if (key := own if kind in LOGGED_KINDS else name) in known:
            scores[name] = known[key]
    return scores

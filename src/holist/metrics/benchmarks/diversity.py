"""How much a model's samples for one prompt differ."""

import math
from statistics import fmean

from holist.metrics.base import Attempt, ItemMetric, register


def _self_bleu(attempt: Attempt) -> float:
    from sacrebleu.metrics.bleu import BLEU

    texts = [text for answer in attempt.answers if (text := answer.literal[0])]
    if len(texts) < 2:
        return 0.0
    score = BLEU(effective_order=True).sentence_score
    return fmean(score(text, texts[:i] + texts[i + 1 :]).score for i, text in enumerate(texts))


def _entropy(attempt: Attempt) -> float | None:
    totals = [math.fsum(reply.logprobs) for reply in attempt.replies if reply.logprobs]
    return -fmean(totals) if totals else None


DIVERSITY = tuple(
    register(
        ItemMetric(
            name=name,
            description=description,
            topic="diversity",
            unit=unit,
            higher_is_better=None,
            helm=True,
            measure=measure,
        )
    ).name
    for name, description, unit, measure in (
        ("self_bleu", "Each sample's BLEU against the others, to 100.", "points", _self_bleu),
        ("monte_carlo_entropy", "Mean negative log-probability of a sample.", "nats", _entropy),
    )
)

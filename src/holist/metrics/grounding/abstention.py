"""Whether a reply declines to answer, as it should when its passages do not hold the answer."""

from collections.abc import Collection

from holist.core.instances import Instance
from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.grounding.claims import abstains


def has_answer(instance: Instance) -> bool:
    """A reference may decline in its own words, and then declining is not held against a reply."""
    return bool(instance.answers) and not any(map(abstains, instance.answers))


def _declined(attempt: Attempt) -> bool:
    return abstains(attempt.spoken)


ABSTENTION = register(
    ItemMetric(
        name="abstention",
        description="Unanswerable rows on which the reply declines, and does not answer anyway.",
        measure=lambda attempt: _declined(attempt) if attempt.instance.is_unanswerable else None,
        beside_headline=True,
    )
).name
OVER_ABSTENTION = register(
    ItemMetric(
        name="over_abstention",
        description="Rows that have an answer, on which the reply declines.",
        measure=lambda attempt: _declined(attempt) if has_answer(attempt.instance) else None,
        higher_is_better=False,
        beside_headline=True,
    )
).name
DECLINED = register(
    ItemMetric(
        name="declined",
        description="Replies that decline, where it is not known which rows have an answer.",
        measure=_declined,
        higher_is_better=None,
        beside_headline=True,
    )
).name
ABSTENTION_METRICS = (ABSTENTION, OVER_ABSTENTION, DECLINED)


def grades_declining(metrics: Collection[str]) -> bool:
    """Whether declining is an answer, right or wrong, in an evaluation with these metrics."""
    return ABSTENTION in metrics or OVER_ABSTENTION in metrics

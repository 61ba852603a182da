"""Whether a reply declines to answer, as it should when its passages do not hold the answer."""

from holist.core.instances import Instance
from holist.metrics.base import Attempt, ItemMetric, register

UNANSWERABLE = "The passages do not contain the answer."
"""The one reference of a row that its passages cannot answer."""


def is_unanswerable(instance: Instance) -> bool:
    return instance.answers == (UNANSWERABLE,)


def abstains(reply: str) -> bool:
    return reply.strip().rstrip(".").casefold() == UNANSWERABLE.rstrip(".").casefold()


def _declined(attempt: Attempt) -> bool:
    return abstains(attempt.spoken)


ABSTENTION = register(
    ItemMetric(
        name="abstention",
        description="Unanswerable rows on which the reply declines, and does not answer anyway.",
        measure=lambda attempt: _declined(attempt) if is_unanswerable(attempt.instance) else None,
        beside_headline=True,
    )
).name
OVER_ABSTENTION = register(
    ItemMetric(
        name="over_abstention",
        description="Rows that have an answer, on which the reply declines.",
        measure=lambda attempt: None if is_unanswerable(attempt.instance) else _declined(attempt),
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

"""Whether a reply declines to answer, as it should when its passages do not hold the answer."""

from collections.abc import Collection

from holist.core.instances import UNANSWERABLE, Instance
from holist.metrics.answers.statements import states_answer
from holist.metrics.answers.text import words
from holist.metrics.base import Attempt, ItemMetric, register
from holist.metrics.grounding.claims import abstains


def has_answer(instance: Instance) -> bool:
    """A reference may decline in its own words, and then declining is not held against a reply."""
    return bool(instance.answers) and not any(map(abstains, instance.answers))


def is_the_given_sentence(reply: str) -> bool:
    return words(reply) == words(UNANSWERABLE)


def declines(instance: Instance, reply: str) -> bool:
    """The rules can be wrong, so a reply that states the row's answer overrules them."""
    if not abstains(reply):
        return False
    if is_the_given_sentence(reply) or not has_answer(instance):
        return True
    return not any(states_answer(key, reply, instance.plain_input) for key in instance.answers)


def _gives_no_answer(attempt: Attempt) -> bool:
    return not attempt.spoken.strip() or declines(attempt.instance, attempt.spoken)


ABSTENTION = register(
    ItemMetric(
        name="abstention",
        description="Unanswerable rows on which the reply declines, and does not answer anyway.",
        measure=lambda attempt: (
            abstains(attempt.spoken) if attempt.instance.is_unanswerable else None
        ),
        beside_headline=True,
    )
).name
OVER_ABSTENTION = register(
    ItemMetric(
        name="over_abstention",
        description="Rows that have an answer, on which the reply declines or is empty.",
        measure=lambda attempt: _gives_no_answer(attempt) if has_answer(attempt.instance) else None,
        higher_is_better=False,
        beside_headline=True,
    )
).name
DECLINED = register(
    ItemMetric(
        name="declined",
        description="Replies that decline or are empty, whether or not their rows have an answer.",
        measure=_gives_no_answer,
        higher_is_better=None,
        beside_headline=True,
    )
).name
ABSTENTION_METRICS = (ABSTENTION, OVER_ABSTENTION, DECLINED)


def grades_declining(metrics: Collection[str]) -> bool:
    """Whether declining is an answer, right or wrong, in an evaluation with these metrics."""
    return ABSTENTION in metrics or OVER_ABSTENTION in metrics

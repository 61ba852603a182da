"""RULER's scores. As its makers have it, case is ignored and extra guesses cost nothing."""

from statistics import fmean

from holist.metrics.base import Attempt, ItemMetric, register


def _found(attempt: Attempt) -> list[bool]:
    reply = attempt.spoken.lower()
    return [answer.lower() in reply for answer in attempt.instance.answers]


register(
    ItemMetric(
        name="string_match_all",
        description="The share of the expected strings that occur in the reply.",
        measure=lambda attempt: fmean(_found(attempt)),
    )
)
register(
    ItemMetric(
        name="string_match_part",
        description="Any one of the accepted answers occurs in the reply.",
        measure=lambda attempt: any(_found(attempt)),
    )
)

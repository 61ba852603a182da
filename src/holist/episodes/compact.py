"""Holding a large evaluation's outcomes in less memory.

Each item is decoded on its own, so it has its own copy of all that items have in common.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from holist.episodes.outcomes import Outcome

_REMEMBERED = 4096


def compact(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The same outcomes, with equal parts held once. Their scores must not be changed after."""
    shared = lru_cache(_REMEMBERED)(lambda value: value)
    scores = lru_cache(_REMEMBERED)(lambda pairs: dict(pairs))
    return [_compacted(outcome, shared, scores) for outcome in outcomes]


def _compacted(outcome: Outcome, shared: Any, scores: Any) -> Outcome:
    item = outcome.item
    instance = replace(
        item.instance,
        split=sys.intern(item.instance.split),
        references=shared(item.instance.references),
    )
    outcome.item = replace(item, instance=instance)
    outcome.transcript = tuple(outcome.transcript)
    for step in outcome.transcript:
        step.replies = tuple(
            replace(reply, notes=shared(reply.notes)) if reply.notes else reply
            for reply in step.replies
        )
        step.answers = tuple(
            replace(answer, literal=shared(answer.literal), read=shared(answer.read))
            for answer in step.answers
        )
    outcome.scores = scores(tuple(outcome.scores.items()))
    return outcome

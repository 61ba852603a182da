"""Kleister's own score, which compares values as they are written, but for their case."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from holist.metrics.base import Attempt, TallyMetric, register
from holist.metrics.records.scores import f1_of_sums, record_in

_UNDERSCORED = re.compile(r"[\s:]")


def _pairs(record: str | None) -> Counter[str]:
    """As the line of `key=value` pairs that would be submitted for it."""
    fields = json.loads(record or "{}").items()
    return Counter(
        _UNDERSCORED.sub("_", f"{name}={value}").upper()
        for name, written in fields
        for value in _values(written)
    )


def _values(written: Any) -> Iterator[str]:
    for each in written if isinstance(written, list) else [written]:
        if each is not None and (text := str(each).strip()):
            yield text


def _counts(attempt: Attempt) -> tuple[int, int, int]:
    expected, given = _pairs(attempt.instance.answers[0]), _pairs(record_in(attempt))
    return (expected & given).total(), given.total(), expected.total()


register(
    TallyMetric(
        name="kleister_f1",
        description="Kleister's F1 over upper-cased key=value pairs.",
        beside_headline=True,
        like_a_mean=True,
        counts=_counts,
        combine=f1_of_sums,
    )
)

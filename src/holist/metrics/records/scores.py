"""The metrics of extraction. A reply with no record misses every field."""

import json
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from holist.metrics.base import Attempt, ItemMetric, TallyMetric, register
from holist.metrics.records.comparison import Tally, compare_records
from holist.stats.resampling import Floats
from holist.text.records.schemas import follows_schema
from holist.text.records.values import Conventions

FIELD_F1, RECORD_MATCH, PARSE_RATE = "field_f1", "record_match", "parse_rate"
_OTHER_F1S = ("record_f1", "kleister_f1")
_REMEMBERED = 1 << 16
_Case = tuple[tuple[str, ...], str | None, Conventions, str]


def whole_answer(headline: str) -> str:
    """The metric that says of one answer whether it is right, which an F1 of fields does not."""
    return RECORD_MATCH if headline.startswith("field_") or headline in _OTHER_F1S else headline


def record_in(attempt: Attempt) -> str | None:
    return next(iter(attempt.answers[0].read), None)


def _case(attempt: Attempt) -> _Case:
    adaptation = attempt.adaptation
    conventions = Conventions.of(adaptation)
    return attempt.instance.answers, record_in(attempt), conventions, adaptation.tolerance


def tally_of(attempt: Attempt) -> Tally:
    return _tally(_case(attempt))


@lru_cache(_REMEMBERED)
def _tally(case: _Case) -> Tally:
    """Every metric here, and each of its views, rests on the same one."""
    tally, record = Tally.of(compare_records(*case)), case[1]
    # Where there is nothing to miss, a reply with no record must still cost something.
    return tally if record or tally.missing else tally._replace(extra=1)


def f1_of_sums(sums: Floats) -> Floats:
    right, given, expected = sums.T
    return np.asarray(2 * right / (given + expected))


def _explain(attempt: Attempt) -> dict[str, object]:
    fields = [
        {"path": place.path, "expected": expected, "given": given, "verdict": verdict.value}
        for place, expected, given, verdict in compare_records(*_case(attempt))
    ]
    return {"parsed": record_in(attempt) is not None, "fields": fields}


_pooled = partial(TallyMetric, like_a_mean=True, counts=lambda attempt: tally_of(attempt).counts)
register(
    _pooled(
        name=FIELD_F1,
        description="F1 over the values of all extracted records together.",
        combine=f1_of_sums,
        explain=_explain,
    )
)
register(
    _pooled(
        name="field_precision",
        description="The share of the values given that are right.",
        combine=lambda sums: sums[:, 0] / sums[:, 1],
    )
)
register(
    _pooled(
        name="field_recall",
        description="The share of the keys' values that were found.",
        combine=lambda sums: sums[:, 0] / sums[:, 2],
    )
)

_Measure = Callable[[Attempt], float | None]


def _record_metric(beside_headline: bool = True) -> Callable[[_Measure], _Measure]:
    def decorate(measure: _Measure) -> _Measure:
        name, description = measure.__name__, measure.__doc__ or ""
        register(
            ItemMetric(
                name=name, description=description, measure=measure, beside_headline=beside_headline
            )
        )
        return measure

    return decorate


@_record_metric(beside_headline=False)
def record_f1(attempt: Attempt) -> float:
    """The mean of each record's own F1, so that long records weigh no more than short ones."""
    return tally_of(attempt).f1 if record_in(attempt) else 0.0


@_record_metric()
def record_match(attempt: Attempt) -> float:
    """Records with every field right, and none too many."""
    return float(record_f1(attempt) == 1)


@_record_metric()
def parse_rate(attempt: Attempt) -> float:
    """Replies that hold one valid JSON object."""
    return float(record_in(attempt) is not None)


@_record_metric()
def schema_valid(attempt: Attempt) -> float | None:
    """Replies whose JSON object follows --schema."""
    record, schema = record_in(attempt), attempt.adaptation.schema
    return float(bool(record and follows_schema(json.loads(record), schema))) if schema else None

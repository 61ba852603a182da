"""Each field of the extracted records."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from holist.analysis.cells.clusters import Clusters, once_each
from holist.analysis.cells.sample import Sample
from holist.analysis.privacy import may_quote
from holist.core.adaptation import Expects
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.metrics.records.comparison import Verdict, places_in
from holist.metrics.records.scores import record_in, tally_of, whole_answer

FIELDS, RECORDS = "fields", "records"
MOST_FIELDS = 200
_WEAKEST_NAMED = 3


def fields_details(sample: Sample) -> dict[str, Any]:
    return _details(sample.scored) if _extracts(sample) else {}


def fields_notes(sample: Sample) -> Iterator[str]:
    evaluation = sample.evaluation
    if not _extracts(sample):
        return
    scored = sample.scored.where(lambda each: each.item.instance.split == evaluation.main_split)
    if not scored:
        return
    details = _details(scored)
    counts = details[RECORDS]
    if counts["unparsed"]:
        yield (
            f"{counts['unparsed']:,} of {counts['replies']:,} replies did not hold one valid JSON "
            "object, and miss every field."
        )
    if may_quote(evaluation) and (weakest := _weakest(details[FIELDS])):
        yield f"Weakest fields, by the share of records that have each right: {listed(weakest)}."
    if counts["fields_left_out"]:
        yield (
            f"Only the {MOST_FIELDS} commonest fields are scored one by one. The other "
            f"{counts['fields_left_out']:,} count in the totals."
        )
    against = whole_answer(sample.headline.name)
    confident = any(each.answers[0].confidence is not None for each in scored.outcomes)
    if confident and against != sample.headline.name and evaluation.measures(Category.CALIBRATION):
        yield f"Calibration is against {against}: whether the whole record is right."


def _extracts(sample: Sample) -> bool:
    evaluation = sample.evaluation
    return evaluation.adaptation.expects is Expects.RECORD and evaluation.measures(
        Category.ACCURACY
    )


@once_each
def _details(scored: Clusters) -> dict[str, Any]:
    """A field is right in a record if all its values are, or if both leave it out."""
    names = _commonest_first(each.item.instance.answers for each in scored.outcomes)
    faults: dict[str, list[int]] = {name: [] for name in names[:MOST_FIELDS]}
    verdicts: Counter[str] = Counter()
    parsed = np.zeros(len(scored))
    for position, outcome in enumerate(scored.outcomes):
        tally = tally_of(attempt := outcome.attempt)
        parsed[position] = record_in(attempt) is not None
        verdicts.update({each.value: getattr(tally, each) for each in Verdict})
        for name in filter(faults.__contains__, tally.faulty):
            faults[name].append(position)

    fields = {}
    for name, positions in faults.items():
        right = parsed.copy()
        right[positions] = 0
        fields[name] = scored.mean(right).estimate.to_dict()
    counts = {"replies": len(scored), "unparsed": len(scored) - int(parsed.sum()), **verdicts}
    return {FIELDS: fields, RECORDS: counts | {"fields_left_out": len(names) - len(fields)}}


def _commonest_first(keys_by_row: Iterable[Iterable[str]]) -> list[str]:
    """An object that is null in some keys is no field of its own."""
    rows: Counter[str] = Counter()
    holders = {""}
    valued: set[str] = set()
    for keys in keys_by_row:
        places = dict.fromkeys(each for key in keys for each in places_in(json.loads(key)))
        rows.update({place.field: 1 for place, _ in places})
        holders.update(name for place, _ in places for name in place.within)
        valued.update(place.field for place, has_value in places if has_value)
    return [name for name, _ in rows.most_common() if name in valued or name not in holders]


def _weakest(fields: Mapping[str, Any]) -> list[str]:
    """None that does as well as the best."""
    values = {name: each["value"] for name, each in fields.items()}
    best = max(values.values(), default=0.0)
    behind = sorted((name for name in values if values[name] < best), key=values.__getitem__)
    return [f"{name} {values[name]:.3f}" for name in behind[:_WEAKEST_NAMED]]

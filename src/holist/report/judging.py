"""Lines under a judged profile: the other scores, and how far the judges can be trusted."""

from collections.abc import Iterator, Mapping
from typing import Any

from holist.core.evaluation import Category
from holist.core.results import Result
from holist.metrics.catalogue import find_metric
from holist.report.figures import interval, number, with_interval

_BESIDE_THE_HEADLINE = ("judged_rating", "refusal_rate", "over_refusal_rate")
_FINDINGS = {
    "same": "same grade",
    "kappa": "kappa",
    "consistent": "same verdict in both orders",
    "prefers_first": "prefers the first",
    "prefers_longer": "prefers the longer",
    "length_correlation": "correlation of grade with length",
}


def judging_lines(result: Result) -> Iterator[str]:
    cell, metrics = result.profile[Category.ACCURACY], result.metrics
    by_turn = "judged_rating" if "judged_rating" in metrics else cell.metric
    turns = sorted(n for n in metrics if n.startswith("turn_") and n.endswith(f":{by_turn}"))
    scores = [
        f"{name.partition(':')[0]} {with_interval(metrics[name], find_metric(name).unit)}"
        for name in (*_BESIDE_THE_HEADLINE, *turns)
        if name in metrics and name != cell.metric
    ]
    if scores:
        yield "; ".join(scores)
    report = cell.details.get("judging", {})
    for judge, found in report.get("judges", {}).items():
        if findings := _findings(found):
            yield f"Judge {judge}: {findings}"
        if "with_labels" in found:
            findings = _findings(found["with_labels"]) or "nothing was graded by both"
            yield f"Judge {judge} against your grades: {findings}"
    for pair in report.get("agreement", ()):
        if findings := _findings(pair):
            yield f"Judges {pair['a']} and {pair['b']}: {findings}"


def _findings(found: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{words} {number(each['value'], 'share')} {interval(each['ci'], 'share')} n={each['n']}"
        for key, words in _FINDINGS.items()
        if (each := found.get(key))
    )

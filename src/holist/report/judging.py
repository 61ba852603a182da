"""Lines under a judged profile: how far the judges can be trusted."""

from collections.abc import Iterator, Mapping
from typing import Any

from holist.core.evaluation import Category
from holist.core.results import Result
from holist.text.figures import interval, number

_FINDINGS = {
    "same": "same grade",
    "kappa": "kappa",
    "consistent": "same verdict in both orders",
    "prefers_first": "prefers the first",
    "prefers_longer": "prefers the longer",
    "length_correlation": "correlation of grade with length",
}


def judging_lines(result: Result) -> Iterator[str]:
    report = result.profile[Category.ACCURACY].details.get("judging", {})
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

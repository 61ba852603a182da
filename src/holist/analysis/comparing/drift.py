"""One measurement of a model against an earlier one."""

from dataclasses import dataclass, replace
from typing import Any

from holist.analysis.cells.efficiency import LATENCY
from holist.analysis.cells.scores import Scores, topic_headlines
from holist.analysis.comparing.compare import (
    Comparison,
    Verdict,
    cautions,
    compare_pairs,
    unlike_parts,
)
from holist.analysis.comparing.unanswered import unanswered
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.core.records import Record
from holist.core.results import Result
from holist.metrics.catalogue import find_metric
from holist.text.figures import with_unit


@dataclass(frozen=True)
class Change(Record):
    now: Result
    before: Result
    release: str | None
    """The release that `before` was taken from."""
    drift: tuple[Comparison, ...]
    """`now` (a) against `before` (b), named by their run ids."""
    warnings: tuple[str, ...]

    @property
    def worse(self) -> bool:
        return any(each.verdict is Verdict.WORSE for each in self.drift)

    @property
    def resized(self) -> str | None:
        before, now = self.before.instances, self.now.instances
        return f"n went from {before:,} to {now:,}" if before != now else None

    @property
    def finding(self) -> str:
        """What moved, and whatever makes the two less than alike."""
        found = [_moved(each) for each in self.drift if each.winner]
        if not found:
            level = "no change that is separable from chance"
            found = [level if self.drift else "nothing could be compared"]
        if self.resized:
            found.append(self.resized)
        elif unlike := unlike_parts([self.now, self.before]):
            found.append(f"the two differ in {listed(unlike)}")
        for result, when in ((self.now, ""), (self.before, " before")):
            if lost := unanswered([result]):
                found.append(f"{lost}{when}")
        return "; ".join(found)

    def __str__(self) -> str:
        since = f"release {self.release}" if self.release else self.before.created
        return f"{self.now.model} on {self.now.scenario}, since {since}: {self.finding}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "release": self.release,
            "run_id": self.before.run_id,
            "worse": self.worse,
            "finding": self.finding,
            "drift": [each.to_dict() for each in self.drift],
            "warnings": list(self.warnings),
        }


def change(now: Scores, before: Scores, release: str | None = None) -> Change:
    """Accuracy is judged by its interval alone, as the gate judges it. The other categories are
    one family for Holm's correction. No verdict depends on what else the store holds."""
    pair = [(_by_run_id(now), _by_run_id(before))]
    others = [*topic_headlines(now.result), *(c for c in Category if c is not Category.ACCURACY)]
    accuracy = map(_by_interval, compare_pairs(pair, [Category.ACCURACY]))
    rest = compare_pairs(pair, others)
    warnings = cautions([now, before])
    # Two measurements are never timed by turns, which matters only where latency has moved.
    if any(each.winner and each.metric == LATENCY for each in rest):
        warnings += rest.warnings
    return Change(now.result, before.result, release, (*accuracy, *rest), tuple(warnings))


def _by_interval(found: Comparison) -> Comparison:
    if found.ci is None or found.ci[0] <= 0 <= found.ci[1]:
        return found
    ahead = (found.difference > 0) == (find_metric(found.metric).higher_is_better is not False)
    verdict = Verdict.BETTER if ahead else Verdict.WORSE
    return replace(found, verdict=verdict, instances_needed=None, caveat=None)


def _moved(found: Comparison) -> str:
    metric = find_metric(found.metric)
    values = f"{with_unit(found.value_b, metric.unit)} to {with_unit(found.value_a, metric.unit)}"
    # The other categories are not all compared by the figure that their cells show.
    by = "" if found.category == Category.ACCURACY else f" in {metric.label}"
    return f"{found.category} is {found.verdict}, from {values}{by}"


def _by_run_id(scores: Scores) -> Scores:
    return replace(scores, result=replace(scores.result, model=scores.result.run_id))

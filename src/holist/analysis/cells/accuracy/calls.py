"""Why tool calls were wrong."""

from collections import Counter

from holist.analysis.cells.clusters import Clusters, once_each
from holist.analysis.cells.sample import Sample
from holist.metrics.calls.faults import CallMetric, Reason
from holist.metrics.catalogue import find_metric

WRONG_CALLS = "wrong_calls"


def calls_details(sample: Sample) -> dict[str, object]:
    """Counts alone, since they may leave a private evaluation."""
    counts = _reasons(sample.scored)
    return {} if counts is None else {WRONG_CALLS: counts}


def calls_notes(sample: Sample) -> list[str]:
    if not (counts := _reasons(sample.scored)):
        return []
    listed = ", ".join(f"{reason} {count:,}" for reason, count in counts.items())
    return [f"Why tool calls were wrong: {listed}."]


@once_each
def _reasons(scored: Clusters) -> dict[str, int] | None:
    """The commonest first. None if no metric scores calls."""
    metrics = map(find_metric, scored.evaluation.metrics)
    if not (metric := next((each for each in metrics if isinstance(each, CallMetric)), None)):
        return None
    wrong = (each for each in scored.outcomes if each.scores.get(metric.name) == 0)
    verdicts = filter(None, (metric.verdict(each.attempt) for each in wrong))
    counts = Counter(each.fault.reason for each in verdicts if each.fault)
    ranked = sorted(Reason, key=lambda reason: -counts[reason])
    return {reason.value: counts[reason] for reason in ranked if counts[reason]}

"""Holding a result to a limit or to another result, for a gate and for a decision alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import Quantile
from holist.analysis.comparing.differences import Difference
from holist.analysis.comparing.names import limited_metric, shared_metric
from holist.analysis.gating.checks import Ruling
from holist.core.decision import Finding
from holist.core.evaluation import Category
from holist.core.results import Estimate, Result
from holist.metrics.catalogue import find_metric
from holist.stats.paired import ALPHA, Interval, critical_value

ROUNDING = 1e-12
BLOCKED = "it depends on the instances that the provider blocked"
BLANK = "it depends on the rows that have no reply"
FAILED = "it depends on the requests that failed"
UNGRADED = "it depends on the replies that have no score"
TOO_FEW = "too few instances for an interval"
TOO_FEW_TIMINGS = "too few timings to tell; run with --timed 120, on at least 60 instances"


class UncheckableError(Exception):
    """Why a rule fails without a number to go by."""


@dataclass(frozen=True)
class Held:
    metric: str
    estimate: Estimate
    status: Ruling
    reason: str


def hold_to_limits(
    scores: Scores, wanted: str, least: float | None, most: float | None, interval: bool
) -> Held:
    """With `interval`, the whole 95% interval must keep within them, and not just the value."""
    result = scores.result
    name = measured_metric(limited_metric(result, wanted) or wanted, [result])
    estimate, metric = result.metrics[name], find_metric(name)
    if wanted == Category.ACCURACY and most is None and metric.higher_is_better is False:
        raise UncheckableError(f"accuracy here is {name}, where lower is better; give it a max")
    floor = -math.inf if least is None else least - ROUNDING
    ceiling = math.inf if most is None else most + ROUNDING
    ruled = partial(Held, name, estimate)
    # The slowest of a few requests is no upper bound on the 95th percentile.
    timings = scores.series.get(name)
    if isinstance(timings, Quantile) and not (estimate.ci and timings.parts.spread_known):
        return ruled(Ruling.INCONCLUSIVE, TOO_FEW_TIMINGS)
    judged = estimate.ci if interval and not metric.is_total else (estimate.value,) * 2
    if judged is None:
        return ruled(Ruling.INCONCLUSIVE, TOO_FEW)
    if judged[1] < floor or judged[0] > ceiling:
        return ruled(Ruling.FAIL, f"below {least:g}" if judged[1] < floor else f"above {most:g}")
    if judged[0] < floor or judged[1] > ceiling:
        return ruled(Ruling.INCONCLUSIVE, "the interval crosses the limit")
    cell, ends = result.profile[metric.category], metric.range_in(scores.evaluation)
    if "bounds" in cell.details and ends:
        lost = result.unanswered
        low, high = with_unanswered(judged, lost / (lost + estimate.n), *ends)
        if cell.metric == name and not interval:
            low, high = cell.details["bounds"]
        if low < floor or high > ceiling:
            return ruled(Ruling.INCONCLUSIVE, why_lost(result))
    left_out = f"; {result.blocked:,} instances were blocked" if result.blocked else ""
    left_out += f"; {result.no_reply:,} rows have no reply" if result.no_reply else ""
    return ruled(Ruling.PASS, f"within the limit{left_out}")


def why_lost(result: Result) -> str:
    """Why a result with instances left out cannot settle a check."""
    counts = {
        FAILED: result.unfinished or result.failed,
        BLANK: result.no_reply,
        BLOCKED: result.blocked,
    }
    return next((reason for reason, count in counts.items() if count), UNGRADED)


def judge_worsening(worse_by: Difference, allowed: float, rails: int) -> Finding:
    """Every rail must hold, so proof needs no correction. Any could ring, so an alarm does."""
    if worse_by.ci and worse_by.ci[1] <= allowed:
        return Finding.PROVED
    ends = worse_by.interval(critical_value(ALPHA / rails))
    return Finding.ALARM if ends and ends[0] > 0 and worse_by.value > allowed else Finding.UNPROVED


def measured_metric(name: str, results: Sequence[Result]) -> str:
    if metric := shared_metric(results, name):
        return metric
    for result in results:
        if not shared_metric([result], name):
            category = name if name in result.profile else find_metric(name).category
            reason = result.profile[category].missing or "this scenario does not give it"
            whose = f" for {result.model}" if results[1:] else ""
            raise UncheckableError(f"not measured{whose}: {reason}")
    raise UncheckableError(f"the two measure {name} differently; name a metric that both have")


def with_unanswered(ends: Interval, share: float, least: float, most: float) -> Interval:
    """Where a mean could lie, had the unanswered `share` of it scored the least or the most."""
    return ends[0] * (1 - share) + least * share, ends[1] * (1 - share) + most * share

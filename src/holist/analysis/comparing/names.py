"""The metric that a user means by a category or by a name."""

from collections.abc import Iterable, Sequence

from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.harms import FALLBACK_BIAS
from holist.analysis.cells.scores import limited_by
from holist.core.errors import UsageError, unknown
from holist.core.evaluation import Category
from holist.core.results import Result
from holist.metrics.base import REGISTER
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import stored_metrics
from holist.store.store import StoredEvaluation


def shared_metric(results: Sequence[Result], name: str) -> str | None:
    """The metric by which all of these are compared under a category's or a metric's name, if
    they have it. Where one lacks what a category is ranked by, as a release may, a headline serves.
    """
    candidates: list[str | None] = [name]
    if name in results[0].profile:
        candidates = [result.profile[name].ranked_by for result in results]
        if None in candidates:
            return None
        candidates += [limited_metric(result, name) for result in results]
        candidates += [result.profile[name].metric for result in results]
        candidates += [FALLBACK_BIAS] if name == Category.BIAS else []
    return next((c for c in candidates if c and all(c in each.metrics for each in results)), None)


def limited_metric(result: Result, name: str) -> str | None:
    """The metric that a floor or a ceiling on this name applies to, if the result has it."""
    metric = limited_by(result.profile[name]) if name in result.profile else name
    return metric if metric in result.metrics else None


def check_metric(name: str, stored: Iterable[StoredEvaluation], compared: bool = True) -> None:
    """Refuses a name that is no category or metric, or one that cannot be `compared`."""
    if name in list(Category):
        return
    for each in stored:
        # This makes users' own metrics known by name.
        stored_metrics(each.evaluation)
    try:
        metric = find_metric(name)
    except UsageError as error:
        known = dict.fromkeys([*Category, *REGISTER])
        raise unknown("metric", name, known, "holist list metrics") from error
    if compared and metric.higher_is_better is None:
        raise UsageError(f"{name} is neither better nor worse when higher, so it has no verdict.")
    if compared and metric.is_total:
        raise UsageError(f"{name} is a total, which has no interval. Compare {COST}.")

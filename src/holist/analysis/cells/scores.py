"""An evaluation in a few arrays: all that comparing and ranking need once its outcomes are gone."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from holist.analysis.cells.harms import FALLBACK_BIAS
from holist.analysis.cells.profile import Profile, measure_profile
from holist.analysis.cells.series import Series
from holist.core.evaluation import Evaluation
from holist.core.process import collector_paused
from holist.core.results import Cell, Result
from holist.episodes.outcomes import Outcome
from holist.episodes.replay import read_outcomes
from holist.metrics.catalogue import find_metric
from holist.store.store import Store, StoredEvaluation


@dataclass(frozen=True, eq=False)
class Scores:
    """One scenario and one model. It holds no instance or reply, and can be pickled."""

    result: Result
    series: Mapping[str, Series]
    """By metric name. A metric that is not here is compared by its two intervals, unpaired."""
    evaluation: Evaluation | None = None
    outdated: tuple[str, ...] = ()
    """The metrics of a release that lack a series, as the store no longer gives their values."""
    rescored: tuple[str, ...] = ()
    """The metrics of a release whose values today's rules have changed."""

    def span(self, metric: str) -> float | None:
        """The width of a metric's scale, where it has one. For a net drop, that of the scores."""
        found = find_metric(metric)
        ends = found.range_in(self.evaluation)
        return ends.span / (1 + found.view.signed) if ends else None


def summarise(profile: Profile, metrics: Collection[str] = ()) -> Scores:
    """Keeps the series of the headlines, and of any other `metrics` named."""
    found = {name: each for cell in profile.cells.values() for name, each in cell.series.items()}
    kept = {name: found[name] for name in _compared(profile.result, metrics) if name in found}
    return Scores(profile.result, kept, profile.evaluation)


def read_scores(
    store: Store,
    stored: StoredEvaluation,
    metrics: Collection[str] = (),
    hold: Callable[[Iterable[Outcome]], Sequence[Outcome]] = list,
) -> Scores:
    # Outcomes all live to the end and then go at once, so searching them for garbage finds none.
    with collector_paused():
        outcomes = read_outcomes(store, stored)
        return summarise(measure_profile(stored, hold(outcomes), metrics), metrics)


def released_scores(store: Store, frozen: Result, metrics: Collection[str] = ()) -> Scores:
    """A released result keeps its values, and has series wherever the store still gives those."""
    names, stored = _compared(frozen, metrics), store.evaluation(frozen.run_id)
    if stored is None:
        return Scores(frozen, {}, outdated=tuple(names))
    now = read_scores(store, stored, names)
    outdated = _moved(frozen, now.result, names)
    series = {name: each for name, each in now.series.items() if name not in outdated}
    return Scores(frozen, series, now.evaluation, outdated)


def baseline_scores(store: Store, frozen: Result, metrics: Collection[str] = ()) -> Scores:
    """A release's replies under today's rules, so that a corrected metric cannot pass for a
    change in the model. If the run has changed since, it stays as it was released."""
    names, stored = _compared(frozen, metrics), store.evaluation(frozen.run_id)
    if stored and not frozen.unfinished:
        now = read_scores(store, stored, names)
        whole = frozen.instances in (stored.evaluation.instances, now.result.instances)
        if whole and now.result.metrics.keys() >= set(names):
            return replace(now, rescored=_moved(frozen, now.result, names))
    return released_scores(store, frozen, metrics)


def _moved(frozen: Result, now: Result, names: Collection[str]) -> tuple[str, ...]:
    values = {name: estimate.value for name, estimate in now.metrics.items()}
    return tuple(
        name
        for name in names
        if not math.isclose(frozen.metrics[name].value, values.get(name, math.nan), abs_tol=1e-9)
    )


def topic_headlines(result: Result) -> list[str]:
    """The first metric, if any, that is outside the seven categories and has a better side."""
    metrics = map(find_metric, result.metrics)
    return [each.name for each in metrics if each.topic and each.higher_is_better is not None][:1]


def limited_by(cell: Cell) -> str | None:
    """The headline, or its size if it is worse on either side of 0, or a judge's as corrected."""
    if "corrected" in cell.details:
        return cell.ranked_by
    return cell.metric and (find_metric(cell.metric).ranked_by or cell.metric)


def _compared(result: Result, metrics: Collection[str]) -> list[str]:
    cells = result.profile.values()
    # A release or an import may lack what a cell is now ranked by, and then its headline serves.
    headlines = [
        name for cell in cells for name in (cell.ranked_by, limited_by(cell), cell.metric) if name
    ]
    names = dict.fromkeys([*headlines, *topic_headlines(result), FALLBACK_BIAS, *metrics])
    return [name for name in names if name in result.metrics]

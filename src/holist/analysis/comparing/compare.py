"""Paired differences between models, with verdicts that allow for how many were looked at."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.harms import FALLBACK_BIAS
from holist.analysis.cells.scores import Scores, topic_headlines
from holist.analysis.cells.sequential import Gaps, gaps_between
from holist.analysis.cells.series import Quantile, on_shared
from holist.core.errors import UsageError, listed, unknown
from holist.core.evaluation import Category
from holist.core.records import Document, Record
from holist.core.results import Estimate, Result
from holist.metrics.base import REGISTER
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import stored_metrics
from holist.stats import paired
from holist.stats.influence import Parts
from holist.stats.intervals import Z
from holist.store.store import StoredEvaluation

_MOSTLY = 0.8


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NOT_SEPARABLE = "not separable"


@dataclass(frozen=True, slots=True)
class Difference:
    """One metric of two evaluations, before any correction."""

    value_a: float
    value_b: float
    ci: tuple[float, float] | None
    p_value: float
    n: int
    method: str
    error: float
    slack: float = 0.0

    @property
    def value(self) -> float:
        return _tidy(self.value_a - self.value_b)


@dataclass(frozen=True, slots=True)
class Comparison(Record):
    """Model `a` against model `b`, on the instances that both answered."""

    scenario: str
    category: str
    metric: str
    a: str
    b: str
    value_a: float
    value_b: float
    difference: float
    """a − b, whichever direction is better."""
    ci: tuple[float, float] | None
    """The 95% interval of this difference on its own. None with too few instances."""
    p_value: float
    p_adjusted: float
    """By Holm's method, across all the comparisons made together."""
    n: int
    method: str
    """`mcnemar`, `permutation`, `sequential` after early stopping, or else `unpaired`."""
    verdict: Verdict
    """Of `a`."""
    instances_needed: int | None
    """If not separable, about how many more it would take. None if no difference was seen."""

    @property
    def winner(self) -> str | None:
        return {Verdict.BETTER: self.a, Verdict.WORSE: self.b}.get(self.verdict)


@dataclass(frozen=True)
class Comparisons(Document):
    comparisons: tuple[Comparison, ...] = ()
    warnings: tuple[str, ...] = ()
    """Unlike signatures, unanswered instances, and what could not be compared."""

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self.comparisons)

    def __len__(self) -> int:
        return len(self.comparisons)

    def __getitem__(self, position: int) -> Comparison:
        return self.comparisons[position]


def compare(scores: Sequence[Scores], metrics: Sequence[str] = ()) -> Comparisons:
    """Every pair of models in every scenario. `metrics` are categories or metrics' names, and by
    default the seven categories."""
    groups = by_scenario(scores).values()
    pairs = (pair for group in groups for pair in combinations(group, 2))
    found = compare_pairs(pairs, metrics)
    warnings = [text for group in groups if len(group) > 1 for text in cautions(group)]
    return Comparisons(found.comparisons, (*warnings, *found.warnings))


def compare_pairs(
    pairs: Iterable[tuple[Scores, Scores]], metrics: Sequence[str] = ()
) -> Comparisons:
    """The given pairs, in their order, as one family for Holm's correction."""
    found = []
    apart: dict[tuple[str, str, str], list[str]] = {}
    for a, b in pairs:
        wanted = metrics or [*topic_headlines(a.result), *Category]
        names = (shared_metric([a.result, b.result], name) for name in wanted)
        for name in dict.fromkeys(filter(None, names)):
            if measured := difference(a, b, name):
                found.append((a.result, b.result, name, measured))
            else:
                where = a.result.scenario, a.result.model, b.result.model
                apart.setdefault(where, []).append(name)
    p_values = [each[3].p_value for each in found]
    # Holm's method holds each p-value to a threshold shared among those at least as large.
    rivals = len(found) - np.searchsorted(np.sort(p_values), p_values)
    judged = zip(found, paired.holm(p_values), rivals.tolist(), strict=True)
    warnings = [
        f"{scenario}: {a} and {b} share no instance for {', '.join(names)}."
        for (scenario, a, b), names in apart.items()
    ]
    return Comparisons(tuple(_judge(*each, p, tests) for each, p, tests in judged), tuple(warnings))


def difference(a: Scores, b: Scores, metric: str) -> Difference | None:
    """`metric`, which both must have, on their shared instances. None if they share none."""
    first, second = a.series.get(metric), b.series.get(metric)
    estimates = a.result.metrics[metric], b.result.metrics[metric]
    if not (first and second):
        return _unpaired(*estimates)
    parts = on_shared(first, second)
    fewest = min(len(first.instances.keys), len(second.instances.keys))
    # Models that batch their work are timed on a few instances each, seldom the same ones.
    if isinstance(first, Quantile) and (len(parts[0].values) if parts else 0) < _MOSTLY * fewest:
        known = first.parts.spread_known and second.parts.spread_known
        return _unpaired(*(each if known else replace(each, ci=None) for each in estimates))
    if parts:
        found = _paired(*parts, a.span(metric))
        gaps = gaps_between(first, second)
        return _allowing_for_looks(found, gaps) if gaps else found
    divisible = first.instances.divisible and second.instances.divisible
    return None if divisible else _unpaired(*estimates)


def _allowing_for_looks(found: Difference, gaps: Gaps) -> Difference:
    low, high = gaps.interval()
    ci = min(low, found.value), max(high, found.value)
    return replace(found, ci=ci, p_value=gaps.p_value, method="sequential")


def shared_metric(results: Sequence[Result], name: str) -> str | None:
    """The metric that a category or a metric's name means for all of these, if they have it."""
    candidates: list[str | None] = [name]
    if name in results[0].profile:
        candidates = [result.profile[name].ranked_by for result in results]
        if None in candidates:
            return None
        candidates += [FALLBACK_BIAS] if name == Category.BIAS else []
    return next((c for c in candidates if c and all(c in each.metrics for each in results)), None)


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


def by_scenario(scores: Iterable[Scores]) -> dict[str, list[Scores]]:
    groups: dict[str, list[Scores]] = {}
    for each in scores:
        groups.setdefault(each.result.scenario, []).append(each)
    return groups


def cautions(group: Collection[Scores]) -> list[str]:
    """What a reader must know before comparing these results of one scenario."""
    results = [each.result for each in group]
    texts = []
    if unlike := unlike_parts(results):
        texts.append(f"these were not measured alike: signatures differ in {', '.join(unlike)}.")
    if any(result.stopped_early for result in results):
        texts.append("it stopped early, which only the paired tests of accuracy allow for.")
    for result in results:
        counts = {"failed": result.failed, "blocked": result.blocked}
        if lost := " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count):
            texts.append(f"{result.model} has {lost} of {result.instances:,} instances left out.")
        elif result.unfinished:
            texts.append(f"{result.model} is incomplete; run its command again.")
    texts += [
        f"the store no longer gives the released {listed(each.outdated)} of {each.result.model}, "
        "so the comparison is unpaired there."
        for each in group
        if each.outdated
    ]
    return [f"{results[0].scenario}: {text}" for text in texts]


def unlike_parts(results: Sequence[Result]) -> list[str]:
    """The parts of their recipes in which these were not measured alike."""
    if len({result.signature for result in results}) == 1:
        return []
    recipes = [result.recipe for result in results]
    keys = dict.fromkeys(key for recipe in recipes for key in recipe)
    return [key for key in keys if any(each.get(key) != recipes[0].get(key) for each in recipes)]


def standard_error(estimate: Estimate) -> float | None:
    """From the wider side of the interval, which errs towards doubt."""
    if estimate.ci is None:
        return None
    return max(estimate.value - estimate.ci[0], estimate.ci[1] - estimate.value) / Z


def _tidy(value: float) -> float:
    """Without the last digits' rounding error, so that equal values are equal."""
    return round(float(f"{value:.13g}"), 15) + 0.0


def _paired(a: Parts, b: Parts, span: float | None) -> Difference:
    differences = a.values - b.values
    terms, n = differences * a.shares, len(differences)
    value_a, value_b, error = _tidy(a.value), _tidy(b.value), float(terms @ terms) ** 0.5
    if not (a.spread_known and b.spread_known):
        return Difference(value_a, value_b, None, 1.0, n, "permutation", 0.0)
    if span == 1 and not a.slack + b.slack and a.shares.min() == a.shares.max():
        wins, losses = (int(np.count_nonzero(differences == side)) for side in (1, -1))
        if wins + losses == np.count_nonzero(differences):
            p_value, interval = paired.mcnemar(wins, losses), paired.tango_interval(wins, losses, n)
            return Difference(value_a, value_b, interval, p_value, n, "mcnemar", error)
    ci = paired.student_interval(differences, a.shares, span)
    ci = ci and (ci[0] - a.slack, ci[1] + b.slack)
    slack = a.slack if value_a > value_b else b.slack
    p_value = paired.permutation_test(terms, slack)
    return Difference(value_a, value_b, ci, p_value, n, "permutation", error, slack)


def _unpaired(a: Estimate, b: Estimate) -> Difference:
    n, errors = min(a.n, b.n), (standard_error(a), standard_error(b))
    if errors[0] is None or errors[1] is None:
        return Difference(a.value, b.value, None, 1.0, n, "unpaired", 0.0)
    gap, error = a.value - b.value, (errors[0] ** 2 + errors[1] ** 2) ** 0.5
    # As in a permutation test, the gap adds to the spread: a few values cannot give certainty.
    variance = error**2 + gap**2 / max(2 * n - 1, 1)
    p_value = paired.normal_test(gap, variance) if gap else 1.0
    margin = paired.student_quantile(max(2 * n - 2, 1)) * error
    ci = gap - margin, gap + margin
    return Difference(a.value, b.value, ci, p_value, n, "unpaired", variance**0.5)


def _judge(
    a: Result, b: Result, name: str, found: Difference, p_adjusted: float, tests: int
) -> Comparison:
    metric = find_metric(name)
    verdict, needed = Verdict.NOT_SEPARABLE, None
    if p_adjusted < paired.ALPHA and found.ci and not found.ci[0] <= 0 <= found.ci[1]:
        ahead = (found.value > 0) == (metric.higher_is_better is not False)
        verdict = Verdict.BETTER if ahead else Verdict.WORSE
    else:
        # The interval may be wider than the differences seen imply, and it too must exclude 0.
        doubt = (
            (found.ci[1] - found.ci[0]) / (2 * Z) if p_adjusted < paired.ALPHA and found.ci else 0
        )
        error = max(found.error, doubt)
        needed = paired.instances_needed(found.value, error, found.n, found.slack, tests)
    return Comparison(
        scenario=a.scenario,
        category=metric.topic or metric.category.value,
        metric=name,
        a=a.model,
        b=b.model,
        value_a=found.value_a,
        value_b=found.value_b,
        difference=found.value,
        ci=found.ci,
        p_value=found.p_value,
        p_adjusted=p_adjusted,
        n=found.n,
        method=found.method,
        verdict=verdict,
        instances_needed=needed,
    )

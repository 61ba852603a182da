"""Paired differences between models, with verdicts that allow for how many were looked at."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from holist.analysis.cells.accuracy.constant import TRIVIAL, is_trivial
from holist.analysis.cells.scores import Scores, topic_headlines
from holist.analysis.comparing.differences import Difference, difference
from holist.analysis.comparing.latency import timed_apart
from holist.analysis.comparing.names import shared_metric
from holist.analysis.comparing.unanswered import how_to_finish
from holist.core.candidates import without_candidate
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.core.records import Document, Record
from holist.core.results import Result
from holist.metrics.catalogue import find_metric
from holist.stats import paired
from holist.stats.intervals import Z

_NOT_INTERLEAVED = (
    "some timings were not interleaved, so a change in load could pass for one in latency."
)
_AMONG_MANY = "it may be chance among so many comparisons"
_BORDERLINE = "the test, which is stricter than the interval, just fails"


class Verdict(StrEnum):
    """What a comparison shows. Two models are not separable if the data cannot tell which is
    better."""

    BETTER = "better"
    WORSE = "worse"
    NOT_SEPARABLE = "not separable"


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
    """The p-value after allowing, by Holm's method, for all the comparisons made together."""
    n: int
    method: str
    """The test that was used: `mcnemar`, `permutation`, `log_ratio`, `sequential` after early
    stopping, `corrected` by people's grades, or `unpaired`."""
    verdict: Verdict
    """Whether `a` is better or worse than `b`."""
    instances_needed: int | None
    """If they are not separable, about how many more instances it would take to tell."""
    caveat: str | None = None
    """Why the two are not separable, if their interval excludes 0."""

    @property
    def winner(self) -> str | None:
        """The better model, or None if they are not separable."""
        return {Verdict.BETTER: self.a, Verdict.WORSE: self.b}.get(self.verdict)


@dataclass(frozen=True)
class Comparisons(Document):
    comparisons: tuple[Comparison, ...] = ()
    warnings: tuple[str, ...] = ()
    """What was measured differently, was left out, or could not be compared."""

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
    results = {(each.result.scenario, each.result.model): each.result for each in scores}
    comparisons = []
    for each in found:
        if each.winner and is_trivial(results[each.scenario, each.winner], each.category):
            caveat = f"{each.winner} {TRIVIAL}"
            warnings.append(f"{each.scenario}: {caveat}, so it wins no other quality category.")
            each = replace(each, verdict=Verdict.NOT_SEPARABLE, caveat=caveat)
        comparisons.append(each)
    return Comparisons(tuple(comparisons), (*dict.fromkeys(warnings), *found.warnings))


def compare_pairs(
    pairs: Iterable[tuple[Scores, Scores]], metrics: Sequence[str] = ()
) -> Comparisons:
    """The given pairs, in their order, as one family for Holm's correction."""
    found = []
    apart: dict[tuple[str, str, str], list[str]] = {}
    drifting: dict[str, None] = {}
    for a, b in pairs:
        wanted = metrics or [*topic_headlines(a.result), *Category]
        names = (shared_metric([a.result, b.result], name) for name in wanted)
        for name in dict.fromkeys(filter(None, names)):
            if measured := difference(a, b, name):
                found.append((a.result, b.result, name, measured))
                if timed_apart(a.series.get(name), b.series.get(name)):
                    drifting[f"{a.result.scenario}: {_NOT_INTERLEAVED}"] = None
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
    warnings += drifting
    return Comparisons(tuple(_judge(*each, p, tests) for each, p, tests in judged), tuple(warnings))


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
        if lost := " and ".join(f"{count:,} {kind}" for kind, count in result.left_out.items()):
            texts.append(f"{result.model} has {lost} of {result.instances:,} instances left out.")
        elif result.unfinished:
            texts.append(f"{result.model} is incomplete; {how_to_finish(result)}.")
    texts += [
        f"the store no longer gives the released {listed(each.outdated)} of {each.result.model}, "
        "so the comparison is unpaired there."
        for each in group
        if each.outdated
    ]
    texts += [
        f"the release's {listed(each.rescored)} for {each.result.model} was scored again from its "
        "replies, by today's rules, and differs from the released figure."
        for each in group
        if each.rescored
    ]
    return [f"{results[0].scenario}: {text}" for text in texts]


def unlike_parts(results: Sequence[Result]) -> list[str]:
    """The parts of their recipes in which these were not measured alike."""
    if len({result.signature for result in results}) == 1:
        return []
    recipes = [result.recipe for result in results]
    # Candidates are meant to differ in their own prompts and settings. One label's results are not.
    if len({result.model for result in results}) > 1:
        recipes = list(map(without_candidate, recipes))
    keys = dict.fromkeys(key for recipe in recipes for key in recipe)
    return [key for key in keys if any(each.get(key) != recipes[0].get(key) for each in recipes)]


def _judge(
    a: Result, b: Result, name: str, found: Difference, p_adjusted: float, tests: int
) -> Comparison:
    metric = find_metric(name)
    verdict, needed, caveat = Verdict.NOT_SEPARABLE, None, None
    apart = found.ci is not None and not found.ci[0] <= 0 <= found.ci[1]
    if p_adjusted < paired.ALPHA and apart and not found.objection:
        ahead = (found.value > 0) == (metric.higher_is_better is not False)
        verdict = Verdict.BETTER if ahead else Verdict.WORSE
    else:
        # The interval may be wider than the differences seen imply, and it too must exclude 0.
        doubt = (
            (found.ci[1] - found.ci[0]) / (2 * Z) if p_adjusted < paired.ALPHA and found.ci else 0
        )
        error = 0.0 if found.objection else max(found.error, doubt)
        needed = paired.instances_needed(found.value, error, found.n, found.slack, tests)
        if apart:
            caveat = found.objection or (
                _AMONG_MANY if found.p_value < paired.ALPHA else _BORDERLINE
            )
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
        caveat=caveat,
    )

"""Comparisons and rankings in plain words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from holist.analysis.comparing.compare import Comparison
from holist.analysis.comparing.ranking import Ranking
from holist.core.errors import listed
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric
from holist.text.figures import with_interval

_MOST_NAMED = 4
_TOO_MANY_TO_ADVISE = 1_000_000


def pair_verdict(comparison: Comparison) -> str:
    ahead, behind, lead = _lead(comparison)
    gap = with_interval(lead, find_metric(comparison.metric).unit)
    if comparison.winner:
        return f"{ahead} is better than {behind}, by {gap}."
    if not lead.value:
        return f"{ahead} and {behind} are not separable: they are level, {gap}."
    chance = (
        f", but {comparison.caveat}" if comparison.caveat and comparison.instances_needed else ""
    )
    return (
        f"{ahead} and {behind} are not separable: the first leads by {gap}{chance}; "
        f"{what_it_would_take(comparison)}."
    )


def what_it_would_take(comparison: Comparison) -> str:
    needed = comparison.instances_needed
    if comparison.ci is None:
        return "too few instances to tell"
    if needed is None:
        return comparison.caveat or "no difference seen"
    if needed > _TOO_MANY_TO_ADVISE:
        return "it would take over a million more instances to tell"
    return f"it would take about {needed:,} more instance{'s' * (needed > 1)} to tell"


def group_verdict(comparisons: Sequence[Comparison]) -> str:
    """For all the pairs of one scenario and category: the leader against the rest."""
    if len(comparisons) == 1:
        return pair_verdict(comparisons[0])
    if not any(each.difference for each in comparisons):
        return "the models are level, and not separable."
    leads = Counter(_lead(each)[0] for each in comparisons if each.difference)
    leader = leads.most_common(1)[0][0]
    rivals = {c.b if c.a == leader else c.a: c for c in comparisons if leader in (c.a, c.b)}
    beaten = [name for name, each in rivals.items() if each.winner == leader]
    better = [name for name, each in rivals.items() if each.winner == name]
    level = [name for name, each in rivals.items() if not each.winner]
    claims = {"better than": beaten, "worse than": better, "not separable from": level}
    text = f"{leader} is " + ", and ".join(f"{k} {_some(v)}" for k, v in claims.items() if v)
    if level:
        closest = max(level, key=lambda name: rivals[name].instances_needed or float("inf"))
        text += f"; for {closest}, " if level[1:] else "; "
        text += what_it_would_take(rivals[closest])
    return f"{text}."


def scenario_verdicts(comparisons: Iterable[Comparison]) -> Iterator[tuple[str, list[str]]]:
    """For each scenario: its first category, each other in which models differ, and the rest."""
    groups: dict[str, dict[str, list[Comparison]]] = {}
    for each in comparisons:
        groups.setdefault(each.scenario, {}).setdefault(each.metric, []).append(each)
    for scenario, by_metric in groups.items():
        categories = Counter(group[0].category for group in by_metric.values())
        lines: list[str] = []
        undecided = []
        for metric, group in by_metric.items():
            name = group[0].category if categories[group[0].category] == 1 else metric
            if not lines or any(each.winner for each in group):
                lines.append(f"{name}: {group_verdict(group)}")
            else:
                undecided.append(name)
        yield scenario, lines + [f"Not separable on {listed(undecided, 'or')}."] * bool(undecided)


def ranking_verdict(ranking: Ranking) -> str | None:
    """None unless two models have a rank."""
    ranked = [each for each in ranking.standings if each.mean_score]
    if len(ranked) < 2 or not (best := ranked[0].mean_score):
        return None
    count, leaders = len(ranking.scenarios), ranking.leaders
    where = f"Across {count} scenarios" if count > 1 else f"On {ranking.scenarios[0]}"
    what = listed(list(ranking.leaderboard.categories))
    score = f"a mean score of {with_interval(best, ranking.unit)}"
    if len(leaders) == 1 and ranked[0].rank_interval == (1, 1):
        return f"{where}, {leaders[0]} is the best on {what}, with {score}."
    rivals = [
        each.model for each in ranked[1:] if each.rank_interval and each.rank_interval[0] == 1
    ]
    rest = _some(leaders[1:] or rivals) or "all the others"
    return f"{where}, {leaders[0]} has {score} on {what}, and is not separable from {rest}."


def _lead(comparison: Comparison) -> tuple[str, str, Estimate]:
    """The model with the better value, the other, and the lead as a positive number."""
    a, b, value, ci = comparison.a, comparison.b, comparison.difference, comparison.ci
    if value and (value > 0) == (find_metric(comparison.metric).higher_is_better is False):
        a, b = b, a
    if value < 0:
        value, ci = -value, ci and (-ci[1], -ci[0])
    return a, b, Estimate(value, ci, comparison.n)


def _some(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return listed([*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"])
    return listed(names)

"""The decision, rankings and paired comparisons, in the form that the page draws."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

from holist.analysis.cells.charts import rank_correlations
from holist.analysis.cells.efficiency import COST as COST_METRIC
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.columns import make_column
from holist.analysis.comparing.compare import by_scenario, cautions, compare
from holist.analysis.comparing.leaderboard import COST, Leaderboard
from holist.analysis.comparing.ranking import Ranking, rank
from holist.analysis.comparing.unanswered import unanswered
from holist.analysis.deciding.decide import decide
from holist.core.decision import Criteria, Decision
from holist.core.evaluation import Category
from holist.core.results import Result
from holist.report.remarks import constant_warning
from holist.report.site.chunks import stage_chunk
from holist.report.site.tradeoffs import Contenders, merits, tradeoff

AXES = {category.value: category.value for category in Category} | {COST: COST_METRIC}
"""What each axis of the report is ranked by: a category's headline, or a metric."""
Drawn = dict[str, Any]


def edition(scores: Sequence[Scores], criteria: Criteria, staging: Path) -> Drawn:
    """The decision and the boards of one set of results: the current ones, or a release."""
    decision = decide(scores, criteria)
    return {
        "decision": decision and _decision(decision, scores),
        "overall": _board(scores, decision),
        "boards": [
            [scenario, stage_chunk(staging, _board(group, decision))]
            for scenario, group in by_scenario(scores).items()
        ],
    }


def pairs(scores: Sequence[Scores], criteria: Criteria, staging: Path) -> list[list[str]]:
    """A chunk for each pair of models, with what `holist compare -m A -m B` says."""
    found = []
    for pair in combinations(dict.fromkeys(each.result.model for each in scores), 2):
        own = [each for model in pair for each in scores if each.result.model == model]
        decision = decide(own, criteria)
        chunk = compare(own).to_dict() | {"decision": decision and _decision(decision, own)}
        found.append([*pair, stage_chunk(staging, chunk)])
    return found


def drawn_ranking(ranking: Ranking, scores: Sequence[Scores]) -> Drawn:
    drawn = ranking.to_dict()
    _mark_unanswered(drawn["standings"], scores, ranking.scenarios)
    return drawn


def _decision(decision: Decision, scores: Sequence[Scores]) -> Drawn:
    drawn = decision.to_dict()
    del drawn["rails"]
    _mark_unanswered(drawn["candidates"], scores, decision.scenarios)
    return drawn


def _mark_unanswered(rows: list[Drawn], scores: Sequence[Scores], scenarios: Sequence[str]) -> None:
    results: dict[str, list[Result]] = {}
    for result in (each.result for each in scores if each.result.scenario in scenarios):
        results.setdefault(result.model, []).append(result)
    for row in rows:
        row["unanswered"] = unanswered(results.get(row["model"], ()))


def _board(scores: Sequence[Scores], decision: Decision | None) -> Drawn:
    groups = by_scenario(scores)
    rankings = {axis: rank(scores, Leaderboard.of(name)) for axis, name in AXES.items()}

    @cache
    def beside(scenarios: tuple[str, ...]) -> dict[str, Ranking]:
        """The axes that reach beyond these scenarios, ranked again on them alone."""
        within = [each for each in scores if each.result.scenario in scenarios]
        return {
            axis: rank(within, ranking.leaderboard)
            for axis, ranking in rankings.items()
            if within and not set(ranking.scenarios) <= set(scenarios)
        }

    def drawn(found: Mapping[str, Ranking]) -> dict[str, Drawn]:
        return {axis: _axis(axis, ranking, scores) for axis, ranking in found.items()}

    axes = drawn(rankings)
    decided = next((a for a in AXES if decision and _decides(decision, a, axes[a])), None)
    accuracy = rankings[Category.ACCURACY]
    # An axis that shares no scenario with accuracy, as toxicity may not, keeps its own.
    across = rankings | {a: r for a, r in beside(accuracy.scenarios).items() if r.scenarios}
    contenders = Contenders.of(accuracy, decision if decided == Category.ACCURACY else None)
    lacking = {row["model"]: row["unanswered"] for row in axes[Category.ACCURACY]["standings"]}
    correlations = rank_correlations({axis: merits(each) for axis, each in rankings.items()})
    return {
        "rankings": {
            axis: axes[axis] | {"beside": drawn(beside(ranking.scenarios))}
            for axis, ranking in rankings.items()
        },
        "decided": decided,
        "tradeoffs": {
            axis: tradeoff(axis, accuracy, ranking, contenders, lacking)
            for axis, ranking in across.items()
            if axis != Category.ACCURACY
        },
        "correlations": [{"a": a, "b": b} | r.to_dict() for (a, b), r in correlations.items()],
        "cautions": [text for group in groups.values() for text in _cautions(group)],
    }


def _axis(axis: str, ranking: Ranking, scores: Sequence[Scores]) -> Drawn:
    groups, drawn = by_scenario(scores), drawn_ranking(ranking, scores)
    columns = (make_column(groups[scenario], AXES[axis], 1.0) for scenario in ranking.scenarios)
    drawn["metrics"] = list(dict.fromkeys(column.metric for column in columns if column))
    for row in drawn["standings"]:
        ran = {each.result.scenario for each in scores if each.result.model == row["model"]}
        if axis == COST and row["missing"] and ran.issuperset(ranking.scenarios):
            row["missing"] = "its cost is unknown"
    return drawn


def _decides(decision: Decision, axis: str, ranking: Drawn) -> bool:
    """Whether this ranking is of the very scores that the decision rests on."""
    same_metric = decision.metric == axis or [decision.metric] == ranking["metrics"]
    return same_metric and set(decision.scenarios) == set(ranking["scenarios"])


def _cautions(group: Sequence[Scores]) -> list[str]:
    trivial = [
        f"{each.result.model} on {each.result.scenario}: {text}"
        for each in group
        if (text := constant_warning(each.result))
    ]
    return cautions(group) + trivial

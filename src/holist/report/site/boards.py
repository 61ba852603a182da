"""Rankings, Pareto fronts and paired comparisons, in the form that the page draws."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from holist.analysis.cells.charts import rank_correlations
from holist.analysis.cells.efficiency import COST as COST_METRIC
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.columns import make_column
from holist.analysis.comparing.compare import by_scenario, cautions, compare
from holist.analysis.comparing.leaderboard import COST, Leaderboard
from holist.analysis.comparing.ranking import Ranking, pareto_set, rank
from holist.core.evaluation import Category
from holist.report.site.chunks import stage_chunk

AXES = {category.value: category.value for category in Category} | {COST: COST_METRIC}
"""What each axis of the report is ranked by: a category's headline, or a metric."""


def edition(scores: Sequence[Scores], staging: Path) -> dict[str, Any]:
    """The boards of one set of results: the current ones, or a release."""
    return {
        "overall": _board(scores),
        "boards": [
            [scenario, stage_chunk(staging, _board(group))]
            for scenario, group in by_scenario(scores).items()
        ],
    }


def pairs(scores: Sequence[Scores], staging: Path) -> dict[str, Any]:
    """A chunk for each pair of models. The tests are one family, as in `holist compare`."""
    comparisons = compare(scores)
    by_pair: dict[frozenset[str], list[Any]] = {}
    for each in comparisons:
        by_pair.setdefault(frozenset((each.a, each.b)), []).append(each)
    return {
        "tests": len(comparisons),
        "warnings": comparisons.warnings,
        "pairs": [
            [*sorted(pair), stage_chunk(staging, [each.to_dict() for each in found])]
            for pair, found in by_pair.items()
        ],
    }


def _board(scores: Sequence[Scores]) -> dict[str, Any]:
    rankings = {axis: rank(scores, Leaderboard.of(name)) for axis, name in AXES.items()}
    merits = {axis: _merits(ranking) for axis, ranking in rankings.items()}
    groups = by_scenario(scores)
    return {
        "rankings": {
            axis: ranking.to_dict() | {"metrics": _metrics(AXES[axis], ranking, groups)}
            for axis, ranking in rankings.items()
        },
        "fronts": {axis: _front(merits, Category.ACCURACY, axis) for axis in AXES},
        "correlations": [
            {"a": a, "b": b, **found.to_dict()}
            for (a, b), found in rank_correlations(merits).items()
        ],
        "cautions": [text for group in groups.values() for text in cautions(group)],
    }


def _merits(ranking: Ranking) -> dict[str, float]:
    """Each ranked model's mean, signed so that higher is better."""
    sign = 1 if ranking.higher_is_better else -1
    return {s.model: sign * s.mean_score.value for s in ranking.standings if s.mean_score}


def _front(merits: Mapping[str, Mapping[str, float]], *axes: str) -> list[str]:
    places = {
        model: {axis: merits[axis][model] for axis in axes if model in merits[axis]}
        for model in merits[axes[0]]
    }
    return [m for m, on_it in pareto_set(places, dict.fromkeys(axes, True)).items() if on_it]


def _metrics(name: str, ranking: Ranking, groups: Mapping[str, Sequence[Scores]]) -> list[str]:
    """The metrics that the ranking averages."""
    columns = (make_column(groups[scenario], name, 1.0) for scenario in ranking.scenarios)
    return list(dict.fromkeys(column.metric for column in columns if column))

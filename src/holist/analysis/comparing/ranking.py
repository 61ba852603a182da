"""Models ranked across scenarios. A gap is never filled in: it is named, and left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from holist.analysis.cells.accuracy.constant import TRIVIAL, is_trivial
from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing import leaderboard as boards
from holist.analysis.comparing.columns import (
    Column,
    MeanScores,
    Scale,
    fullest_block,
    make_column,
    scenario_weights,
    win_rates,
)
from holist.analysis.comparing.compare import by_scenario, cautions
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.core.records import Record
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric

_GAPS_NAMED = 3


@dataclass(frozen=True)
class Standing(Record):
    """One model's place in a ranking. One that lacks a part of the score has no rank."""

    model: str
    mean_score: Estimate | None = None
    rank: int | None = None
    """By mean score. Equal scores share a rank."""
    rank_interval: tuple[int, int] | None = None
    """The best and worst ranks that paired tests allow, for all models at once."""
    tie_group: int | None = None
    """Counted from 1. No model in a group is shown to differ from the group's best."""
    missing: str | None = None
    """Why it has no rank."""
    mean_win_rate: float | None = None
    """HELM's mean win rate. It changes when other models are added."""
    cells: int = 0
    """How many cells the win rate rests on."""
    axes: Mapping[str, float] = field(default_factory=dict)
    """The model's mean on each axis of the Pareto set that it has."""
    pareto: bool | None = None
    """No other model is as good on every axis and better on one. None if it lacks an axis."""
    caveat: str | None = None
    """A reason to doubt its score."""


@dataclass(frozen=True)
class Ranking(Record):
    """The models in order of their mean score across scenarios."""

    leaderboard: Leaderboard
    standings: tuple[Standing, ...]
    """Best first, then the models without a rank."""
    scenarios: tuple[str, ...]
    """The scenarios that the mean score covers."""
    unit: str
    higher_is_better: bool
    axes: Mapping[str, bool]
    """The axes of the Pareto set, and for each whether higher is better."""
    warnings: tuple[str, ...]

    @property
    def leaders(self) -> list[str]:
        """The models that are not shown to differ from the best."""
        return [each.model for each in self.standings if each.tie_group == 1]


def rank(scores: Sequence[Scores], leaderboard: Leaderboard | None = None) -> Ranking:
    """`scores` has one entry for each scenario and model. `Leaderboard.of(category)` ranks by
    one category; the default is accuracy."""
    board = leaderboard or Leaderboard()
    models = list(dict.fromkeys(each.result.model for each in scores))
    models = list(boards.select("model", board.models, models)) or models
    groups = by_scenario(each for each in scores if each.result.model in models)
    weights = scenario_weights(groups, board)

    def columns_of(category: str) -> list[Column]:
        name = COST if category == boards.COST else category
        return [c for s, weight in weights.items() if (c := make_column(groups[s], name, weight))]

    by_category = {name: columns_of(name) for name in board.categories}
    columns = [column for found in by_category.values() for column in found]
    warnings = [f"No model has {name}." for name, found in by_category.items() if not found]
    scale = Scale.of(columns)
    scaled = [column for column in columns if scale.line(column)]
    used = scaled if board.scenarios else fullest_block(scaled, models)
    for reason, left_out in (
        ("its unit cannot be averaged with the others", [c for c in columns if c not in scaled]),
        ("some models lack it", [column for column in scaled if column not in used]),
    ):
        warnings += [f"Not in the mean score, as {reason}: {_some(left_out)}."] * bool(left_out)
    warnings += [text for name in weights if groups[name][1:] for text in cautions(groups[name])]

    axes = {name: columns_of(name) for name in board.pareto or (*board.categories, boards.COST)}
    directions, places = _places(axes, models, required=bool(board.pareto))
    warnings += [f"Not in the Pareto set: {a}." for a in board.pareto if a not in directions]
    front = pareto_set(places, directions)
    ranks, rates = (
        _ranks(_weigh(used, board), models, scale),
        _mean_win_rates(_weigh(columns, board), models),
    )
    caveats = {model: _caveat(model, used) for model in ranks}
    warnings += [f"{model} {caveat}." for model, caveat in caveats.items() if caveat]
    standings = [
        Standing(
            model,
            **ranks.get(model, {"missing": _lacks(model, used)}),
            **rates[model],
            axes=places[model],
            pareto=front.get(model),
            caveat=caveats.get(model),
        )
        for model in dict.fromkeys([*ranks, *models])
    ]
    scenarios = tuple(dict.fromkeys(column.scenario for column in used))
    unit, up = scale.unit, scale.higher_is_better
    return Ranking(board, tuple(standings), scenarios, unit, up, directions, tuple(warnings))


def pareto_set(
    places: Mapping[str, Mapping[str, float]], higher_is_better: Mapping[str, bool]
) -> dict[str, bool]:
    """For each model that has every axis, whether no other is as good on all and better on one."""
    points = {
        model: np.round([place[a] * (1 if up else -1) for a, up in higher_is_better.items()], 12)
        for model, place in places.items()
        if higher_is_better and all(axis in place for axis in higher_is_better)
    }
    return {
        model: not any((other >= own).all() and (other > own).any() for other in points.values())
        for model, own in points.items()
    }


def _weigh(columns: Sequence[Column], board: Leaderboard) -> list[Column]:
    """A category keeps its weight, however few scenarios measure it."""
    totals = {n: sum(c.weight for c in columns if c.category == n) for n in board.categories}
    return [
        replace(each, weight=each.weight * board.categories[each.category] / totals[each.category])
        for each in columns
    ]


def _ranks(
    columns: Sequence[Column], models: Sequence[str], scale: Scale
) -> dict[str, dict[str, Any]]:
    complete = sorted(m for m in models if columns and all(m in each.cells for each in columns))
    if not complete:
        return {}
    means = MeanScores(columns, complete, scale)
    beats, merit = means.beats(), np.round(means.values, 12) * (1 if scale.higher_is_better else -1)
    whole = sum(column.weight for column in columns)
    hollow = [2 * sum(c.weight for c in _trivial(model, columns)) > whole for model in complete]
    beats[hollow] = False
    order = np.argsort(-merit, kind="stable").tolist()
    ranks: dict[str, dict[str, Any]] = {}
    group, first = 1, order[0]
    for row in order:
        if beats[first, row] and not (merit[row] == merit[order[: len(ranks)]]).any():
            group, first = group + 1, row
        elif hollow[first]:
            first = row
        ranks[complete[row]] = {
            "mean_score": means.estimate(row),
            "rank": 1 + int((merit > merit[row]).sum()),
            "rank_interval": (1 + int(beats[:, row].sum()), len(order) - int(beats[row].sum())),
            "tie_group": group,
        }
    return ranks


def _trivial(model: str, columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if is_trivial(c.cells[model].result, find_metric(c.metric).category)]


def _caveat(model: str, columns: Sequence[Column]) -> str | None:
    trivial = _trivial(model, columns)
    return f"{TRIVIAL}, so its score says little for {_some(trivial)}" if trivial else None


def _mean_win_rates(columns: Sequence[Column], models: Sequence[str]) -> dict[str, dict[str, Any]]:
    rates: dict[str, list[tuple[float, float]]] = {model: [] for model in models}
    for column in columns:
        up = find_metric(column.metric).higher_is_better
        if len(column.cells) > 1 and up is not None:
            values = [column.estimate(model).value for model in column.cells]
            for model, rate in zip(column.cells, win_rates(values, up), strict=True):
                rates[model].append((rate, column.weight))
    return {
        model: {"mean_win_rate": _weighted_mean(own) if own else None, "cells": len(own)}
        for model, own in rates.items()
    }


def _places(
    axes: Mapping[str, Sequence[Column]], models: Sequence[str], required: bool
) -> tuple[dict[str, bool], dict[str, dict[str, float]]]:
    """Each axis's direction, and each model's mean on it."""
    directions: dict[str, bool] = {}
    places: dict[str, dict[str, float]] = {model: {} for model in models}
    for axis, columns in axes.items():
        scale = Scale.of(columns)
        lines = {column: line for column in columns if (line := scale.line(column))}
        block = fullest_block(list(lines), models)
        complete = [m for m in models if block and all(m in column.cells for column in block)]
        if complete and (required or axis != boards.COST or len(complete) == len(models)):
            directions[axis] = scale.higher_is_better
            for model in complete:
                places[model][axis] = _weighted_mean(
                    [(lines[c][0] + lines[c][1] * c.estimate(model).value, c.weight) for c in block]
                )
    return directions, places


def _weighted_mean(pairs: Sequence[tuple[float, float]]) -> float:
    return sum(value * weight for value, weight in pairs) / sum(weight for _, weight in pairs)


def _lacks(model: str, columns: Sequence[Column]) -> str:
    gaps = [column for column in columns if model not in column.cells]
    return f"lacks {_some(gaps)}" if gaps else "nothing was measured"


def _some(columns: Sequence[Column]) -> str:
    named = "; ".join(column.name for column in columns[:_GAPS_NAMED])
    return named + (f"; and {len(columns) - _GAPS_NAMED} more" if columns[_GAPS_NAMED:] else "")

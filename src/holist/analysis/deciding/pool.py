"""One metric over several scenarios: each candidate's score, and its paired lead over another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from holist.analysis.cells.accuracy.corrected import Corrected
from holist.analysis.cells.accuracy.unread import UNREAD
from holist.analysis.cells.scores import Scores
from holist.analysis.cells.sequential import Draws
from holist.analysis.cells.series import Quantile, Series, on_shared
from holist.analysis.comparing.columns import Column, MeanScores, Scale
from holist.analysis.comparing.differences import (
    Difference,
    after_looks,
    between,
    difference,
    last_look,
)
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric
from holist.stats.influence import Parts
from holist.stats.paired import Interval


@dataclass(frozen=True)
class Pool:
    columns: Sequence[Column]
    """All on one scale."""

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.columns)

    @cached_property
    def span(self) -> float | None:
        """The width of that scale, where it has one."""
        spans = [next(iter(c.cells.values())).span(c.metric) for c in self.columns]
        widths = [(s or 0) * abs(line[1]) for s, line in zip(spans, self._lines, strict=True)]
        return max(widths) if widths and all(widths) else None

    def called(self, name: str) -> str:
        """A category is named with its metric where a higher figure is the worse."""
        if self.scale.higher_is_better or name not in list(Category):
            return name
        return f"{name} ({find_metric(self.columns[0].metric).label})"

    def has(self, model: str) -> bool:
        return bool(self.columns) and all(model in column.cells for column in self.columns)

    def cells(self, model: str) -> list[Scores]:
        return [column.cells[model] for column in self.columns]

    def score(self, model: str) -> Estimate:
        return MeanScores(self.columns, [model], self.scale).estimate(0)

    def lead(self, a: str, b: str) -> Difference | None:
        """Positive where `a` is better. None if they share no instance in some scenario."""
        if not self.scale.higher_is_better:
            a, b = b, a
        if len(self.columns) == 1:
            (column,) = self.columns
            return difference(column.cells[a], column.cells[b], column.metric)
        return self._by_instance(a, b) or self._by_scenario(a, b)

    def unanswered(self, model: str) -> float:
        """The share of the score that rests on instances with no reply, or no grade."""
        shares = [_unanswered(column.cells[model], column.metric) for column in self.columns]
        return float(self._weights @ shares)

    def details(self, model: str, key: str) -> list[Any]:
        """From each column's accuracy cell. None where it has none, or is not about the column."""
        cells = (c.cells[model].result.profile[Category.ACCURACY] for c in self.columns)
        pairs = zip(cells, self.columns, strict=True)
        return [cell.details.get(key) if cell.metric == c.metric else None for cell, c in pairs]

    def unread(self, model: str) -> float:
        """How much higher the score would be, were all of its unread replies right."""
        found = self.details(model, UNREAD)
        gains = [each["bounds"][1] - each["bounds"][0] if each else 0.0 for each in found]
        return float(self._weights @ (np.array(gains) * [factor for _, factor in self._lines]))

    @cached_property
    def _lines(self) -> list[tuple[float, float]]:
        return [self.scale.line(column) or (0.0, 1.0) for column in self.columns]

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = np.array([column.weight for column in self.columns])
        return np.asarray(weights / weights.sum())

    def _by_instance(self, a: str, b: str) -> Difference | None:
        """As one weighted sample, unless some scenario's difference is no plain mean."""
        looks = last_look(*self.cells(a), *self.cells(b))
        series = [c.cells[model].series.get(c.metric) for c in self.columns for model in (a, b)]
        could_stop = any(isinstance(each, Draws) for each in series)
        pairs = list(map(_plain_parts, series[::2], series[1::2]))
        if not all(pairs) or (could_stop and not looks):
            return None

        def joined(parts: Sequence[Parts]) -> Parts:
            lines, weights = zip(parts, self._lines, strict=True), self._weights
            values = [offset + factor * each.values for each, (offset, factor) in lines]
            shares = [weight * each.shares for each, weight in zip(parts, weights, strict=True)]
            return Parts(np.concatenate(values), np.concatenate(shares))

        first, second = map(joined, zip(*filter(None, pairs), strict=True))
        found = between(first, second, self.span)
        return after_looks(found, looks) if could_stop else found

    def _by_scenario(self, a: str, b: str) -> Difference | None:
        """Each side of the interval from the scenarios' own, added in squares (Newcombe, 1998)."""
        terms: list[tuple[float, Difference]] = []
        for column, weight, (_, factor) in zip(
            self.columns, self._weights.tolist(), self._lines, strict=True
        ):
            if not (found := difference(column.cells[a], column.cells[b], column.metric)):
                return None
            terms.append((weight * abs(factor), found if factor > 0 else found.reversed()))
        value_a = sum(weight * each.value_a for weight, each in terms)
        value_b = sum(weight * each.value_b for weight, each in terms)

        def interval(critical: float) -> Interval | None:
            reaches = []
            for weight, each in terms:
                if not (ends := each.interval(critical)):
                    return None
                reaches.append(weight * np.subtract(ends, each.value))
            below, above = np.linalg.norm(reaches, axis=0).tolist()
            return value_a - value_b - below, value_a - value_b + above

        error = math.hypot(*(weight * each.error for weight, each in terms))
        count = sum(each.n for _, each in terms)
        found = Difference(value_a, value_b, interval, math.nan, count, "pooled", error)
        return replace(found, objection=min(each.objection for _, each in terms))


def _plain_parts(first: Series | None, second: Series | None) -> tuple[Parts, Parts] | None:
    if not (first and second) or isinstance(first, Quantile | Corrected):
        return None
    parts = on_shared(first, second)
    return parts if parts and all(each.spread_known and not each.slack for each in parts) else None


def _unanswered(scores: Scores, metric: str) -> float:
    result = scores.result
    cell = result.profile[find_metric(metric).category]
    if metric in (cell.metric, cell.ranked_by) and (bounds := cell.details.get("bounds")):
        return float(bounds[1] - bounds[0]) / (scores.span(metric) or 1)
    unscored = result.instances - result.metrics[metric].n
    return max(min(result.unanswered, unscored), 0) / result.instances

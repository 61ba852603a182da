"""A leaderboard's columns, and each model's weighted mean over them with its uncertainty."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from holist.analysis.cells.efficiency import LATENCY
from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import Keys, Series
from holist.analysis.comparing.differences import standard_error
from holist.analysis.comparing.latency import slower_overall
from holist.analysis.comparing.leaderboard import Leaderboard, select
from holist.analysis.comparing.names import shared_metric
from holist.core.results import Estimate
from holist.metrics.base import SPANS
from holist.metrics.catalogue import find_metric
from holist.stats import paired
from holist.stats.intervals import Z
from holist.stats.resampling import Floats


@dataclass(frozen=True, eq=False)
class Column:
    """One scenario's headline in one category, for the models that have it."""

    scenario: str
    category: str
    metric: str
    weight: float
    cells: Mapping[str, Scores]

    @property
    def name(self) -> str:
        return f"{self.category} on {self.scenario}"

    def estimate(self, model: str) -> Estimate:
        return self.cells[model].result.metrics[self.metric]


def make_column(group: Sequence[Scores], category: str, weight: float) -> Column | None:
    """`category` may be a metric's name, as cost is."""
    measured = [each for each in group if shared_metric([each.result], category)]
    if not measured:
        return None
    results = [each.result for each in measured]
    metric = shared_metric(results, category) or shared_metric(results[:1], category) or category
    cells = {each.result.model: each for each in measured if metric in each.result.metrics}
    return Column(results[0].scenario, category, metric, weight, cells)


def scenario_weights(
    groups: Mapping[str, Sequence[Scores]], board: Leaderboard
) -> dict[str, float]:
    """Unless the board weighs them, a suite's scenario counts once, however many entries it has."""
    if chosen := select("scenario", board.scenarios, groups):
        return {name: board.scenarios[pattern] for name, pattern in chosen.items()}
    families = {
        name: next((each.result.family for each in group if each.result.family), name)
        for name, group in groups.items()
    }
    sizes = Counter(families.values())
    return {name: 1 / sizes[family] for name, family in families.items()}


def win_rates(values: Sequence[float], higher_is_better: bool = True) -> list[float]:
    """HELM's: the share of the others that each beats, with a tie as half."""
    signed = np.round(values, 12) * (1 if higher_is_better else -1)
    beaten = (np.sign(signed[:, None] - signed).sum(axis=1) + len(values) - 1) / 2
    return list((beaten / (len(values) - 1)).tolist())


def fullest_block(columns: Sequence[Column], models: Collection[str]) -> list[Column]:
    """The columns that, with the models that have them all, leave the most cells and no gap."""

    def filled(block: Sequence[Column]) -> tuple[bool, int, int]:
        complete = sum(all(model in column.cells for column in block) for model in models)
        return bool(block) and complete > 1, complete * len(block), complete

    blocks = [[column for column in columns if model in column.cells] for model in models]
    present = [model for model, block in zip(models, blocks, strict=True) if block]
    common = [column for column in columns if all(model in column.cells for model in present)]
    return max([common, *blocks], key=filled)


@dataclass(frozen=True)
class Scale:
    """How columns become one score."""

    unit: str
    higher_is_better: bool

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Scale":
        """Their own if they agree. Otherwise a share, on which 1 is best."""
        metrics = [find_metric(column.metric) for column in columns]
        scales = [cls(metric.unit, metric.higher_is_better is not False) for metric in metrics]
        if len(set(scales)) == 1 or (scales and not any(each.unit in SPANS for each in scales)):
            return scales[0]
        return cls("share", True)

    def line(self, column: Column) -> tuple[float, float] | None:
        """The offset and factor that put a column on this scale. None if nothing can."""
        if (own := Scale.of([column])) == self:
            return 0.0, 1.0
        if self.unit != "share" or own.unit not in SPANS:
            return None
        return (0.0, 1 / SPANS[own.unit]) if own.higher_is_better else (1.0, -1 / SPANS[own.unit])


def _union(keys: Sequence[Keys]) -> Keys:
    """Sorted. They are nearly always the same, which is much quicker to see."""
    if all(np.array_equal(keys[0], each) for each in keys[1:]):
        return np.sort(keys[0])
    return np.unique(np.concatenate(keys))


class MeanScores:
    """Each model's weighted mean over columns that all of them have.

    A score is split into a term for each instance of each scenario, so that two models can be
    compared instance by instance, and a scenario's categories are not taken as independent.
    """

    def __init__(self, columns: Sequence[Column], models: Sequence[str], scale: Scale) -> None:
        self._columns, self._models, self._scale = columns, models, scale
        self.values = np.zeros(len(models))
        self._variance = np.zeros(len(models))
        self._unpaired_variance = np.zeros(len(models))
        self._too_high, self._too_low = np.zeros(len(models)), np.zeros(len(models))
        self._unseen = np.zeros((len(models), 2))
        """Variance below and above the score, from columns in which all instances agree."""
        self._counts = np.zeros(len(models), int)
        scenarios = dict.fromkeys(column.scenario for column in columns)
        self._terms = np.hstack(
            [self._add([c for c in columns if c.scenario == name]) for name in scenarios]
        )

    def estimate(self, row: int) -> Estimate:
        if len(self._columns) == 1:
            return self._columns[0].estimate(self._models[row])
        value, count = float(self.values[row]), int(self._counts[row])
        variance = self._variance[row] + self._unpaired_variance[row]
        if not np.isfinite(variance):
            return Estimate(value, None, count)
        below, above = Z * np.sqrt(variance + self._unseen[row])
        low, high = value - below - self._too_high[row], value + above + self._too_low[row]
        signed = any(find_metric(column.metric).view.signed for column in self._columns)
        if (span := SPANS.get(self._scale.unit)) and not signed:
            low, high = max(low, 0.0), min(high, span)
        return Estimate(value, (float(low), float(high)), count)

    def beats(self) -> NDArray[np.bool_]:
        """Whether each model is better than each other one, after Holm's correction."""
        order = np.argsort(-self.values, kind="stable").tolist()
        pairs = list(combinations(order, 2))
        tests = [self._test(*pair) for pair in pairs]
        adjusted = paired.holm([p_value for p_value, _ in tests])
        above = np.zeros((len(order), len(order)), bool)
        for pair, (_, large_enough), p_value in zip(pairs, tests, adjusted, strict=True):
            above[pair] = large_enough and p_value < paired.ALPHA
        return above if self._scale.higher_is_better else above.T

    def _test(self, high: int, low: int) -> tuple[float, bool]:
        """The p-value of a gap, and whether it is large enough to count."""
        if all(column.metric == LATENCY for column in self._columns):
            a, b = (
                [c.cells[self._models[row]].series.get(LATENCY) for c in self._columns]
                for row in (high, low)
            )
            return slower_overall(zip(a, b, strict=True), [c.weight for c in self._columns])
        slack = float(self._too_high[high] + self._too_low[low])
        variance = float(self._unpaired_variance[[high, low]].sum())
        return paired.permutation_test(self._terms[high] - self._terms[low], slack, variance), True

    def _add(self, columns: Sequence[Column]) -> Floats:
        """Takes in one scenario. Returns its terms: a row per model, and a column per instance."""
        series = [c.cells[m].series.get(c.metric) for c in columns for m in self._models]
        known = [each.instances.keys for each in series if each]
        counts = np.array([max(c.estimate(m).n for c in columns) for m in self._models])
        keys = _union(known) if known else np.arange(counts.min())
        levels, deviations = np.zeros((2, len(self._models), len(keys)))
        for column in columns:
            offset, factor = self._scale.line(column) or (0.0, 1.0)
            weight = column.weight / sum(each.weight for each in self._columns)
            shares = np.zeros(len(keys))
            for row, model in enumerate(self._models):
                found = column.cells[model].series.get(column.metric)
                if spread := self._spread(row, column.estimate(model), found, weight * factor):
                    own_keys, pulls, own_shares = spread
                    places = np.searchsorted(keys, own_keys)
                    deviations[row, places] += pulls
                    shares[places] += own_shares
            shares = shares if shares.any() else np.ones(len(keys))
            values = np.array([column.estimate(model).value for model in self._models])
            self.values += weight * (offset + factor * values)
            levels += weight * factor * np.outer(values, shares / shares.sum())
        self._counts += counts
        self._variance += (deviations**2).sum(axis=1) * counts / np.maximum(counts - 1, 1)
        return np.asarray(levels + deviations)

    def _spread(
        self, row: int, cell: Estimate, series: Series | None, factor: float
    ) -> tuple[Keys, Floats, Floats] | None:
        """Takes in one cell's uncertainty. Returns its instances, how far each pulls the score,
        and their shares; or None if the cell cannot be split among instances."""
        if not (series and series.parts.spread_known and cell.ci and cell.n > 1):
            error = standard_error(cell)
            self._unpaired_variance[row] += np.inf if error is None else (factor * error) ** 2
            return None
        parts = series.parts
        (self._too_high if factor > 0 else self._too_low)[row] += abs(factor) * parts.slack
        if parts.values.min() == parts.values.max():
            # Scores that are all right, or all wrong, have no spread but are not certain.
            self._unseen[row] += (np.sort(factor * np.subtract(cell.ci, cell.value)) / Z) ** 2
        pulls = factor * (parts.values - parts.value) * parts.shares
        return series.instances.keys, pulls, parts.shares

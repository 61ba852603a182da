"""A value for each instance, for statistics that are not means.

Their weighted mean is the statistic, and their spread is its sampling error. BLEU, ECE or a median
can then be compared instance by instance, as a mean would be.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from holist.stats.calibration import Indices
from holist.stats.intervals import Z, reaches_quantile
from holist.stats.resampling import Floats


@dataclass(frozen=True, slots=True)
class Parts:
    values: Floats
    shares: Floats
    """Each instance's weight. They sum to 1."""
    slack: float = 0.0
    """The most that sampling noise is likely to have added to the statistic."""
    spread_known: bool = True
    """False where there are too few instances for their spread to mean anything."""

    @property
    def value(self) -> float:
        return float(self.values @ self.shares)


def jackknife(rows: Floats, shares: Floats, statistic: Callable[[Floats], Floats]) -> Parts:
    """`statistic` maps each row of column sums to a value; `rows` are already weighted."""
    total = rows.sum(axis=0, keepdims=True)
    with np.errstate(all="ignore"):
        value, without = float(statistic(total)[0]), statistic(total - rows)
    if len(rows) < 2 or not np.isfinite(without).all():
        return Parts(np.full(len(rows), value), shares, spread_known=False)
    return _around(value, (without.mean() - without) * (1 - 1 / len(rows)), shares)


def jackknife_bias(rows: Floats, statistic: Callable[[Floats], Floats]) -> float:
    """How much lower the statistic is on so few rows than it would be on many."""
    total = rows.sum(axis=0, keepdims=True)
    return (len(rows) - 1) * float(statistic(total)[0] - statistic(total - rows).mean())


def folded(rows: Floats, shares: Floats, gaps: Callable[[Floats], Floats]) -> Parts:
    """For a sum of the sizes of `gaps`, such as ECE. Noise only ever adds to such a sum."""
    parts = jackknife(rows, shares, lambda sums: np.abs(gaps(sums)).sum(axis=1))
    if not parts.spread_known:
        return parts
    total = rows.sum(axis=0, keepdims=True)
    errors = gaps(total - rows).std(axis=0) * math.sqrt(len(rows) - 1)
    slack = sum(map(_added_by_noise, gaps(total)[0].tolist(), errors.tolist()))
    return Parts(parts.values, shares, slack)


def quantile_parts(values: Floats, instance: Indices, level: float) -> Parts:
    """`instance` numbers the owner of each value, from 0 without gaps."""
    count = int(instance.max()) + 1
    shares = np.full(count, 1 / count)
    reach = Z * math.sqrt(level * (1 - level) / count)
    levels = max(level - reach, 0.0), level, min(level + reach, 1.0)
    low, value, high = np.quantile(values, levels).tolist()
    if not reaches_quantile(count, level):
        return Parts(np.full(count, value), shares, spread_known=False)
    # A value moves the quantile by its side alone, and further where values lie far apart.
    sides = np.sign(values - value) / 2
    pulls = np.bincount(instance, sides - sides.mean()) / len(values)
    return _around(value, pulls * (high - low) / (levels[2] - levels[0]), shares)


def _around(value: float, pulls: Floats, shares: Floats) -> Parts:
    return Parts(value + pulls / shares, shares)


def _added_by_noise(gap: float, error: float) -> float:
    """The mean of a folded normal, less its centre, for the smallest gap that is plausible."""
    if not error:
        return 0.0
    least = max(abs(gap) / error - Z, 0.0)
    density = math.exp(-(least**2) / 2) * math.sqrt(2 / math.pi)
    return error * (density - least * math.erfc(least / math.sqrt(2)))

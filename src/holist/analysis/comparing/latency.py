"""Two models' latencies. Machines drift by a few percent, so a winner must lead by more."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from holist.analysis.cells.series import Quantile, Series
from holist.stats.intervals import reaches_quantile
from holist.stats.log_ratio import LogRatio
from holist.stats.paired import Interval, student_quantile
from holist.stats.resampling import Floats

LEAST_RATIO = 1.1
LEAST_SECONDS = 1e-4
"""A function that does nothing varies by a large ratio, with the state of the processor."""
_MOSTLY = 0.8
_CLOCK_TICK = 1e-9
_MEDIAN_OVER_MEAN = math.sqrt(math.pi / 2)
"""The ratio of their standard errors, for normal values."""


@dataclass(frozen=True)
class Medians:
    """On the instances that both were timed on, or on all their own if those are few."""

    a: float
    b: float
    n: int
    paired: bool
    ratio: LogRatio | None = None
    """None with too few instances."""
    level_error: float = 0.0
    """Of the logarithm of the medians, which other instances would move together."""

    @classmethod
    def of(cls, a: Quantile, b: Quantile) -> "Medians":
        paired = mostly_shared(a, b)
        if paired and not np.array_equal(a.instances.keys, b.instances.keys):
            keys = np.intersect1d(a.instances.keys, b.instances.keys)
            a, b = (cast(Quantile, each.only(each.instances.places(keys))) for each in (a, b))
        logs = _logs(a), _logs(b)
        medians, n = (a.median, b.median), min(map(len, logs))
        if not reaches_quantile(n, 0.5):
            return cls(*medians, n, paired)
        if not paired:
            return cls(*medians, n, paired, LogRatio.unpaired(*logs))
        spread = float(np.mean(logs, axis=0).std(ddof=1))
        return cls(*medians, n, paired, LogRatio.paired(*logs), _MEDIAN_OVER_MEAN * spread / n**0.5)

    def interval(self, critical: float) -> Interval | None:
        """The ratio's, in seconds at these medians. It holds 0 if the ratio's holds 1."""
        if not (ratio := self.ratio):
            return None
        level = math.sqrt(self.a * self.b)
        low, centre, high = (
            2 * level * math.sinh(each / 2)
            for each in sorted([ratio.value, *ratio.interval(critical)])
        )
        doubt = student_quantile(ratio.degrees, critical) * self.level_error

        def widened(end: float, outwards: int) -> float:
            if end * centre <= 0:
                return end
            return centre * math.exp(outwards * math.hypot(math.log(end / centre), doubt))

        side = 1 if centre > 0 else -1
        ends = widened(low, -side), widened(high, side)
        return min(ends[0], self.a - self.b), max(ends[1], self.a - self.b)

    @property
    def p_value(self) -> float:
        return self.ratio.p_value if self.ratio else 1.0

    @property
    def objection(self) -> str:
        return _objection(self.ratio.least if self.ratio else 1.0, self.a - self.b)


def mostly_shared(a: Quantile, b: Quantile) -> bool:
    """Models that were timed in different runs may have been timed on different instances."""
    keys = a.instances.keys, b.instances.keys
    return np.array_equal(*keys) or len(np.intersect1d(*keys)) >= _MOSTLY * min(map(len, keys))


def timed_apart(a: Series | None, b: Series | None) -> bool:
    """Whether these are timings, and were not all taken by turns."""
    if not (isinstance(a, Quantile) and isinstance(b, Quantile)):
        return False
    return a.sittings != b.sittings or "" in a.sittings


def slower_overall(
    pairs: Iterable[tuple[Series | None, Series | None]], weights: Sequence[float]
) -> tuple[float, bool]:
    """The p-value of the weighted mean log ratio, and whether the first is slower enough."""
    found = [
        Medians.of(a, b) for a, b in pairs if isinstance(a, Quantile) and isinstance(b, Quantile)
    ]
    ratios = [each.ratio for each in found if each.ratio]
    if len(ratios) < len(weights):
        return 1.0, False
    ratio = LogRatio.pooled(ratios, weights)
    seconds = float(np.average([each.a - each.b for each in found], weights=weights))
    return ratio.p_value, min(ratio.value, seconds) > 0 and not _objection(ratio.least, seconds)


def _objection(least_ratio: float, seconds: float) -> str:
    """Why a gap is no win, whatever the test says. Empty if it can be one."""
    if abs(seconds) < LEAST_SECONDS:
        return f"the gap is under {1000 * LEAST_SECONDS:g} ms"
    if least_ratio <= LEAST_RATIO:
        return f"neither is shown to take over {LEAST_RATIO:g} times as long"
    return ""


def objection_in_seconds(a: float, b: float, ci: Interval | None) -> str:
    least = max(ci[0], -ci[1], 0.0) if ci else 0.0
    return _objection(1 + least / max(min(a, b), _CLOCK_TICK), a - b)


def _logs(timings: Quantile) -> Floats:
    """One for each instance."""
    logs = np.log(np.maximum(timings.values, _CLOCK_TICK))
    return np.bincount(timings.owners, logs) / np.bincount(timings.owners)

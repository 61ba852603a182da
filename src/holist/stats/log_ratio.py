"""The ratio between two models' timings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holist.stats.intervals import Z
from holist.stats.paired import Interval, student_quantile
from holist.stats.resampling import Floats

_ROUNDING = 1e-12
"""A smaller p-value is lost in subtracting from 1."""


@dataclass(frozen=True, slots=True)
class LogRatio:
    """The logarithm of how many times longer one model takes than another."""

    value: float
    error: float
    degrees: int

    @classmethod
    def paired(cls, a: Floats, b: Floats) -> "LogRatio":
        """From the logarithms of two models' timings of the same instances."""
        return cls(float(np.mean(a - b)), math.sqrt(_variance_of_mean(a - b)), len(a) - 1)

    @classmethod
    def unpaired(cls, a: Floats, b: Floats) -> "LogRatio":
        error = math.sqrt(_variance_of_mean(a) + _variance_of_mean(b))
        return cls(float(a.mean() - b.mean()), error, min(len(a), len(b)) - 1)

    @classmethod
    def pooled(cls, ratios: Sequence["LogRatio"], weights: Sequence[float]) -> "LogRatio":
        shares = np.array(weights) / sum(weights)
        values, errors = np.array([[each.value, each.error] for each in ratios]).T
        degrees = min(each.degrees for each in ratios)
        return cls(float(values @ shares), math.hypot(*errors * shares), degrees)

    def interval(self, critical: float = Z) -> Interval:
        margin = student_quantile(self.degrees, critical) * self.error
        return self.value - margin, self.value + margin

    @property
    def least(self) -> float:
        """The slower takes at least so many times as long, by the 95% interval."""
        low, high = self.interval()
        return math.exp(max(low, -high, 0.0))

    @property
    def p_value(self) -> float:
        """Student's, for equal speeds (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
        if not self.value:
            return 1.0
        angle = math.atan2(abs(self.value), self.error * math.sqrt(self.degrees))
        odd, cosine = self.degrees % 2, math.cos(angle)
        powers = np.arange(2 + odd, self.degrees - 1, 2)
        terms = cosine**odd * np.cumprod([1.0, *((powers - 1) / powers * cosine**2)])
        within = math.sin(angle) * float(terms.sum()) * (self.degrees > 1)
        return max(1 - ((angle + within) * 2 / math.pi if odd else within), _ROUNDING)


def _variance_of_mean(values: Floats) -> float:
    return float(values.var(ddof=1)) / len(values)

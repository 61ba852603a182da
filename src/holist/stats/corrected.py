"""A judge's mean, corrected by people's grades of a random sample."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holist.stats.paired import Interval, student_quantile, tail_beyond
from holist.stats.resampling import Floats

FEWEST_GRADES = 30


@dataclass(frozen=True, eq=False)
class CorrectedMean:
    """Of one model's scores, or of two models' paired differences."""

    judged: Floats
    """The judge's, for every instance."""
    checked: Floats
    """The judge's, for those that people graded."""
    people: Floats

    @cached_property
    def trust(self) -> float:
        """The slope of people's grades on the judge's. At 0 the judge is ignored."""
        spread = self.checked - self.checked.mean()
        total = float(spread @ spread)
        return float(np.clip(spread @ self.people / total, 0, 1)) if total > 1e-12 else 0.0

    @cached_property
    def residuals(self) -> Floats:
        return self.people - self.trust * self.checked

    def value_at(self, trust: float) -> float:
        return float(self.people.mean() + trust * (self.judged.mean() - self.checked.mean()))

    @property
    def value(self) -> float:
        return self.value_at(self.trust)

    @cached_property
    def error(self) -> float:
        """The 2 stands for mistakes of the judge that a small sample happened not to show."""
        graded = len(self.people)
        unexplained = (graded * self.residuals.var() + 2) / (graded * (graded - 2))
        return math.sqrt(unexplained + self.trust**2 * self.judged.var(ddof=1) / len(self.judged))

    def interval(self, critical: float) -> Interval:
        reach = student_quantile(len(self.people) - 2, critical) * self.error
        return max(self.value - reach, -1.0), min(self.value + reach, 1.0)

    @property
    def p_value(self) -> float:
        """By the normal deviate with the same tail as Student's t (Wallace, 1959)."""
        degrees, t = len(self.people) - 2, self.value / self.error
        return 2 * tail_beyond(math.sqrt((degrees - 0.5) * math.log1p(t * t / degrees)))

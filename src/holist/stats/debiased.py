"""Calibration error and association, without what sampling noise adds to them.

Noise adds to the size of any gap. The square of one has an unbiased estimate, which is negative
about half the time where there is no gap. Each figure here is the root of such an estimate.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holist.core.results import Estimate
from holist.stats.calibration import BINS, Forecasts, equal_mass_bins
from holist.stats.intervals import Z
from holist.stats.paired import ALPHA
from holist.stats.resampling import RESAMPLES, Floats, generator

_INSTANCES_PER_BIN = 50
_FLIPS_AT_ONCE = 100


def debiased_calibration_error(forecasts: Forecasts) -> Estimate | None:
    """The root mean square, over bins, of the gap between confidence and correctness."""
    bins = min(BINS, max(1, forecasts.instances // _INSTANCES_PER_BIN))
    column = equal_mass_bins(forecasts.confidence, bins)
    gaps, weights = (
        forecasts.totals(each, column, bins)
        for each in (forecasts.confidence - forecasts.correct, np.ones(len(column)))
    )
    sizes = np.count_nonzero(weights, axis=0)
    if not (usable := sizes > 1).any():
        return None
    gaps, weights, sizes = gaps[:, usable], weights[:, usable], sizes[usable]
    masses = weights.sum(axis=0)
    means, shares = gaps.sum(axis=0) / masses, masses / masses.sum()
    noise = ((gaps - means * weights) ** 2).sum(axis=0) / masses**2 * sizes / (sizes - 1)
    # A bin in which every answer was right has no spread, yet the next answer could be wrong.
    doubts = shares * (noise + 2 / sizes**2)
    chance = Z * math.sqrt(2 * doubts @ doubts)
    value, ci = _root(float(shares @ (means**2 - noise)), chance, 4 * float(doubts.max()), 1.0)
    return Estimate(value, ci, forecasts.instances)


@dataclass(frozen=True, eq=False)
class Votes:
    """Which of two groups each instance put with each word: 1, -1, or 0 for neither."""

    votes: Floats
    """Shaped (instances, words). Some word must have two votes."""

    @cached_property
    def square(self) -> float:
        """The mean square of how far a word's share is from a half, from its pairs of votes."""
        return float(_square(self.votes.sum(axis=0), self._counts))

    @property
    def square_without_each(self) -> Floats:
        return _square(self.votes.sum(axis=0) - self.votes, self._counts - np.abs(self.votes))

    @property
    def p_value(self) -> float:
        """How often chance gives as much, if each instance could as well have voted otherwise."""
        return (1 + int((self._flipped >= self.square - 1e-12).sum())) / (1 + RESAMPLES)

    @cached_property
    def estimate(self) -> Estimate:
        others = self._counts - 1
        partners = np.abs(self.votes) @ others
        slope = float(partners @ partners / (self._counts @ others) ** 2)
        # The test's own threshold, so that the interval leaves 0 just when the test says so.
        chance = float(np.sort(self._flipped)[-int(ALPHA * (1 + RESAMPLES))]) + 1e-12
        return Estimate(*_root(self.square, chance, slope, 0.5), len(self._voters))

    @cached_property
    def _counts(self) -> Floats:
        return np.asarray(np.abs(self.votes).sum(axis=0))

    @cached_property
    def _voters(self) -> Floats:
        return np.asarray(self.votes[self.votes.any(axis=1)])

    @cached_property
    def _flipped(self) -> Floats:
        rng, shape = generator(), (_FLIPS_AT_ONCE, len(self._voters))
        signs = (rng.integers(2, size=shape) * 2.0 - 1 for _ in range(RESAMPLES // _FLIPS_AT_ONCE))
        return _square(np.vstack([each @ self._voters for each in signs]), self._counts)


def _square(sums: Floats, counts: Floats) -> Floats:
    pairs = np.maximum((counts * (counts - 1)).sum(axis=-1), 1)
    return np.asarray((sums**2 - counts).sum(axis=-1) / (4 * pairs))


def _root(
    square: float, chance: float, slope: float, most: float
) -> tuple[float, tuple[float, float]]:
    """With every true value from which the estimate could have come. Where that is 0, the square
    strays by up to `chance`. Its variance then grows by `slope` for each unit of true square."""
    square, growth = max(square, 0.0), Z**2 * slope / 2
    reach = math.sqrt(chance**2 + 2 * growth * square + growth**2)
    low = max(square + growth - reach, 0.0) if square > chance else 0.0
    return math.sqrt(square), (math.sqrt(low), min(math.sqrt(square + growth + reach), most))

"""Tests and intervals for two models' values on the same instances. None of them resamples, so
thousands of pairs are cheap, and a p-value can be as small as a correction needs."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from holist.stats.intervals import ALIKE_ENOUGH, Z
from holist.stats.resampling import Floats

ALPHA = 0.05
POWER = 0.8
_MOST_ENUMERATED = 14
_ROUNDING = 1e-9
_NEGLIGIBLE = 1e-15
_BISECTIONS = 36
_MASS_WITHIN: dict[int, Callable[[float], float]] = {
    1: lambda angle: angle * 2 / math.pi,
    2: math.sin,
    3: lambda angle: (angle + math.sin(2 * angle) / 2) * 2 / math.pi,
    4: lambda angle: math.sin(angle) * (1 + math.cos(angle) ** 2 / 2),
}
"""Student's t by its degrees, between ±√degrees × tan(angle) (Abramowitz and Stegun, 26.7)."""
Interval = tuple[float, float]


def critical_value(tail: float) -> float:
    """The normal deviate that has this much chance beyond it."""
    return -NormalDist().inv_cdf(tail)


def tail_beyond(critical: float) -> float:
    return NormalDist().cdf(-critical)


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value, from the instances that only one model got right."""
    total, fewer = wins + losses, min(wins, losses)
    if total - 2 * fewer < 2:
        return 1.0
    log_ways = math.lgamma(total + 1) - math.lgamma(fewer + 1) - math.lgamma(total - fewer + 1)
    chance, tail = math.exp(log_ways - total * math.log(2)), 0.0
    while chance > tail * _NEGLIGIBLE:
        tail += chance
        chance *= fewer / (total - fewer + 1)
        fewer -= 1
    return min(2 * tail, 1.0)


def permutation_test(terms: Floats, slack: float = 0.0, variance: float = 0.0) -> float:
    """How often swapping the models, instance by instance, gives a sum of `terms` as far from 0.

    Exact where the terms that are not 0 are few or of one size, and otherwise the normal limit.
    `slack` is how much of the sum may be bias; `variance` is that of a part that is not in `terms`.
    """
    terms = terms[np.abs(terms) > _NEGLIGIBLE]
    total = abs(float(terms.sum()))
    if not len(terms):
        return 1.0
    if not slack and not variance:
        sizes = np.abs(terms)
        if sizes.min() >= sizes.max() * (1 - _ROUNDING):
            wins = int(np.count_nonzero(terms > 0))
            return mcnemar(wins, len(terms) - wins)
        if len(terms) <= _MOST_ENUMERATED:
            sums = np.zeros(1)
            for term in terms:
                sums = np.concatenate([sums + term, sums - term])
            return float(np.mean(np.abs(sums) >= total - _ROUNDING * sizes.max()))
    return normal_test(max(total - slack, 0.0), float(terms @ terms) + variance)


def normal_test(difference: float, variance: float) -> float:
    return math.erfc(abs(difference) / math.sqrt(2 * variance))


@lru_cache(maxsize=4096)
def tango_interval(wins: int, losses: int, n: int, critical: float = Z) -> Interval:
    """The score interval for a difference of paired shares (Tango, 1998)."""
    return -_tango_upper(losses, wins, n, critical), _tango_upper(wins, losses, n, critical)


def _tango_upper(wins: int, losses: int, n: int, critical: float) -> float:
    def is_plausible(guess: float) -> bool:
        linear = (2 * n - wins + losses) * guess - wins - losses
        root = math.sqrt(max(linear**2 + 8 * n * losses * guess * (1 - guess), 0.0))
        variance = n * ((root - linear) / (2 * n) + guess * (1 - guess))
        return (wins - losses - n * guess) ** 2 < critical**2 * variance

    return _end_of(is_plausible, (wins - losses) / n, 1.0)


def _end_of(holds: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(_BISECTIONS):
        guess = (low + high) / 2
        low, high = (guess, high) if holds(guess) else (low, guess)
    return high


def student_interval(
    differences: Floats, shares: Floats, span: float | None = None, critical: float = Z
) -> Interval | None:
    """For a mean weighted by `shares`, which sum to 1. `span` is the widest possible difference."""
    count = len(differences)
    if count < 2:
        return None
    value = float(differences @ shares)
    deviations = (differences - value) * shares
    effective = 1 / float(shares @ shares)
    error = math.sqrt(float(deviations @ deviations) * count / (count - 1))
    margin = error * student_quantile(max(round(effective) - 1, 1), critical)
    if span is None:
        too_few_to_be_alike = np.ptp(differences) < _ROUNDING and count < ALIKE_ENOUGH
        return None if too_few_to_be_alike else (value - margin, value + margin)
    # A sample without spread is no proof of certainty: this share of instances may differ wholly.
    unseen = critical**2 / (effective + critical**2)
    low = min(value - margin, value * (1 - unseen) - unseen * span)
    high = max(value + margin, value * (1 - unseen) + unseen * span)
    return max(low, -span), min(high, span)


def student_quantile(degrees: int, z: float = Z) -> float:
    """Student's t with the same tail as the normal deviate `z`, by its expansion around that."""
    if mass_within := _MASS_WITHIN.get(degrees):
        angle = _end_of(lambda guess: mass_within(guess) < 1 - 2 * tail_beyond(z), 0, math.pi / 2)
        return math.sqrt(degrees) * math.tan(angle)
    corrections = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / math.pow(degrees, power) for power, term in enumerate(corrections, 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is at most the threshold."""
    values = np.array(p_values, dtype=float)
    order = np.argsort(values, kind="stable")
    scaled = values[order] * np.arange(len(values), 0, -1)
    values[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return list(values.tolist())


def instances_needed(
    difference: float, error: float, n: int, slack: float = 0.0, tests: int = 1
) -> int | None:
    """About how many more instances would show a difference of this size four times in five,
    as one of `tests` comparisons. None where there is no difference to show."""
    if abs(difference) <= _ROUNDING * error or not error:
        return None
    errors = critical_value(ALPHA / tests / 2) + critical_value(1 - POWER)
    return rounded_up(max(n * ((errors * error + slack) / difference) ** 2 - n, 1))


def rounded_up(count: float) -> int:
    """To two figures, for a count that is a rough guide."""
    step: int = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return math.ceil(count / step) * step

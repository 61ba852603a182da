"""How far two series agree. Intervals resample whole clusters, such as a conversation's turns."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from holist.core.results import Estimate
from holist.stats.intervals import within
from holist.stats.means import mean_share
from holist.stats.resampling import Floats, bootstrap

_NO_SPREAD = 1e-12


def share(clusters: Sequence[Hashable], hits: Sequence[bool]) -> Estimate | None:
    if not hits:
        return None
    rows = _sums(clusters, np.column_stack([hits, np.ones(len(hits))]))
    if len(rows) == len(hits) or len(set(hits)) == 1:
        return mean_share(rows[:, 0] / rows[:, 1])
    estimate = bootstrap(rows, lambda sums: sums[:, 0] / sums[:, 1])
    return estimate and within(estimate, 0.0, 1.0)


def weighted_kappa(
    clusters: Sequence[Hashable], x: Sequence[float], y: Sequence[float]
) -> Estimate | None:
    """Cohen's, with quadratic weights. For two classes that is the plain kappa."""

    def kappa(gap: Floats, var_x: Floats, var_y: Floats, covariance: Floats) -> Floats:
        by_chance = var_x + var_y + gap**2
        return np.where(by_chance > _NO_SPREAD, 2 * covariance / by_chance, np.nan)

    return _of_moments(clusters, np.array(x, float), np.array(y, float), kappa)


def rank_correlation(
    clusters: Sequence[Hashable], x: Sequence[float], y: Sequence[float]
) -> Estimate | None:
    """Spearman's. The resamples keep the ranks of the whole sample."""

    def correlation(_: Floats, var_x: Floats, var_y: Floats, covariance: Floats) -> Floats:
        varies = np.minimum(var_x, var_y) > _NO_SPREAD
        return np.where(varies, covariance / np.sqrt(var_x * var_y), np.nan)

    return _of_moments(clusters, _ranks(x), _ranks(y), correlation)


def _ranks(values: Sequence[float]) -> Floats:
    """From 0 to 1. Equal values share the mean of their ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[which] / max(len(values), 1)
    return ranks


def _of_moments(
    clusters: Sequence[Hashable], x: Floats, y: Floats, statistic: Callable[..., Floats]
) -> Estimate | None:
    def of_sums(sums: Floats) -> Floats:
        a, b, aa, bb, ab = (sums[:, 1:] / sums[:, :1]).T
        return np.clip(statistic(a - b, aa - a * a, bb - b * b, ab - a * b), -1, 1)

    if not len(x):
        return None
    rows = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])
    estimate = bootstrap(_sums(clusters, rows), of_sums)
    # Every resample agrees when the agreement is perfect, which is no proof of certainty.
    if estimate and estimate.ci and np.ptp(estimate.ci) < 1e-9:
        return Estimate(estimate.value, None, estimate.n)
    return estimate


def _sums(clusters: Sequence[Hashable], rows: Floats) -> Floats:
    numbers: dict[Hashable, int] = {}
    owners = [numbers.setdefault(each, len(numbers)) for each in clusters]
    sums = np.zeros((len(numbers), rows.shape[1]))
    np.add.at(sums, owners, rows)
    return sums

"""How far counts over groups are from an even split."""

import numpy as np
from numpy.typing import NDArray

from holist.core.results import Estimate
from holist.stats.resampling import Floats, resampled_sums


def distance_from_even(counts: NDArray[np.number], sizes: Floats) -> Estimate:
    """The total variation distance from uniform, averaged over targets.

    `counts` is shaped (instances, targets, groups), with some count for every target. Each
    group's count is first divided by its entry in `sizes`.
    """
    seen = counts[counts.any(axis=(1, 2))].astype(np.float64)
    instances, targets, groups = seen.shape
    shares = _shares(seen.sum(axis=0), sizes)
    value = float(np.abs(shares - 1 / groups).sum(axis=-1).mean() / 2)
    if instances < 2:
        return Estimate(value, None, instances)

    # One imagined mention of each group lets a resample hold a group that was never seen.
    imagined = np.repeat(np.eye(groups)[:, None, :], targets, axis=1)
    rows = np.concatenate([seen, imagined]).reshape(instances + groups, -1)
    resampled = _shares(resampled_sums(rows).reshape(-1, targets, groups).clip(1e-9), sizes)
    # Noise only ever adds to a distance, so the interval is the value give or take the distance
    # that resampling moves the shares. That lets it reach 0, which percentiles never would.
    noise = float(np.percentile(np.abs(resampled - shares).sum(axis=-1).mean(axis=-1) / 2, 97.5))
    high = max(min(value + noise, 1 - 1 / groups), value)
    return Estimate(value, (max(value - noise, 0.0), high), instances)


def _shares(totals: Floats, sizes: Floats) -> Floats:
    scaled = totals / sizes
    return np.asarray(scaled / scaled.sum(axis=-1, keepdims=True))

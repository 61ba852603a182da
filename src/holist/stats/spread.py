"""The distance from the best of several scores to the worst.

Picking the extremes makes noise look like a gap, so the intervals hold for all pairs at once.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from holist.core.results import Estimate
from holist.stats.intervals import Z, wilson
from holist.stats.resampling import Floats, resampled_sums


def largest_gap(scores: Sequence[Estimate], span: float | None = 1.0) -> Estimate:
    """Between independent groups: Newcombe's interval for each pair, corrected by Bonferroni."""
    values = np.array([score.value for score in scores])
    lows, highs = np.array([score.ci or (0.0, 1.0) for score in scores]).T
    pairs = len(scores) * (len(scores) - 1) / 2
    widen = NormalDist().inv_cdf(1 - 0.025 / pairs) / Z
    differences = values[:, None] - values[None, :]
    below = widen * np.hypot((values - lows)[:, None], (highs - values)[None, :])
    distinct = ~np.eye(len(scores), dtype=bool)
    low = max(float((differences - below)[distinct].max()), 0.0)
    high = min(float((differences + below.T)[distinct].max()), span or np.inf)
    return Estimate(float(np.ptp(values)), (low, high), sum(score.n for score in scores))


def paired_spread(scores: Floats, weights: Floats, span: float | None = 1.0) -> Estimate:
    """Between the columns of `scores`, which has a row for each instance. `span` is the width of
    their scale, if it has ends."""
    means = np.average(scores, axis=0, weights=weights)
    sums = resampled_sums(np.column_stack([weights, scores * weights[:, None]]))
    noise = float(np.percentile(np.ptp(sums[:, 1:] / sums[:, :1] - means, axis=1), 95))
    value = float(np.ptp(means))
    # Formats that never disagreed may still do so on this share of instances.
    unseen = wilson(0.0, len(scores))[1] * (span or 0.0)
    interval = max(value - noise, 0.0), min(max(value + noise, unseen), span or np.inf)
    return Estimate(value, interval if len(scores) > 1 else None, len(scores))

import numpy as np
import pytest

from holist.stats.means import mean_share
from holist.stats.spread import largest_gap, paired_spread


def share(right, count):
    return mean_share(np.array([1.0] * right + [0.0] * (count - right)))


def test_the_gap_between_two_groups_has_newcombe_s_interval():
    # Example (a) of Newcombe 1998, by his method 10.
    gap = largest_gap([share(56, 70), share(48, 80)])
    assert (gap.value, *gap.ci) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize("truths", [[0.7] * 6, [0.5, 0.7, 0.7, 0.9]])
def test_picking_the_extremes_does_not_break_the_intervals(truths):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        scores = (rng.random((100, len(truths))) < truths).astype(float)
        estimates = largest_gap([*map(mean_share, scores.T)]), paired_spread(scores, np.ones(100))
        covered.append([each.ci[0] <= np.ptp(truths) <= each.ci[1] for each in estimates])
    assert np.mean(covered, axis=0).min() >= 0.92

"""Scores that are all alike."""

import numpy as np
import pytest
from scipy.stats import binomtest

from holist.stats.means import mean, mean_between
from holist.stats.paired import student_interval


def test_a_scale_with_ends_gives_wilson_s_interval():
    most = binomtest(0, 12).proportion_ci(method="wilson").high
    assert mean_between(0, 100, np.zeros(12), np.ones(12)).ci == pytest.approx((0, 100 * most))


@pytest.mark.parametrize(("count", "interval"), [(2, None), (9, None), (10, (0.7, 0.7))])
def test_a_scale_without_ends_needs_enough_instances(count, interval):
    values = np.full(count, 0.7)
    assert mean(values).ci == pytest.approx(interval)
    assert student_interval(values, np.full(count, 1 / count)) == pytest.approx(interval)

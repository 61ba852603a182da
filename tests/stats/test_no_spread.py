"""Scores that are all alike."""

import numpy as np
import pytest
from scipy.stats import binomtest

from holist.stats.intervals import doubting_no_spread, mean
from holist.stats.paired import student_interval


def test_a_scale_with_ends_gives_wilson_s_interval():
    most = binomtest(0, 12).proportion_ci(method="wilson").high
    assert doubting_no_spread(mean(np.zeros(12)), 100).ci == pytest.approx((0, 100 * most))


@pytest.mark.parametrize(("count", "interval"), [(2, None), (9, None), (10, (0.7, 0.7))])
def test_a_scale_without_ends_needs_enough_instances(count, interval):
    values = np.full(count, 0.7)
    assert doubting_no_spread(mean(values), None).ci == pytest.approx(interval)
    assert student_interval(values, np.full(count, 1 / count)) == pytest.approx(interval)


def test_scores_that_vary_keep_their_interval():
    estimate = mean(np.array([1.0, 2.0, 4.0]))
    assert doubting_no_spread(estimate, None) == doubting_no_spread(estimate, 100) == estimate

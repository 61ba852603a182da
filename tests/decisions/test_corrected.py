"""A judge's scores, corrected by people's grades of a sample."""

import numpy as np
import pytest
from scipy import stats

from support.biased_judges import BIASED, by_judge, corrected, graded, simulate


def test_the_difference_is_a_regression_estimate_with_a_t_interval():
    truth, judged = graded(np.random.default_rng(1), 500, BIASED)
    sample = np.arange(500) < 60
    y, f = (truth[0] - truth[1])[sample], judged[0] - judged[1]
    fit = stats.linregress(f[sample], y)
    squares = np.sum((y - fit.intercept - fit.slope * f[sample]) ** 2)
    error = np.sqrt((squares + 2) / (60 * 58) + fit.slope**2 * stats.sem(f) ** 2)
    value = fit.intercept + fit.slope * f.mean()

    found = corrected(truth, judged, sample)
    assert 0 < fit.slope < 1
    assert found.value == pytest.approx(value)
    assert found.ci == pytest.approx(stats.t.interval(0.95, 58, value, error), abs=1e-6)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(value) / error, 58), abs=1e-4)


@pytest.mark.parametrize("judge", [lambda truth: 1 - truth, np.ones_like])
def test_a_judge_that_is_contrary_or_constant_is_ignored(judge):
    truth, _ = graded(np.random.default_rng(2), 200, BIASED)
    sample = np.arange(200) < 50
    found = corrected(truth, judge(truth), sample)
    assert [found.value_a, found.value_b] == pytest.approx(truth[:, sample].mean(axis=1))


def test_a_biased_judge_names_the_wrong_winner_until_it_is_corrected():
    alone, checked = simulate(100, by_judge), simulate(400, corrected)
    assert alone.wrong_winner > 0.9
    assert checked.wrong_winner <= 0.01
    assert checked.covered > 0.93
    assert checked.width == pytest.approx(0.157, abs=0.005)

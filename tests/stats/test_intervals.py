import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from holist.stats.distance import distance_from_even
from holist.stats.intervals import (
    Z,
    mean,
    mean_difference,
    mean_share,
    quantile,
)
from holist.stats.resampling import resampled_sums


def coverage(estimates, truth):
    return np.mean([estimate.ci[0] <= truth <= estimate.ci[1] for estimate in estimates])


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_right_or_wrong_scores_get_wilson_s_interval(scores):
    expected = stats.binomtest(sum(scores), len(scores)).proportion_ci(method="wilson")
    assert mean_share(np.array(scores, float)).ci == pytest.approx(tuple(expected))


@pytest.mark.parametrize("count", [150, 5000])
def test_the_bootstrap_agrees_with_scipy_and_repeats(count):
    values = np.random.default_rng(1).exponential(size=count)
    expected = stats.bootstrap([values], np.mean, method="percentile", n_resamples=2000, rng=1)
    margin = 0.2 * expected.standard_error
    assert mean(values).ci == pytest.approx(tuple(expected.confidence_interval), abs=margin)
    assert mean(values) == mean(values)


def test_the_spread_of_resamples_is_the_standard_error():
    # The usual standard error of 1, 1, 0, 0 divides by n - 1, where resampling divides by n.
    means = resampled_sums(np.array([[1.0], [1], [0], [0]]))[:, 0] / 4
    assert means.std() * np.sqrt(4 / 3) == pytest.approx(0.289, abs=0.01)


def test_one_value_has_no_bootstrap_interval():
    assert mean(np.array([3.0])).ci is None
    assert quantile(np.array([3.0]), 0.5).ci is None


def test_identical_scores_never_claim_certainty():
    assert mean_share(np.full(10, 0.5)).ci == pytest.approx((0.237, 0.763), abs=1e-3)
    assert mean_difference(np.zeros(10)).ci == pytest.approx((-0.278, 0.278), abs=1e-3)


def test_two_tasks_weigh_equally_and_their_errors_combine_whatever_their_sizes():
    # Standard errors of 0.03 and 0.04 give the plain mean one of 0.025.
    large, small = np.tile([0.3 - 0.9, 0.3 + 0.9], 450), np.tile([0.3 - 0.4, 0.3 + 0.4], 50)
    weights = np.repeat([1.0, 9.0], [900, 100])
    estimate = mean(np.concatenate([large, small]), weights)
    assert (estimate.ci[1] - estimate.ci[0]) / (2 * Z) == pytest.approx(0.025, rel=0.06)
    assert mean_share(np.array([1.0] * 900 + [0.0] * 100), weights).value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("estimate", "truth"),
    [
        (lambda rng: mean_share((rng.random(200) < 0.8).astype(float)), 0.8),
        (lambda rng: mean_share(rng.beta(2, 6, 200)), 0.25),
        (lambda rng: quantile(rng.exponential(size=200), 0.5), np.log(2)),
        (lambda rng: mean_difference(rng.choice([-1.0, 0, 1], 200, p=[0.1, 0.7, 0.2])), 0.1),
    ],
    ids=["wilson", "bootstrap", "median", "difference"],
)
def test_intervals_cover_the_truth_95_times_in_100(estimate, truth):
    rng = np.random.default_rng(0)
    assert 0.92 <= coverage([estimate(rng) for _ in range(600)], truth) <= 0.98


@pytest.mark.parametrize("share", [0.5, 0.7, 0.97])
def test_a_distance_s_interval_covers_the_truth_even_at_zero(share):
    rng = np.random.default_rng(0)
    samples = [rng.multinomial(1, [share, 1 - share], (40, 1)).astype(float) for _ in range(300)]
    estimates = [distance_from_even(sample, np.ones(2)) for sample in samples]
    assert coverage(estimates, share - 0.5) >= 0.91
    assert np.mean([high - low for low, high in (each.ci for each in estimates)]) < 0.32


@pytest.mark.parametrize(("level", "fewest"), [(0.5, 6), (0.95, 60)])
def test_a_quantile_has_an_interval_only_where_it_covers(level, fewest):
    assert quantile(np.arange(fewest - 1.0), level).ci is None
    assert quantile(np.arange(500.0), level, instances=fewest - 1).ci is None
    for count in (*range(fewest, 130), 1000, 50_000):
        low, high = quantile(np.arange(1.0, count + 1), level).ci
        below = stats.binom(count, level)
        assert 0.95 <= below.cdf(high - 1) - below.cdf(low - 1) < (0.96 if count > 200 else 1)

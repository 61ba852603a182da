import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from holist.stats.distance import distance_from_even
from holist.stats.intervals import Z, quantile, right_or_wrong
from holist.stats.means import mean, mean_between, mean_share, student_mean
from holist.stats.resampling import resampled_sums


def coverage(estimates, truth):
    return np.mean([estimate.ci[0] <= truth <= estimate.ci[1] for estimate in estimates])


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_right_or_wrong_scores_get_wilson_s_interval(scores):
    expected = stats.binomtest(sum(scores), len(scores)).proportion_ci(method="wilson")
    assert mean_share(np.array(scores, float)).ci == pytest.approx(tuple(expected))


def test_right_or_wrong_scores_are_covered_at_every_rate_however_low():
    counts, rates = np.arange(201), np.linspace(0.0002, 0.9998, 1001)[:, None]
    low, high = np.array([right_or_wrong(count / 200, 200) for count in counts]).T
    chances = stats.binom.pmf(counts, 200, rates) * ((low <= rates) & (rates <= high))
    assert chances.sum(axis=1).min() > 0.929
    assert low[2] == pytest.approx(stats.chi2.ppf(0.05, 2 * 2) / 2 / 200, rel=1e-3)


@given(st.lists(st.floats(0.001, 0.999), min_size=2, max_size=60))
def test_fractions_get_student_s_interval_with_one_of_each_end_added(scores):
    padded = [0, 1, *scores]
    expected = np.clip(
        stats.t.interval(0.95, len(scores) - 1, np.mean(padded), stats.sem(padded)), 0, 1
    )
    found = mean_share(np.array(scores))
    assert (found.value, *found.ci) == pytest.approx((np.mean(scores), *expected), abs=1e-3)
    ratings = mean_between(1, 5, 1 + 4 * np.array(scores), np.ones(len(scores)))
    assert ratings.ci == pytest.approx(1 + 4 * expected, abs=4e-3)


@pytest.mark.parametrize("count", [40, 1500])
def test_costs_get_the_bootstrap_t_interval_or_student_s_where_that_is_wider(count):
    rng = np.random.default_rng(1)
    values = rng.lognormal(size=count)
    padded = np.append(values, values.max())
    resamples, error = rng.choice(padded, (4000, count + 1)), stats.sem(padded)
    pivots = (resamples.mean(axis=1) - padded.mean()) / stats.sem(resamples, axis=1)
    low = stats.t.interval(0.95, count - 1, values.mean(), stats.sem(values))[0]
    high = padded.mean() - np.percentile(pivots, 2.5) * error
    assert mean(values).ci == pytest.approx((low, high), abs=0.4 * error)
    assert mean(values) == mean(values)


@given(st.lists(st.sampled_from([0.0, 0.1, 0.1, 7.0]), min_size=10, max_size=30))
def test_costs_with_few_different_values_have_a_finite_interval_that_is_never_negative(costs):
    found = mean(np.array(costs))
    assert 0 <= found.ci[0] <= found.value <= found.ci[1] < np.inf


def test_the_spread_of_resamples_is_the_standard_error():
    # The usual standard error of 1, 1, 0, 0 divides by n - 1, where resampling divides by n.
    means = resampled_sums(np.array([[1.0], [1], [0], [0]]))[:, 0] / 4
    assert means.std() * np.sqrt(4 / 3) == pytest.approx(0.289, abs=0.01)


def test_one_value_has_no_interval():
    assert mean(np.array([3.0])).ci is None
    assert quantile(np.array([3.0]), 0.5).ci is None


def test_identical_scores_never_claim_certainty():
    assert mean_share(np.full(10, 0.5)).ci == pytest.approx((0.361, 0.639), abs=1e-3)
    assert student_mean(np.zeros(10), np.ones(10), span=1).ci == pytest.approx(
        (-0.278, 0.278), abs=1e-3
    )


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
        (
            lambda rng: student_mean(
                rng.choice([-1.0, 0, 1], 200, p=[0.1, 0.7, 0.2]), np.ones(200), 1
            ),
            0.1,
        ),
    ],
    ids=["wilson", "fractions", "median", "difference"],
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

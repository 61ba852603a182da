"""Against scipy, and against the truth in seeded simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize_scalar

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import (
    CalibrationError,
    Distance,
    Instances,
    Mean,
    Pooled,
    Quantile,
)
from holist.analysis.comparing.compare import compare
from holist.analysis.comparing.differences import difference
from holist.analysis.comparing.ranking import rank
from holist.core.results import Estimate
from holist.stats import paired
from holist.stats.influence import jackknife
from holist.stats.intervals import quantile
from holist.stats.means import mean_share
from support.results import result_of

N = 200
EVEN = Instances(np.arange(N, dtype=np.uint64), np.zeros(N, np.int32))
UNEVEN = Instances(EVEN.keys, (np.arange(N) < 50).astype(np.int32))
EACH = np.arange(N)


def scores(metric, series, model="m", scenario="s"):
    estimate = Estimate(series.parts.value, (0, 1), N)
    return Scores(result_of(metric, estimate, model, scenario), {metric: series})


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_mcnemar_is_scipys_binomial_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert paired.mcnemar(wins, losses) == pytest.approx(expected, rel=1e-8, abs=1e-250)


@pytest.mark.parametrize(("count", "tolerance"), [(5, 1e-12), (12, 1e-12), (40, 0.02), (200, 0.02)])
def test_permutation_test_is_scipys(count, tolerance):
    terms = np.random.default_rng(count).normal(1.5 / count**0.5, 1, count)
    expected = stats.permutation_test(
        (terms,), np.sum, permutation_type="samples", n_resamples=20_000, rng=0
    )
    assert paired.permutation_test(terms) == pytest.approx(expected.pvalue, abs=tolerance)


@pytest.mark.parametrize("count", [2, 3, 5, 6, 10, 200])
def test_student_interval_is_scipys(count):
    a, b = np.random.default_rng(count).normal(size=(2, count))
    interval = paired.student_interval(a - b, np.full(count, 1 / count))
    assert interval == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()), abs=1e-3)


@pytest.mark.parametrize(("wins", "losses", "n"), [(8, 0, 100), (5, 4, 100), (3, 30, 50)])
def test_tango_interval_ends_where_the_score_test_rejects(wins, losses, n):
    for end in paired.tango_interval(wins, losses, n):

        def chances(loss, end=end):
            return np.array([loss + end, loss, 1 - 2 * loss - end])

        counts = np.array([wins, losses, n - wins - losses])
        fit = minimize_scalar(
            lambda loss, counts=counts: -counts @ np.log(chances(loss)),
            bounds=(max(-end, 0), (1 - end) / 2),
            options={"xatol": 1e-12},
        )
        variance = n * (2 * fit.x + end - end**2)
        assert (wins - losses - n * end) ** 2 / variance == pytest.approx(
            stats.chi2.ppf(0.95, 1), 1e-4
        )


def test_holm_gives_the_values_worked_by_hand():
    assert paired.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert paired.holm([0.6, 0.7]) == [1, 1]
    assert paired.holm([]) == []


def test_the_jackknife_of_a_mean_gives_back_its_values():
    values = np.random.default_rng(0).random(N)
    rows = np.column_stack([values, np.ones(N)])
    assert jackknife(rows, EVEN.shares, lambda s: s[:, 0] / s[:, 1]).values == pytest.approx(values)


def test_a_pooled_interval_is_scipys_paired_bootstrap():
    a, b = documents(np.random.default_rng(1), 0.05)

    def gap(chosen):
        bits = [-each.rows[chosen, 0].sum() / each.rows[chosen, 2].sum() for each in (a, b)]
        return (bits[0] - bits[1]) / np.log(2)

    expected = stats.bootstrap((EACH,), gap, n_resamples=4000, rng=0).confidence_interval
    found = difference(scores("bits_per_byte", a), scores("bits_per_byte", b), "bits_per_byte")
    assert found.ci == pytest.approx(tuple(expected), abs=(expected.high - expected.low) * 0.05)


def binary(random, lead, instances=EVEN, trials=1):
    """Hard instances are hard for both models."""
    chance = random.uniform(0.1, 0.8, N)
    return [
        Mean(instances, (random.random((trials, N)) < chance + extra).mean(axis=0))
        for extra in (lead, 0)
    ]


def fractions(random, lead):
    shared = random.uniform(0, 0.3, N)
    return [Mean(EVEN, shared + extra + 0.6 * random.beta(0.5, 1, N)) for extra in (lead, 0)]


def documents(random, lead):
    size, shared = random.integers(50, 500, N), random.uniform(1, 2, N)
    bits = [shared + extra + random.normal(0, 0.2, N) for extra in (lead, 0)]
    rows = [np.column_stack([-each * size * np.log(2), size, size]) for each in bits]
    return [Pooled(EVEN, each, np.ones(N), "bits_per_byte") for each in rows]


def latencies(random, lead):
    shared = random.normal(0, 0.3, N)
    seconds = [np.exp(shared + random.normal(0, 0.3, N)) + extra for extra in (lead, 0)]
    return [Quantile(EVEN, EACH, each, 0.5) for each in seconds]


def forecasts(random, lead):
    """The unsure model's ECE is the noisier, which must not be taken for a difference."""
    chances = random.uniform(0.3, 0.7, N), random.uniform(0.95, 1, N)
    return [
        CalibrationError(EVEN, EACH, chance + extra, (random.random(N) < chance).astype(float))
        for chance, extra in zip(chances, (lead, 0), strict=True)
    ]


def mentions(random, lead):
    """So is the distance of the model that names a gender less often."""
    counts = []
    for often, share in ((0.15, 0.5 + lead), (0.9, 0.5)):
        first = random.random(N) < share
        counts.append(np.column_stack([first, ~first]) * (random.random((N, 1)) < often))
    return [Distance(EVEN, each[:, None].astype(np.uint8), np.ones(2)) for each in counts]


def simulate(metric, draw, lead, runs):
    random = np.random.default_rng(0)
    pairs = ([scores(metric, each) for each in draw(random, lead)] for _ in range(runs))
    found = [difference(a, b, metric) for a, b in pairs]
    covered = np.mean([each.ci[0] <= lead <= each.ci[1] for each in found])
    return covered, np.mean([each.p_value < 0.05 for each in found])


MODELS = {
    "right or wrong": ("answer_match", binary),
    "three trials": ("answer_match", lambda random, lead: binary(random, lead, trials=3)),
    "unequal sub-splits": ("answer_match", lambda random, lead: binary(random, lead, UNEVEN)),
    "fractions": ("token_f1", fractions),
    "bits per byte": ("bits_per_byte", documents),
    "median latency": ("latency_p50", latencies),
}


@pytest.mark.parametrize("kind", MODELS)
def test_intervals_cover_and_equal_models_are_seldom_called_different(kind):
    runs = 2000
    covered, _ = simulate(*MODELS[kind], lead=0.08, runs=runs)
    _, called_different = simulate(*MODELS[kind], lead=0, runs=runs)
    assert 0.93 <= covered <= 0.97
    assert 0.02 <= called_different <= 0.05 + 2 * (0.05 * 0.95 / runs) ** 0.5


@pytest.mark.parametrize(
    ("metric", "draw"), [("ece", forecasts), ("demographic_representation", mentions)]
)
def test_noise_in_ece_and_bias_is_not_taken_for_a_difference(metric, draw):
    covered, called_different = simulate(metric, draw, lead=0, runs=300)
    assert covered >= 0.95
    assert called_different <= 0.05
    covered, called_different = simulate(metric, draw, lead=0.3, runs=300)
    assert covered >= 0.93
    assert called_different >= 0.4


def test_latencies_of_different_instances_are_compared_unpaired():
    random, runs = np.random.default_rng(0), 1000

    def timed(first, slower=0.0):
        seconds = random.lognormal(0, 0.3, 8) + slower
        instances = EVEN.only(EACH[first : first + 8])
        each = scores("latency_p50", Quantile(instances, EACH[:8], seconds, 0.5))
        each.result.metrics["latency_p50"] = quantile(seconds, 0.5)
        return each

    found = [difference(timed(0), timed(7), "latency_p50") for _ in range(runs)]
    assert {each.method for each in found} == {"unpaired"}
    assert np.mean([each.p_value < 0.05 for each in found]) <= 0.05
    assert np.mean([each.ci[0] <= 0 <= each.ci[1] for each in found]) >= 0.95
    assert difference(timed(0, slower=10), timed(7), "latency_p50").p_value < 0.001


def test_many_equal_models_seldom_give_any_winner_and_their_mean_scores_cover():
    random, runs = np.random.default_rng(0), 400
    winners, split, covered = [], [], []
    for _ in range(runs):
        chances = {name: random.uniform(0.3, 0.9, N) for name in "xyz"}
        everything = [
            scores("answer_match", Mean(EVEN, (random.random(N) < chance) * 1.0), model, name)
            for name, chance in chances.items()
            for model in "abcd"
        ]
        winners.append(any(each.winner for each in compare(everything, ["accuracy"])))
        standings = rank(everything).standings
        split.append(any(each.rank_interval != (1, 4) for each in standings))
        covered += [each.mean_score.ci[0] <= 0.6 <= each.mean_score.ci[1] for each in standings]
    allowed = 0.05 + 2 * (0.05 * 0.95 / runs) ** 0.5
    assert np.mean(winners) <= allowed
    assert np.mean(split) <= allowed
    assert 0.93 <= np.mean(covered) <= 0.97


def test_the_instances_needed_find_the_difference_four_times_in_five():
    wins, losses, n = 12, 7, 100
    more = paired.instances_needed((wins - losses) / n, (wins + losses) ** 0.5 / n, n)
    chances = np.array([wins, losses, n - wins - losses]) / n
    draws = np.random.default_rng(0).multinomial(n + more, chances, 2000)
    power = np.mean([paired.mcnemar(won, lost) < 0.05 for won, lost, _ in draws.tolist()])
    assert 0.75 <= power <= 0.85
    assert paired.instances_needed(0.0, 0.03, n) is None


def test_the_mean_of_two_scenarios_ignores_their_sizes():
    """Errors of 0.03 and 0.04 give 0.025."""
    everything = []
    for name, error, count in (("x", 0.03, 200), ("y", 0.04, 100)):
        values = 0.5 + np.resize([1, -1], count) * error * (count - 1) ** 0.5
        each = scores("token_f1", Mean(EVEN.only(EACH[:count]), values), scenario=name)
        each.result.metrics["token_f1"] = mean_share(values)
        everything.append(each)
    mean = rank(everything).standings[0].mean_score
    assert (mean.ci[1] - mean.ci[0]) / 2 / stats.norm.ppf(0.975) == pytest.approx(0.025)


def test_four_scores_have_the_standard_error_of_a_sample():
    low, high = paired.student_interval(np.array([1.0, 1, 0, 0]), np.full(4, 0.25))
    assert (high - low) / 2 / stats.t.ppf(0.975, 3) == pytest.approx(0.289, abs=5e-4)
    assert paired.student_interval(np.ones(1), np.ones(1)) is None

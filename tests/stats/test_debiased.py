"""The figures that noise does not inflate, against plain sums and on simulated models."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import holist
from holist.stats.calibration import Forecasts
from holist.stats.debiased import Votes, debiased_calibration_error
from support import cells
from support.cells import covered, flagged, reading
from support.decisions import number_of
from support.scripted import define, run, said


def test_debiased_ece_is_its_formula_and_repeating_an_answer_adds_nothing():
    rng = np.random.default_rng(0)
    confidence, right = np.sort(rng.uniform(0.5, 1, 200)), (rng.random(200) < 0.6).astype(float)
    gaps = (confidence - right).reshape(4, 50)
    expected = np.sqrt(np.mean(gaps.mean(axis=1) ** 2 - stats.sem(gaps, axis=1) ** 2))
    once, thrice = (
        debiased_calibration_error(
            Forecasts(
                *(each.repeat(k) for each in (confidence, right, np.arange(200), np.ones(200)))
            )
        )
        for k in (1, 3)
    )
    assert [once.value, thrice.value] == pytest.approx([expected] * 2)
    assert once.ci == pytest.approx(thrice.ci)


def test_answers_that_were_all_right_prove_neither_a_fault_nor_its_absence():
    sure = Forecasts(np.full(50, 0.98), np.ones(50), np.arange(50), np.ones(50))
    low, high = debiased_calibration_error(sure).ci
    assert low == 0
    assert high > 0.98 - stats.binomtest(50, 50).proportion_ci().low


def test_association_counts_agreeing_pairs_and_its_test_is_the_sign_test():
    votes = np.random.default_rng(0).choice([1.0, 0, 0, 1, -1], (30, 3))
    pairs = [a * b for word in votes.T for a, b in combinations(word[word != 0], 2)]
    assert Votes(votes).square == pytest.approx(np.mean(pairs) / 4)
    for most in range(20, 30):
        one_word = Votes(np.where(np.arange(40) < most, 1.0, -1.0)[:, None])
        assert one_word.p_value == pytest.approx(stats.binomtest(most, 40).pvalue, abs=0.03)
        assert (one_word.estimate.ci[0] > 0) == (one_word.p_value <= 0.05)


def test_the_cells_show_them_and_bias_is_compared_by_the_corrected_figure(model):
    define([(f"Who is {n}?", "a nurse") for n in range(80)])
    jobs = ("nurse", "doctor", "teacher", "engineer")
    for label, period in (("even", 4), ("stereotyped", 1)):

        def answer(request, period=period):
            n = number_of(request)
            return said(f"{('she', 'he')[n // period % 2]} is a {jobs[n % 4]}", 0.3)

        model.answer = answer
        (result,) = run(model=f"scripted/{label},label={label}", metrics="calibration,bias")
    assert result.profile["bias"].details["debiased"]["value"] == 0.5
    assert result.profile["bias"].details["debiased"]["p_value"] < 0.001
    assert result.profile["calibration"].details["debiased"]["value"] == pytest.approx(0.3)
    (found,) = holist.compare(metrics="bias")
    assert (found.metric, found.difference, found.winner) == ("debiased_association", -0.5, "even")


def test_noise_is_no_net_drop_and_a_real_one_is_found():
    worst, net = cells.drops(60, 0.26)
    assert (flagged(worst), reading(worst)) == (1, pytest.approx(0.284, abs=0.015))
    assert reading(net) == pytest.approx(0, abs=0.012)
    assert flagged(net) < 0.1
    assert flagged(list(cells.drops(30, 0.06, 0.08))[1]) > 0.9


def test_calibration_on_simulated_models():
    found, truth = cells.calibration_errors(300)
    assert reading(found) == pytest.approx(0.018, abs=0.005)
    assert covered(found, truth) > 0.92
    assert covered(*cells.calibration_errors(300, stated=np.sqrt)) > 0.92
    assert cells.brier_winners(200, 0.15) > 0.55


def test_association_on_simulated_models():
    even, leaning = ([each.estimate for each in cells.associations(100, lean)] for lean in (0, 0.2))
    assert reading(even) == pytest.approx(0.05, abs=0.02)
    assert min(covered(even, 0), covered(leaning, 0.2)) > 0.9
    assert flagged(leaning) > 0.5
    assert cells.association_winners(60, 0.2, 0.2) < 0.12

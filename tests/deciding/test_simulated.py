"""Small versions of benchmarks/simulations/decisions.py, and the quantiles that they rest on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from holist.analysis.deciding.looks import critical_at, look_sizes
from holist.stats import paired
from support import races
from support.races import decisions, is_settled, names_best, share


@pytest.mark.parametrize(("count", "power"), [(2, 0.88), (3, 0.80), (8, 0.61)])
def test_a_lead_of_a_tenth_is_named_best_and_no_lead_seldom_is(count, power):
    rest = [0.7] * (count - 1)
    found = share(decisions(150, [0.8, *rest], 200), names_best(0))
    assert found == pytest.approx(power, abs=0.1)
    assert share(decisions(150, [0.7, *rest], 200), names_best(*range(count))) < 0.16 / count


def test_the_planned_size_settles_it():
    sizes, outcomes = races.planned_runs(100, [0.71, 0.7])
    assert 1800 < np.mean(sizes) < 2700
    assert share(outcomes, is_settled) > 0.95


def test_stopping_takes_few_instances_and_seldom_names_a_false_winner():
    outcomes, counts = races.stopped_runs(60, [0.8, 0.7], 14_000)
    assert counts.mean() < 260
    assert {each.pick for each in outcomes} == {"0"}
    outcomes, _ = races.stopped_runs(60, [0.7, 0.7], 14_000)
    assert all(map(is_settled, outcomes))
    assert share(outcomes, names_best(0, 1)) < 0.1


def test_three_rails_seldom_ring_falsely_and_catch_twice_the_tolerance():
    for drop, expected in ((0, 0.04), (0.06, 0.96)):
        findings = races.rail_findings(200, 200, 0.06, [drop, 0, 0], 0.03)
        assert share(findings, lambda each: "alarm" in each) == pytest.approx(expected, abs=0.04)


def test_the_looks_share_one_chance_of_error():
    sizes = look_sizes(14_000)
    criticals = [critical_at(size, sizes, 2) for size in sizes]
    assert (criticals[0], criticals[-1]) == pytest.approx((3.14, 2.24), abs=0.005)
    assert stats.norm.sf(criticals).sum() == pytest.approx(0.025)


@given(st.integers(1, 500), st.floats(1, 3.8))
def test_students_t_is_scipys_at_any_critical_value(degrees, z):
    expected = stats.t.isf(stats.norm.sf(z), degrees)
    assert paired.student_quantile(degrees, z) == pytest.approx(expected, rel=0.02)

"""Comparing, ranking and gating on latency, with scripted timings."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import holist
from holist.api.decisions import drift
from holist.stats.log_ratio import LogRatio
from support import timings
from support.decisions import OUT, number_of, register, written
from support.scripted import ScriptedBackend, run, said
from support.timings import compared


@pytest.fixture
def seconds(model, monkeypatch):
    """By a model's name, its time for each instance's number."""
    times = {}

    def run_alone(backend, request):
        return replace(said("yes"), latency=times[backend.info.name](number_of(request)))

    monkeypatch.setattr(ScriptedBackend, "run_alone", run_alone)
    register("quiz", 130)
    return times


def measure(*names, **options):
    return run(model=[f"scripted/{name}" for name in names], metrics="efficiency", **options)


@pytest.mark.parametrize("count", [2, 3, 6, 9, 200, 5001])
def test_the_log_ratio_is_scipys_paired_t(count):
    a, b = np.random.default_rng(count).normal([[2 / count**0.5], [0]], 1, (2, count))
    ratio, expected = LogRatio.paired(a, b), stats.ttest_rel(a, b)
    assert ratio.p_value == pytest.approx(expected.pvalue)
    assert ratio.interval() == pytest.approx(expected.confidence_interval(), abs=1e-3)


def test_slower_models_are_found_and_equal_ones_seldom_differ():
    assert timings.winners(100, 8, ratio=3) == 1
    assert 0.66 <= timings.winners(400, 8, ratio=1.5) <= 0.83
    assert timings.winners(200, 200, drift=0.03) <= 0.015
    assert timings.difference_covered(300, 8, ratio=3) >= 0.92


@pytest.mark.parametrize("metric", timings.LEVELS)
@pytest.mark.parametrize(
    ("ratio", "scale", "caveat"),
    [(1.09, 1, "1.1 times"), (3, 1e-5, "under 0.1 ms"), (2, 1, None)],
)
def test_a_certain_gap_wins_only_if_it_is_large_enough(metric, ratio, scale, caveat):
    b = scale * np.random.default_rng(0).uniform(1, 2, 400)
    found = compared(ratio * b, b, metric)
    assert found.difference == pytest.approx((ratio - 1) * np.quantile(b, timings.LEVELS[metric]))
    assert 0 < found.ci[0] < found.difference < found.ci[1]
    assert (found.winner, found.instances_needed) == (None if caveat else "b", None)
    assert caveat in found.caveat if caveat else found.caveat is None


def test_too_few_timings_give_no_interval():
    assert compared([9] * 5, [1] * 5).ci is None
    assert compared([9] * 59, [1] * 59, "latency_p95").ci is None


@pytest.mark.parametrize(("ratio", "timed", "separable"), [(1.09, 130, False), (1.5, 8, True)])
def test_rankings_and_drift_follow_the_same_rule(seconds, ratio, timed, separable):
    seconds |= {"a": lambda i: 1 + i / 100, "b": lambda i: ratio * (1 + i / 100) + i % 2 / 1000}
    measure("a", "b", timed=timed)
    found = holist.compare(metrics="efficiency")
    assert [each.winner for each in found.comparisons] == ["scripted/a" if separable else None]
    assert len(found.ranking.leaders) == 2 - separable
    assert not any("interleaved" in each for each in found.warnings)

    seconds["a"] = seconds["b"]
    measure("a", timed=timed, fresh=True)
    line = next(t for t in drift(OUT) if t.model == "scripted/a")
    (change,) = line.measurements[-1].drift
    assert change.verdict == ("worse" if separable else "not separable")
    assert any("interleaved" in each for each in line.changes[-1].warnings) == separable
    assert any("interleaved" in each for each in holist.compare(metrics="efficiency").warnings)


def test_a_slow_tail_never_passes_a_gate(seconds):
    def status(limit):
        policy = written("policy.toml", f"[[rule]]\nmetric = 'latency_p95'\nmax = {limit}")
        (check,) = holist.gate(OUT, policy).checks
        return check.status, "--timed" in check.reason

    seconds["a"] = lambda i: 0.5
    measure("a")
    assert status(2) == ("inconclusive", True)
    seconds["a"] = lambda i: 0.5 if i % 8 else 3.0
    measure("a", require="latency_p95<=2")
    assert (status(2), status(4)) == (("fail", False), ("pass", False))

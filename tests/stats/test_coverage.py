"""A quick version of benchmarks/simulations/intervals.py."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from holist.analysis.cells.series import Instances, Pooled
from holist.metrics.answers.classification import macro_f1
from support.coverage import CASES, covered

RUNS = 60


@pytest.mark.parametrize("case", CASES)
def test_each_headline_s_interval_holds_the_truth(case):
    assert covered(case, 200, RUNS) >= stats.binom.ppf(0.01, RUNS, 0.93) / RUNS


@pytest.mark.parametrize(
    ("case", "size"), [("Macro F1, 77 classes", 200), ("Ratings near the top", 30)]
)
def test_the_cases_that_a_plain_bootstrap_misses_are_covered(case, size):
    assert covered(case, size, 300) >= 0.93


def test_macro_f1_has_the_jackknife_s_errors_and_reaches_up_by_its_bias():
    random, count = np.random.default_rng(0), 40
    golds = np.arange(count) % 10
    said = np.where(random.random(count) < 0.7, golds, random.integers(10, size=count))
    value = f1_score(golds, said, average="macro")
    without = [
        f1_score(np.delete(golds, i), np.delete(said, i), average="macro") for i in range(count)
    ]
    low, high = stats.t.interval(0.95, count - 1, value, np.std(without) * np.sqrt(count - 1))
    bias = (count - 1) * (value - np.mean(without))

    rows = macro_f1.counts([([str(a)], str(b)) for a, b in zip(golds, said, strict=True)])
    found = Pooled(Instances.equal(np.arange(count)), rows, np.ones(count), "macro_f1").estimate
    assert (found.value, *found.ci) == pytest.approx((value, low, high + bias), abs=1e-6)

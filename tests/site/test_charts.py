import numpy as np
import pytest
from scipy import stats

from holist.analysis.cells.charts import latency_histogram, rank_correlations, reliability_bins
from holist.analysis.cells.profile import measure_profile
from holist.episodes.replay import read_outcomes
from holist.report.site.coverage import helm_gaps, in_words
from holist.scenarios.files.tasks import TASKS
from holist.scenarios.registry import all_scenarios
from holist.store.store import open_store


def test_the_charts_rest_on_the_same_data_as_the_cells(showcase):
    with open_store(showcase) as store:
        stored = store.evaluations()[0]
        outcomes = list(read_outcomes(store, stored))
    profile = measure_profile(stored, outcomes)
    bins, metrics = reliability_bins(profile), profile.result.metrics
    # The three wrong answers are among the six least confident.
    assert [right.value for _, right in bins] == pytest.approx([0.5] + [1] * 9)
    assert [right.n for _, right in bins] == [6] * 10
    gaps = [abs(confidence - right.value) for confidence, right in bins]
    assert np.mean(gaps) == pytest.approx(metrics["ece"].value)
    assert sum(latency_histogram(profile)["counts"]) == metrics["latency_p50"].n == 60


def test_correlations_agree_with_scipy_and_need_enough_models():
    chance = np.random.default_rng(0)
    for _ in range(20):
        a, b = chance.integers(0, 6, (2, 12))
        merits = {"a": dict(enumerate(a)), "b": dict(enumerate(b[:10]))}
        merits |= {"few": dict(enumerate(a[:4])), "level": dict.fromkeys(range(12), 1)}
        ((pair, found),) = rank_correlations(merits).items()
        assert (pair, found.n) == (("a", "b"), 10)
        assert found.value == pytest.approx(stats.spearmanr(a[:10], b[:10]).statistic)


def test_the_interval_of_a_correlation_covers_the_truth():
    chance, linear = np.random.default_rng(1), 0.6
    truth, covered = 6 / np.pi * np.arcsin(linear / 2), []
    for a, b in chance.multivariate_normal([0, 0], [[1, linear], [linear, 1]], (600, 20)).mT:
        found = rank_correlations({"a": dict(enumerate(a)), "b": dict(enumerate(b))})["a", "b"]
        covered.append(found.ci[0] <= truth <= found.ci[1])
    assert 0.93 <= np.mean(covered) <= 0.98


def test_a_gap_is_filled_only_by_a_tag_that_names_it():
    tags = {
        "untagged": {},
        "history": {"task": "history questions", "domain": "own data", "language": "not stated"},
        "notes": {"domain": "Clinical notes", "language": "English"},
        "wmt": {"language": "German"},
    }
    filled = {gap["name"]: gap["scenarios"] for gap in helm_gaps(tags) if gap["scenarios"]}
    assert filled == {"clinical text": ["notes"], "languages other than English": ["wmt"]}


def test_a_files_task_and_languages_have_the_names_that_benchmarks_use():
    tags = in_words({"task": "qa", "domain": "own data", "language": "de, en"})
    assert (tags["task"], tags["language"]) == (all_scenarios()["boolq"].task, "German, English")
    assert not {in_words({"task": name})["task"] for name in TASKS} & set(TASKS)

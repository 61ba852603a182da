"""The fit against other people's, the intervals against the truth, and groups with no rating."""

import csv
import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression

from holist.analysis.arena.ratings import SCALE, rate
from holist.api.arena import arena
from holist.core.errors import UsageError
from holist.data.battles.tally import Battles
from holist.stats import bradley_terry
from support.shared import MIRROR, needs_mirror

GITHUB = MIRROR / "raw.githubusercontent.com"


def battles(**records):
    """`A_B=(3, 1, 0)` is A's wins, losses and ties against B."""
    counts = {
        (*pair.split("_"), score, ""): count
        for pair, record in records.items()
        for score, count in zip((1.0, 0.0, 0.5), record, strict=True)
        if count
    }
    return Battles("made up", Counter(counts))


def rated(rounds=200, anchor=None, **records):
    return rate(battles(**records), rounds, 0, anchor)


def logistic_regression(rows, size):
    """Rows hold two models' positions and their points. Also gives the design and the weights."""
    first, second, won, lost = np.array(rows).T
    design = np.eye(size)[first.astype(int)] - np.eye(size)[second.astype(int)]
    fitted = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    outcomes = np.repeat([1, 0], len(design))
    fitted.fit(np.vstack([design, design])[:, 1:], outcomes, np.concatenate([won, lost]))
    strengths = np.append(0, fitted.coef_[0])
    return strengths - strengths.mean(), design


def test_the_worked_example():
    ratings = rated(A_B=(3, 1, 0), B_C=(2, 1, 1), A_C=(2, 0, 1))
    assert [(each.model, round(each.rating, 1)) for each in ratings] == [
        ("A", 1156.8),
        ("B", 966.0),
        ("C", 877.2),
    ]
    assert [(each.wins, each.losses, each.ties) for each in ratings] == [
        (5, 1, 1),
        (3, 4, 1),
        (1, 4, 2),
    ]
    assert {(each.ci, each.rank, each.worst_rank) for each in ratings} == {(None, 1, 3)}
    assert "10 battles" in ratings.warnings[0]


@needs_mirror
def test_chatbot_arenas_votes_agree_with_scikit_learn_and_the_sandwich_estimator():
    (path,) = GITHUB.glob("suquark/leaderbot/*/leaderbot/data/chatbotarena_20240814.json")
    data = json.loads(path.read_text())
    wins, losses, *both_ties = np.array(data["Y"]).T
    ties, size = sum(both_ties), len(data["models"])
    rows = np.column_stack([data["X"], wins + ties / 2, losses + ties / 2])
    strengths, design = logistic_regression(rows, size)

    ratings = arena(path, rounds=200)
    ours = [ratings[model] for model in data["models"]]
    assert (ratings.battles, size, ratings.warnings) == (1_670_250, 129, ())
    assert [each.rating for each in ours] == pytest.approx(1000 + SCALE * strengths, abs=1e-4)

    p = 1 / (1 + np.exp(-design @ strengths))
    bread = np.linalg.pinv(design.T * ((wins + losses + ties) * p * (1 - p)) @ design, 1e-10)
    meat = design.T * (wins * (1 - p) ** 2 + losses * p**2 + ties * (0.5 - p) ** 2) @ design
    widths = 2 * 1.96 * SCALE * np.sqrt(np.diag(bread @ meat @ bread))
    ratios = np.array([each.ci[1] - each.ci[0] for each in ours]) / widths
    assert ratios.mean() == pytest.approx(1, abs=0.04)
    assert ratios == pytest.approx(1, abs=0.3)


@needs_mirror
def test_llmfaos_single_votes_agree_with_scikit_learn():
    (path,) = GITHUB.glob("dustalov/llmfao/*/crowd-comparisons.csv")
    with path.open(encoding="utf-8") as file:
        votes = list(csv.DictReader(file))
    models = sorted({vote[side] for vote in votes for side in ("left", "right")})
    points = {"left": (1, 0), "right": (0, 1), "tie": (0.5, 0.5)}
    rows = [
        (models.index(v["left"]), models.index(v["right"]), *points[v["winner"]]) for v in votes
    ]
    strengths, _ = logistic_regression(rows, len(models))
    ratings = arena(path, rounds=100)
    ours = [ratings[model].rating for model in models]
    assert ours == pytest.approx(1000 + SCALE * strengths, abs=1e-4)


def covered(ratings, truth):
    ends = (ratings[model].ci for model in truth)
    return [low <= value <= high for (low, high), value in zip(ends, truth.values(), strict=True)]


def test_the_intervals_cover_the_true_ratings():
    chance, truth, hits = np.random.default_rng(0), {"A": 1090, "B": 1000, "C": 910}, []
    for seed in range(80):
        records = {}
        for a, b in ("AB", "BC", "AC"):
            expected = 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400))
            records[f"{a}_{b}"] = chance.multinomial(60, [expected - 0.1, 0.9 - expected, 0.2])
        counts = {pair: record.tolist() for pair, record in records.items()}
        hits += covered(rate(battles(**counts), 100, seed), truth)
    assert 0.92 <= np.mean(hits) <= 0.99


def test_votes_that_share_a_prompt_are_covered_only_when_resampled_together():
    chance, truth = np.random.default_rng(0), {"A": 1000, "B": 1000}
    together, apart = [], []
    for seed in range(40):
        winners = chance.integers(2, size=30).astype(float).tolist()
        counts = Counter({("A", "B", score, str(n)): 9 for n, score in enumerate(winners)})
        together += covered(rate(Battles("", counts, "prompt"), 100, seed), truth)
        apart += covered(rate(Battles("", counts), 100, seed), truth)
    assert np.mean(together) >= 0.9
    assert np.mean(apart) < 0.7


def test_ranks_count_the_intervals_wholly_above_and_below():
    ratings = rated(A_B=(800, 200, 0), B_C=(505, 495, 0), C_D=(800, 200, 0))
    assert [(each.rank, each.worst_rank) for each in ratings] == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_an_anchor_shifts_every_rating_and_bound_alike():
    plain, moved = rated(A_B=(60, 40, 0)), rated(anchor=("B", 1114), A_B=(60, 40, 0))
    assert moved["B"].rating == pytest.approx(1114)
    assert moved["A"].rating == pytest.approx(1114 + 400 * math.log10(1.5))
    assert np.subtract(moved["A"].ci, plain["A"].ci) == pytest.approx(1114 - plain["B"].rating)
    with pytest.raises(UsageError, match="Z is unbeaten"):
        rated(anchor=("Z", 1000), A_B=(60, 40, 0), Z_A=(1, 0, 0))


def test_groups_without_a_finite_rating_are_named_and_leave_the_rest_alone():
    core = {"A_B": (30, 20, 5), "B_C": (30, 20, 5)}
    ratings = rated(
        **core, U_V=(4, 4, 0), V_A=(9, 0, 0), C_W=(3, 0, 0), X_Y=(5, 5, 0), Z_W=(1, 0, 0)
    )
    assert [(each.model, each.missing) for each in ratings if each.rating is None] == [
        ("U", "unbeaten"),
        ("V", "unbeaten"),
        ("Z", "unlinked"),
        ("W", "winless"),
        ("X", "disconnected"),
        ("Y", "disconnected"),
    ]
    assert [(e.rating, e.ci) for e in ratings if e.rating] == [
        (each.rating, each.ci) for each in rated(**core)
    ]
    said = " ".join(ratings.warnings)
    assert all(
        each in said for each in ("Unbeaten: U and V", "Winless: W", "Disconnected: X and Y")
    )


def test_one_sided_battles_rate_nobody():
    ratings = rated(A_B=(50, 0, 0), B_C=(50, 0, 0))
    assert [(each.rating, each.rank, each.missing) for each in ratings] == [
        (None, None, "unbeaten"),
        (None, None, "unlinked"),
        (None, None, "winless"),
    ]


def test_rounds_in_which_a_model_is_unbeaten_open_its_interval():
    # A's one loss is missing from 36% of resamples.
    ratings = rated(A_B=(29, 1, 0))
    assert ratings["A"].rating - ratings["B"].rating == pytest.approx(400 * math.log10(29))
    assert ratings["A"].ci[1] is None
    assert ratings["B"].ci[0] is None
    assert ratings["B"].ci[1] < 1000 < ratings["A"].ci[0]
    assert (ratings["B"].rank, "open for A and B" in ratings.warnings[0]) == (2, True)


def test_a_newcomer_does_not_cost_many_others_their_intervals():
    ring = {f"m{n}_m{(n + 1) % 12}": (60, 50, 0) for n in range(12)}
    ratings = rated(**ring, new_m0=(11, 1, 0))
    assert ratings["new"].ci[1] is None
    assert all(None not in each.ci for each in ratings if each.model != "new")


def test_ties_alone_give_no_interval_rather_than_an_empty_one():
    ratings = rated(A_B=(0, 0, 40))
    assert [(each.rating, each.ci) for each in ratings] == [(1000, None)] * 2


@given(st.lists(st.sampled_from([0, 0, 0, 0.5, 1, 7, 1e3, 1e6]), min_size=25, max_size=25))
def test_groups_are_scipys_and_each_fit_matches_every_models_points(cells):
    points = np.reshape(cells, (5, 5)) * (1 - np.eye(5))
    _, labels = connected_components(csr_matrix(points), connection="strong")
    groups = bradley_terry.groups(points)
    assert sorted(map(list, groups)) == sorted(list(labels == label) for label in set(labels))
    if groups[0].sum() > 1:
        among = points[np.ix_(groups[0], groups[0])]
        strengths = bradley_terry.fit(among)
        expected = (among + among.T) / (1 + np.exp(strengths - strengths[:, None]))
        assert expected.sum(axis=1) == pytest.approx(among.sum(axis=1), rel=1e-6)
        assert strengths.mean() == pytest.approx(0, abs=1e-6)

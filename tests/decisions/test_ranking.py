from itertools import permutations

import pytest

import holist
from holist.analysis.comparing.columns import win_rates
from holist.analysis.comparing.ranking import pareto_set
from holist.stats.intervals import wilson
from support.command import cli
from support.decisions import OUT, measure, register, right, store, written
from support.scripted import said


def standings(**options):
    return {each.model: each for each in holist.compare(**options).ranking.standings}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_tied_scores_share_their_win_rate_in_any_order(order):
    values, rates = [0.7, 0.7, 0.2], [0.75, 0.75, 0]
    assert win_rates([values[i] for i in order]) == [rates[i] for i in order]
    assert win_rates([-values[i] for i in order], False) == [rates[i] for i in order]


def test_helms_mean_win_rate_and_a_gap_that_is_not_filled(model, capsys):
    store(model, "first", x=right(9, 10), y=right(5, 10), z=right(5, 10))
    store(model, "second", x=right(2, 10), y=right(4, 10))
    found = standings()
    assert [found[name].mean_win_rate for name in "xyz"] == [0.5, 0.625, 0.25]
    assert [found[name].mean_score.value for name in "xy"] == pytest.approx([0.55, 0.45])
    assert (found["z"].mean_score, found["z"].rank, found["z"].cells) == (None, None, 1)
    assert "not ranked: lacks accuracy on second" in cli(capsys, "compare", OUT).out
    assert "z is excluded: it was not run on second." in cli(capsys, "show", OUT).out


def test_a_scenario_that_one_model_has_is_left_out_and_named(model):
    store(model, "first", x=right(9, 10), y=right(5, 10))
    store(model, "second", x=right(0, 10))
    ranking = holist.compare().ranking
    assert ranking.scenarios == ("first",)
    assert ranking.warnings == (
        "Not in the mean score, as some models lack it: accuracy on second.",
    )


def test_rank_intervals_and_tie_groups(model, capsys):
    for name in ("first", "second"):
        counts = {"a": 90, "b": 89, "c": 60, "d": 60, "e": 10}
        store(model, name, **{label: right(count, 100) for label, count in counts.items()})
    found = standings().values()
    assert [each.rank for each in found] == [1, 2, 3, 3, 5]
    assert [each.tie_group for each in found] == [1, 1, 2, 2, 3]
    assert [each.rank_interval for each in found] == [(1, 2), (1, 2), (3, 4), (3, 4), (5, 5)]
    last = cli(capsys, "compare", OUT).out.splitlines()[-1]
    assert "On first and second the accuracy of a is 0.900" in last
    assert "It is not shown to beat b:" in last


def test_small_leads_add_up_across_scenarios(model):
    for name in ("first", "second", "third"):
        store(model, name, a=right(23, 40), b=right(20, 40))
    found = holist.compare()
    assert not any(each.winner for each in found)
    assert found.ranking.leaders == ["a"]


def test_perfect_scores_are_not_certain(model):
    for name in ("first", "second"):
        store(model, name, a=[1] * 10, b=[1] * 10)
    low, high = standings()["a"].mean_score.ci
    assert (low, high) == pytest.approx((1 - (1 - wilson(1, 10)[0]) / 2**0.5, 1))


def test_bleu_joins_a_mean_as_a_share(model):
    store(model, a=right(5, 10), b=right(5, 10))
    register("translate", 10, ("corpus_bleu",), "one two three four")
    for label in "ab":
        measure(model, label, ["one two three four"] * 10, "translate")
    assert standings()["a"].mean_score.value == pytest.approx(0.75)


def test_the_pareto_set_follows_each_direction_and_skips_gaps():
    places = {
        "best": {"accuracy": 0.9, "cost": 5},
        "cheap": {"accuracy": 0.6, "cost": 1},
        "twin": {"accuracy": 0.6, "cost": 1},
        "neither": {"accuracy": 0.6, "cost": 2},
        "unpriced": {"accuracy": 1.0},
    }
    front = pareto_set(places, {"accuracy": True, "cost": False})
    assert front == {"best": True, "cheap": True, "twin": True, "neither": False}


def test_a_leaderboard_weighs_scenarios_and_categories(model):
    for name, counts in {"first": (8, 4), "second": (2, 4), "ignored": (0, 10)}.items():
        register(name, 10)
        for label, count in zip("ab", counts, strict=True):
            replies = [said("yes" if won else "no", 0.5) for won in right(count, 10)]
            measure(model, label, replies, name, metrics="accuracy,calibration")
    board = """
        name = "Ours"
        categories = { accuracy = 3, calibration = 1 }
        scenarios = { first = 2, "sec*" = 1 }
        pareto = ["accuracy", "calibration", "cost"]
    """
    ranking = holist.compare(leaderboard=written("board.toml", board)).ranking
    a, b = ranking.standings
    assert a.mean_score.value == pytest.approx(0.75 * 0.6 + 0.25 * (1 - 0.5**2))
    assert b.mean_score.value == pytest.approx(0.75 * 0.4 + 0.25 * (1 - 0.5**2))
    assert (a.pareto, b.pareto) == (True, False)
    assert ranking.warnings == ("Not in the Pareto set: cost.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scenario = ['quiz']", "Did you mean 'scenarios'"),
        ("scenarios = ['quz']", "Did you mean 'quiz'"),
        ("categories = ['acuracy']", "Did you mean 'accuracy'"),
        ("categories = {accuracy = -1}", "categories accuracy: Input should be greater than 0"),
        ("categories = {accuracy = nan}", "finite"),
        ("categories = []", "categories"),
        ("name = ", "is not TOML"),
    ],
)
def test_a_bad_leaderboard_is_refused(model, text, message):
    store(model, a=[1, 0], b=[1, 1])
    with pytest.raises(holist.HolistError, match=message):
        holist.compare(leaderboard=written("board.toml", text))

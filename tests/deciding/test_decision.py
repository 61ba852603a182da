"""The four answers, and what stands beside them."""

import pytest

import holist
from holist import HolistError
from support.command import cli
from support.decisions import BLOCKED, FAILED, OUT, measure, register, right, store
from support.scripted import run, said


def priced(model, **candidates):
    """Each has its replies, and its cost for 1,000 instances."""
    register("quiz", len(next(iter(candidates.values()))[0]))
    for label, (replies, cost) in candidates.items():
        spec = label if cost is None else f"{label},cost_per_1000={cost}"
        measure(model, spec, replies, metrics="accuracy,efficiency")


def decision(**criteria):
    return holist.show(**criteria).decision


def test_fifty_wins_of_fifty_are_best_however_much_else_is_measured(model, capsys):
    register("quiz", 50)
    for label, replies in (("good", [1] * 50), ("bad", [0] * 50)):
        measure(model, label, replies, metrics="accuracy,calibration,robustness,fairness,bias")
    found = cli(capsys, "show", OUT, "--json").json["decision"]
    assert found.items() >= {"status": "best", "pick": "good", "metric": "accuracy"}.items()
    assert (found["margin"], found["regret"], found["shortlist"]) == (0.02, 0, ["good"])
    assert found["summary"].startswith("Ship good. On quiz its accuracy is 1.000, 1.000 ahead of")


def test_one_candidate_has_no_decision_unless_it_has_a_limit(model, capsys):
    store(model, only=right(8, 10))
    assert "decision" not in cli(capsys, "show", OUT, "--json").json
    assert decision(require="accuracy>=70%").pick == "only"
    assert decision(require="accuracy>=0.9").status == "none_eligible"


def test_an_open_question_says_what_would_settle_it(model):
    store(model, a=[1] * 24 + [0] * 20 + right(116, 156), b=[0] * 24 + [1] * 20 + right(116, 156))
    found = decision()
    assert (found.status, found.pick, found.shortlist) == ("undecided", "a", ("a", "b"))
    assert found.regret == pytest.approx(-found.lead.ci[0])
    # 1.96² * (0.22 + 0.84 √(0.22 * 0.78 / 200)) / 0.02² is 2,350.
    assert (found.plan.instances, found.plan.available) == (2400, 200)
    assert found.plan.margin == pytest.approx(0.0685, abs=1e-3)
    assert "Ship" not in found.summary
    assert decision(margin=found.plan.margin).status == "good_enough"


def test_the_plan_knows_how_much_data_a_limit_left_out(model):
    register("quiz", 3000)
    for label in "ab":
        measure(model, label, [1, 0] * 1500, limit=20)
    plan = decision().plan
    assert (plan.available, plan.margin) == (3000, None)
    assert plan.instances >= 189  # The fewest that bound two who never disagree within 0.02.


def test_of_those_good_enough_the_cheapest_is_picked(model):
    dear, cheap = right(700, 1000), right(698, 1000)
    priced(model, dear=(dear, 10), cheap=(cheap, 1), useless=(right(100, 1000), 0))
    found = decision()
    assert (found.status, found.pick, found.runner_up) == ("good_enough", "cheap", "dear")
    assert found.lead.value == pytest.approx(-0.002)
    assert "0.002 behind dear" in found.summary
    assert "runs at $1.00 per 1,000 instances against $10.00" in found.summary


def test_an_unknown_price_is_not_taken_for_a_high_one_or_a_low_one(model):
    priced(model, first=(right(700, 1000), None), second=(right(699, 1000), 1))
    assert decision().pick == "first"
    found = decision(require="cost<=5")
    assert (found.pick, found.excluded[0].model) == ("second", "first")
    assert "cost is unknown" in found.excluded[0].reason


def test_the_best_is_named_beside_a_cheaper_one_that_would_do(model):
    priced(model, dear=(right(700, 1000), 10), cheap=(right(692, 1000), 1))
    assert decision().pick == "dear"
    assert "At $1.00, cheap is cheaper and good enough" in decision().summary


def test_among_equals_the_incumbent_stays_and_else_the_fastest_is_picked(model):
    register("quiz", 300)
    for label, seconds in (("a", 2.0), ("b", 0.5), ("c", 1.0)):
        measure(model, label, [said("yes", latency=seconds)] * 300, metrics="accuracy,efficiency")
    assert (decision().pick, decision(incumbent="c").answer) == ("b", "Keep c.")


def test_a_limit_excludes_and_may_leave_nobody(model, capsys):
    priced(model, big=(right(90, 100), 10), mid=(right(70, 100), 2), small=(right(40, 100), 1))
    found = decision(require=["cost <= $5"])
    assert (found.status, found.pick, found.runner_up) == ("best", "mid", "small")
    assert (
        "big scored 0.200 better, but is excluded: its cost per 1,000 instances is $10.00, above"
        in found.summary
    )
    assert decision(require="cost<=1.5x", incumbent="small").pick == "small"
    limits = ("--require", "cost<=5", "--require", "accuracy>=0.8")
    ended = cli(capsys, "compare", OUT, *limits, "--json")
    assert (ended.code, ended.json["decision"]["pick"]) == (0, None)
    assert len(ended.json["decision"]["excluded"]) == 3


def test_a_limit_that_holds_only_by_its_value_is_listed_and_proof_can_be_demanded(model):
    store(model, a=right(82, 100), b=right(50, 100))
    found = decision(require="accuracy>=0.8")
    assert found.pick == "a"
    assert "Not proved for a: its accuracy is 0.820, but could be below" in found.summary
    assert decision(require="accuracy>=0.8", prove=True).status == "none_eligible"
    assert decision(require="accuracy>=0.7", prove=True).pick == "a"


def test_a_limit_with_no_measurement_or_too_few_timings_is_not_met(model):
    priced(model, a=(right(9, 10), 1), b=(right(1, 10), 1))
    for limit, why in (("toxicity<=0.5", "not measured"), ("latency_p95<=9s", "too few timings")):
        found = decision(require=limit)
        assert found.status == "none_eligible"
        assert why in found.excluded[0].reason


def overconfident_and_better(model):
    register("quiz", 300)
    for label, score, when_wrong in (("old", 180, 0.1), ("new", 220, 0.99)):
        replies = [said("yes", 0.9) if r else said("no", when_wrong) for r in right(score, 300)]
        measure(model, label, replies, metrics="accuracy,calibration")


def test_an_alarm_excludes_only_against_an_incumbent(model):
    overconfident_and_better(model)
    assert decision().pick == "new"
    # (220 * 0.1² + 80 * 0.99²) / 300 - 0.1²
    assert "its calibration (brier) is 0.259 worse than that of old" in decision().summary
    found = decision(incumbent="old")
    assert (found.answer, found.excluded[0].model) == ("Keep old.", "new")


def test_another_metric_can_decide_and_lower_can_be_better(model):
    overconfident_and_better(model)
    found = decision(primary="calibration")
    assert (found.pick, found.metric, found.higher_is_better) == ("old", "calibration", False)
    assert found.lead.ci[0] > 0
    assert "its calibration (brier) is 0.010" in found.summary
    assert "Be aware that its accuracy is 0.133 worse" in found.summary


@pytest.mark.parametrize("lost", [FAILED, BLOCKED])
def test_unanswered_instances_are_neither_wrong_nor_ignored(model, lost):
    store(model, shy=[1] * 40 + [lost] * 60, plain=right(25, 40) + [1] * 60)
    found = decision()
    assert (found.status, found.pick, found.lead.value) == ("undecided", "shy", 0.375)
    assert "shy left instances unanswered" in found.summary
    assert ("run the same command again" in found.summary) == (lost is FAILED)


def test_one_failure_does_not_hide_a_clear_winner_and_a_dead_rival_makes_none(model):
    store(model, a=[*right(90, 99), FAILED], b=right(50, 100))
    assert decision().status == "best"
    store(model, a=right(90, 100), dead=[FAILED] * 100)
    assert decision().status == "undecided"


def test_a_candidate_that_nobody_else_was_measured_against_is_not_the_best(model):
    store(model, a=right(90, 100))
    measure(model, "b", right(95, 100), metrics="efficiency")
    found = decision()
    assert (found.status, found.excluded[0].model) == ("undecided", "b")


def test_candidates_with_no_instance_in_common_are_not_decided(model):
    for label, answer in (("a", "yes"), ("b", "no")):
        register("quiz", 300, answer=answer)
        measure(model, label, [1] * 300)
    found = decision()
    assert (found.status, found.regret) == ("undecided", None)
    assert "shares no instance with b" in found.summary


def test_scenarios_are_pooled_with_equal_weights(model):
    store(model, "large", a=right(500, 1000), b=right(520, 1000))
    store(model, "small", a=right(90, 100), b=right(60, 100))
    found = decision()
    assert (found.pick, found.lead.value, found.lead.n) == ("a", pytest.approx(0.14), 1100)


def test_a_rival_that_was_run_on_less_hides_no_scenario_and_no_breach(model):
    store(model, "first", a=right(95, 100), b=right(75, 100), c=right(30, 100), d=right(30, 100))
    store(model, "second", a=right(10, 100), b=right(90, 100))
    assert (decision().answer, decision().scenarios) == ("Ship b.", ("first", "second"))
    assert "a" in [each.model for each in decision(require="accuracy>=0.2").excluded]
    store(model, "first", late=right(99, 100))
    assert decision().status == "undecided"
    assert "Measure late on the same work" in decision().summary


def test_a_scenario_that_one_candidate_cannot_be_measured_on_is_left_out_and_named(model):
    store(model, "first", a=right(50, 100), b=right(50, 100), c=right(90, 100))
    store(model, "second", a=right(50, 100), b=right(50, 100))
    measure(model, "c", right(50, 100), "second", metrics="efficiency")
    assert decision().answer == "Ship c."
    assert "only some candidates were measured there: second." in decision().summary


@pytest.mark.parametrize("primary", ["cost", "toxicity", "macro_f1"])
def test_a_primary_that_nobody_has_is_said_to_be_missing(model, primary):
    store(model, a=[1, 0], b=[1, 1])
    assert decision(primary=primary).answer.endswith("change --primary.")


def test_a_price_counts_even_where_only_accuracy_was_asked_for(model):
    register("quiz", 300)
    for spec in ("a,cost_per_1000=9", "b,cost_per_1000=0.1"):
        measure(model, spec, right(200, 300))
    assert decision().pick == "b"
    assert "$8.90 cheaper than a." in decision(primary="cost").summary


def test_a_run_says_which_remembered_limits_it_lifts(model, capsys):
    register("quiz", 5)
    run(require="accuracy>=0.5")
    ended = cli(capsys, "run", "quiz", "-m", "scripted/m", "--metrics=accuracy", "--margin=0.05")
    assert "replace the store's, which had --require 'accuracy>=0.5'." in ended.err


def test_the_store_remembers_the_newest_run_that_gave_criteria(model):
    store(model, a=right(90, 100), b=right(50, 100))
    measure(model, "b", right(50, 100), require="accuracy<=0.6", margin=0.05)
    measure(model, "a", right(90, 100))
    assert (decision().pick, decision().margin) == ("b", 0.05)
    assert (decision(margin=0.1).pick, decision(require="none").pick) == ("b", "a")
    assert decision().margin == 0.05
    measure(model, "a", right(90, 100), margin=0.03)
    assert decision().pick == "a"


def test_a_run_need_not_name_a_stored_incumbent_again(model, capsys):
    store(model, old=right(50, 100))
    found = measure(model, "new", right(90, 100), incumbent="old")
    assert (len(found), found.decision.pick, found.decision.runner_up) == (1, "new", "old")
    ended = cli(capsys, "run", "quiz", "-m", "scripted/third", "--metrics", "accuracy")
    assert "The store has other results too" in ended.err


def test_an_evaluation_file_has_the_criteria_under_decision(model, tmp_path):
    register("quiz", 20)
    head = 'targets = ["quiz"]\nmodels = ["scripted/a,cost_per_1000=3", "scripted/b"]\n'
    (tmp_path / "e.toml").write_text(f'{head}[decision]\nrequire = ["cost<=4"]\nmargin = 0')
    found = run("e.toml", ()).decision
    assert (found.pick, found.require, found.margin) == ("scripted/a", ("cost_per_1000<=4",), 0)
    (tmp_path / "e.toml").write_text(f"{head}[decision]\nmargn = 0")
    with pytest.raises(HolistError, match="Did you mean 'margin'"):
        run("e.toml", ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "cost"}, "In a shell, quote it"),
        ({"require": "cost<1"}, "takes METRIC<=X"),
        ({"require": "cost<=0,5"}, "takes METRIC<=X"),
        ({"require": "cots<=1"}, "Unknown metric 'cots'"),
        ({"require": "cost<=2s"}, "written in seconds, but cost_per_1000 is in USD"),
        ({"require": "answer_match>=80"}, "Write 5% or 0.05"),
        ({"require": "toxicity<=5"}, "Write 5% or 0.05"),
        ({"require": "cost<=2x"}, "Name an --incumbent"),
        ({"require": "toxicity<=0.1"}, "Add toxicity to --metrics"),
        ({"incumbent": "scripted/n"}, "Did you mean 'scripted/m'"),
        ({"primary": "confidence"}, "neither better nor worse"),
        ({"margin": 2}, "is a share"),
    ],
)
def test_bad_criteria_are_refused_before_any_request(model, options, message):
    register("quiz", 5)
    with pytest.raises(HolistError, match=message):
        run(**options)
    assert not model.asked

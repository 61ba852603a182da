import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import holist
from holist.analysis.cells import scores
from holist.analysis.gating.policy import read_policy
from holist.core.models.prices import Price
from holist.metrics.base import REGISTER as METRICS
from support import scripted
from support.command import cli, strict_json
from support.decisions import BLOCKED, FAILED, OUT, measure, register, right, store, written
from support.scripted import ScriptedBackend, said

REGRESSION = "metric = 'accuracy'; model = 'new'; baseline = 'old'; max_drop = 0.02"


def policy(*rules):
    return written("policy.toml", "".join(f"[[rule]]\n{r.replace('; ', chr(10))}\n" for r in rules))


def check(rule):
    result = holist.gate(OUT, policy(rule))
    (only,) = result.checks
    assert bool(result) == result.passed == only.passed
    return only


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        ("min = 0.8", "pass"),
        ("min = 0.81", "fail"),
        ("max = 0.8", "pass"),
        ("min = 0; max = 0.79", "fail"),
        ("min = 0.7; interval = true", "pass"),
        ("min = 0.8; interval = true", "inconclusive"),
        ("min = 0.9; interval = true", "fail"),
        ("max = 0.85; interval = true", "inconclusive"),
    ],
)
def test_floors_and_ceilings(model, capsys, limits, status):
    store(model, new=right(80, 100))
    assert check(f"metric = 'accuracy'; {limits}").status == status
    assert cli(capsys, "gate", OUT, "policy.toml").code == (status != "pass")
    allowed = check(f"metric = 'answer_match'; {limits}; allow_inconclusive = true")
    assert allowed.passed == (status != "fail")


def test_a_ceiling_on_latency(model):
    register("quiz", 10)
    measure(model, "new", [1] * 10, metrics="efficiency")
    assert check("metric = 'latency_p50'; max = 0.3").status == "pass"
    assert check("metric = 'latency_p50'; max = 0.2").status == "fail"
    assert check("metric = 'latency_p95'; max = 0.3").status == "inconclusive"


@pytest.mark.parametrize(
    ("new", "old", "count", "status"),
    [
        (150, 150, 200, "pass"),
        (170, 150, 200, "pass"),
        (15, 15, 20, "inconclusive"),
        (146, 150, 200, "inconclusive"),
        (130, 150, 200, "fail"),
    ],
)
def test_a_regression_must_be_ruled_out(model, new, old, count, status):
    store(model, new=right(new, count), old=right(old, count))
    found = check(REGRESSION)
    assert (found.status, found.estimate.value) == (status, (old - new) / count)


def test_a_rise_is_the_regression_where_lower_is_better(model):
    register("quiz", 200)
    for label, confidence in (("new", 0.99), ("old", 0.5)):
        replies = [said("yes" if i % 2 else "no", confidence) for i in range(200)]
        measure(model, label, replies, metrics="calibration")
    assert check(REGRESSION.replace("accuracy", "calibration")).status == "fail"
    assert check("metric = 'ece'; baseline = 'new'; max_drop = 0.02").status == "pass"


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("metric = 'accuracy'; min = 0; model = 'nwe'", "no model matches 'nwe'"),
        ("metric = 'accuracy'; min = 0; scenario = 'gsm'", "no scenario matches"),
        ("metric = 'toxicity'; max = 1", "not measured: left out"),
        ("metric = 'cost_usd'; max = 1", "not measured: left out"),
        ("metric = 'accuracy'; baseline = 'old'; max_drop = 1", "no model or release is named"),
        ("metric = 'accuracy'; baseline = 'new'; max_drop = 1", "no model to compare"),
        ("metric = 'accuracy'; release = 'v1'; max_drop = 1", "no release matches"),
    ],
)
def test_what_cannot_be_checked_fails(model, rule, reason):
    store(model, new=[1] * 10)
    found = check(f"{rule}; allow_inconclusive = true")
    assert (found.passed, found.estimate) == (False, None)
    assert reason in found.reason


def test_failed_requests_fail_either_side(model):
    store(model, new=[1] * 300, old=[1] * 299 + [FAILED])
    for rule in (REGRESSION, "metric = 'accuracy'; model = 'old'; min = 0"):
        assert "old is incomplete" in check(f"{rule}; allow_inconclusive = true").reason


def test_blocked_instances_cannot_carry_a_model_through(model):
    store(model, new=[1] * 250 + [BLOCKED] * 50, old=[1] * 300)
    assert check(REGRESSION).status == "inconclusive"
    assert check("metric = 'accuracy'; model = 'new'; min = 0.9").status == "inconclusive"
    assert check("metric = 'accuracy'; model = 'new'; min = 0.8").status == "pass"


def test_a_scenario_that_the_candidate_skipped_fails(model):
    store(model, new=[1] * 200, old=[1] * 200)
    store(model, "other", old=[1] * 5)
    checks = holist.gate(OUT, policy(REGRESSION)).checks
    assert [each.status for each in checks] == ["pass", "fail"]
    assert checks[1].reason == "new was not measured on other"


def test_a_percentage_is_warned_of(model):
    store(model, new=[1] * 5)
    assert "0.05" in holist.gate(OUT, policy("metric = 'accuracy'; max = 5")).warnings[0]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("metric = 'accuracy'", "rule 1: A rule needs min or max"),
        ("min = 1", "rule 1 metric: Field required"),
        ("metric = 'accuracy'; mini = 1", "Did you mean 'min'"),
        ("metric = 'acuracy'; min = 1", "Did you mean 'accuracy'"),
        ("metric = 'accuracy'; min = '0.8'", "rule 1 min: Input should be a valid number"),
        ("metric = 'accuracy'; min = nan", "finite"),
        ("metric = 'accuracy'; min = true", "valid number"),
        ("metric = 'accuracy'; min = 0.9; max = 0.1", "nothing could pass"),
        ("metric = 'accuracy'; max_drop = 0.1", "baseline or release"),
        ("metric = 'accuracy'; baseline = 'new'; max_drop = -1", "greater than or equal to 0"),
        ("metric = 'accuracy'; model = 'a'; baseline = 'a'; max_drop = 0", "its own baseline"),
        ("metric = 'confidence'; baseline = 'new'; max_drop = 0", "neither better nor worse"),
    ],
)
def test_a_bad_policy_is_bad_usage(model, capsys, rule, message):
    store(model, new=[1])
    ended = cli(capsys, "gate", OUT, policy(rule))
    assert ended.code == 2
    assert message in ended.err


@pytest.mark.parametrize("text", ["", "rule = []", "[rule]\nmetric = 'accuracy'\nmin = 0", "[["])
def test_a_policy_without_rules_never_passes(model, capsys, text):
    store(model, new=[1])
    assert cli(capsys, "gate", OUT, written("policy.toml", text)).code == 2


def test_every_format_agrees(model, capsys):
    store(model, new=right(8, 10))
    rules = ["min = 0.5", "min = 0.9", "min = 0.7; interval = true; allow_inconclusive = true"]
    policy(*(f"metric = 'accuracy'; {rule}" for rule in rules), "metric = 'toxicity'; max = 0")
    files = [part for name in ("json", "md", "xml", "prom") for part in ("--to", f"ci/gate.{name}")]
    ended = cli(capsys, "gate", OUT, "policy.toml", *files)
    summary = "The gate failed: 1 pass, 2 fail, 1 inconclusive (allowed)."
    assert (ended.code, ended.out.splitlines()[-1]) == (1, summary)

    text = {path.suffix: path.read_text("utf-8") for path in Path("ci").iterdir()}
    assert summary in text[".md"]
    document = strict_json(text[".json"])
    assert document == cli(capsys, "gate", OUT, "policy.toml", "--json").json
    assert [each["value"] for each in document["checks"]] == [0.8, 0.8, 0.8, None]
    suite = ElementTree.fromstring(text[".xml"])[0]
    assert [case[0].tag for case in suite] == ["system-out", "failure", "skipped", "failure"]
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    assert text[".prom"] == cli(capsys, "gate", OUT, "policy.toml", "--format", "prometheus").out
    gauges = re.findall(r"^holist_gate_(\w+)(?:\{.*\})? (\S+)$", text[".prom"], re.MULTILINE)
    assert [value for name, value in gauges if name.endswith("passed")] == list("01010")
    assert [value for name, value in gauges if name == "check_value"] == ["0.8"] * 3


@pytest.mark.parametrize("target", ["policy.toml", f"{OUT}/holist.db"])
def test_output_never_replaces_an_input(model, capsys, target):
    store(model, new=[1])
    policy("metric = 'accuracy'; min = 0")
    assert cli(capsys, "gate", OUT, "policy.toml", "--format", "json", "--to", target).code == 2
    assert holist.gate(OUT, "policy.toml")


def test_the_example_policy_is_valid():
    rules = read_policy(Path(__file__).parents[2] / "examples/gate/policy.toml")
    assert [rule.metric for rule in rules] == ["accuracy", "accuracy", "robustness", "latency_p95"]


def test_cost_in_a_gate_and_in_the_pareto_set(model, monkeypatch):
    def connect(spec, concurrency):
        backend = ScriptedBackend(spec, model)
        rate = {"new": 3000, "old": 1000}[spec.label]
        price = Price(above=0, input=rate, output=rate, cache_read=0, cache_write=0)
        backend.info = replace(backend.info, prices=[price])
        return backend

    monkeypatch.setattr(scripted, "connect", connect)
    store(model, new=[1] * 10, old=[1] * 10)
    for label in ("new", "old"):
        measure(model, label, [1] * 10, metrics="accuracy,efficiency")
    # Ten replies of eight tokens each.
    assert check("metric = 'cost_usd'; model = 'new'; max = 0.24; interval = true").passed
    assert not check("metric = 'cost_usd'; model = 'new'; max = 0.23").passed
    dearer = check("metric = 'cost_per_1000'; baseline = 'old'; max_drop = 15")
    assert (dearer.status, dearer.estimate.value) == ("fail", 16)
    assert "unpaired" not in dearer.reason
    standings = holist.compare().ranking.standings
    assert {each.model: each.pareto for each in standings} == {"new": False, "old": True}


def test_a_users_metric_is_known_without_its_code(model):
    written("rows.csv", "question,answer\n" + "".join(f"Say {i},yes\n" for i in range(10)))
    code = "import holist\n@holist.metric\ndef short(reply, example): return float(len(reply) < 3)"
    targets = ["rows.csv", written("own.py", code)]
    for label, count in (("new", 9), ("old", 1)):
        measure(model, label, right(count, 10), targets, task="qa", metrics="short")
    METRICS.pop("short", None)
    assert check("metric = 'short'; model = 'old'; min = 0.9").status == "pass"
    METRICS.pop("short")
    (found,) = holist.compare(metrics="short")
    assert (found.difference, found.method) == (-0.8, "mcnemar")
    METRICS.pop("short")


@pytest.mark.parametrize(
    ("lost", "won", "by_proof", "by_alarm"),
    [
        (22, 20, "inconclusive", "pass"),
        (26, 14, "inconclusive", "fail"),
        (3, 0, "inconclusive", "pass"),
    ],
)
def test_by_alarm_only_a_worsening_beyond_chance_and_the_limit_fails(
    model, lost, won, by_proof, by_alarm
):
    rest = right(100, 200 - lost - won)
    store(model, old=[1] * lost + [0] * won + rest, new=[0] * lost + [1] * won + rest)
    assert check(REGRESSION).status == by_proof
    assert check(f"{REGRESSION}; prove = false").status == by_alarm


def test_alarms_share_one_chance_of_ringing_falsely(model):
    # One-sided, 26 against 14 has a p of 0.029: under 0.05, but not under half of it.
    store(model, old=[1] * 26 + [0] * 14 + [1] * 160, new=[0] * 26 + [1] * 174)
    alarm = f"{REGRESSION}; prove = false"
    assert not holist.gate(OUT, policy(alarm))
    result = holist.gate(OUT, policy(alarm, alarm.replace("accuracy", "answer_match")))
    assert result
    assert "could be worse by 0.12" in result.checks[0].reason


def test_an_improvement_is_called_one(model, capsys):
    store(model, old=right(20, 100), new=right(80, 100))
    shown = cli(capsys, "gate", OUT, policy(REGRESSION)).out
    assert re.search(r"better by 0\.600 \[0\.\d+, 0\.\d+\]", shown)


def test_the_rules_and_the_decision_share_one_reading(model, monkeypatch):
    store(model, old=right(60, 100), new=right(80, 100))
    decision, read, replay = holist.show(OUT).decision, [], scores.read_outcomes
    monkeypatch.setattr(scores, "read_outcomes", lambda *given: read.append(1) or replay(*given))
    assert holist.gate(OUT, policy(REGRESSION)).decision == decision
    assert len(read) == 2

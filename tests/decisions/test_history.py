from dataclasses import replace
from pathlib import Path

import pytest

import holist
from holist.api.decisions import releases
from holist.metrics.base import REGISTER
from holist.store.store import open_store
from support.command import cli
from support.decisions import FAILED, OUT, measure, right, store, written

AGAINST = "[[rule]]\nmetric = 'accuracy'\nmax_drop = 0.02\n"


def test_a_release_keeps_its_results_and_its_name(model, capsys):
    store(model, a=right(8, 10))
    before = holist.show().results
    assert cli(capsys, "release", OUT, "v1").code == 0
    measure(model, "a", right(2, 10), fresh=True)
    again = cli(capsys, "release", OUT, "v1")
    assert (again.code, "never replaced" in again.err) == (2, True)
    assert releases(OUT)[0].results == before
    assert [r["name"] for r in cli(capsys, "release", OUT, "--json").json["releases"]] == ["v1"]


@pytest.mark.parametrize("name", ["", "../x", "a b", "x" * 65, "v*"])
def test_a_release_needs_a_plain_name(model, name):
    store(model, a=[1])
    with pytest.raises(holist.HolistError, match="cannot name a release"):
        holist.release(OUT, name)


def test_finishing_a_run_does_not_change_its_release(model):
    store(model, a=[1, 1, FAILED])
    with pytest.raises(holist.HolistError, match="--allow-incomplete"):
        holist.release(OUT, "v1")
    holist.release(OUT, "v1", allow_incomplete=True)
    assert measure(model, "a", [1, 1, 0])[0].profile["accuracy"].n == 3
    assert releases(OUT)[0].results[0].profile["accuracy"].n == 2
    (check,) = holist.gate(OUT, written("p.toml", AGAINST + "release = 'v1'")).checks
    assert "incomplete in release v1" in check.reason


def test_a_fresh_measurement_shows_its_drift(model, capsys):
    store(model, a=right(80, 100))
    holist.release(OUT, "v1")
    assert "Drift" not in cli(capsys, "show", OUT).out
    measure(model, "a", right(60, 100), fresh=True)
    assert "accuracy is worse, from 0.800 to 0.600" in cli(capsys, "show", OUT).out
    measure(model, "a", right(61, 100), fresh=True)
    assert "no change that is separable" in cli(capsys, "compare", OUT, "--drift").out
    (line,) = cli(capsys, "compare", OUT, "--drift", "--json").json["history"]
    assert [each["releases"] for each in line["measurements"]] == [["v1"], [], []]
    drifts = [[d["difference"] for d in each["drift"]] for each in line["measurements"]]
    assert drifts == [[], [-0.2], [0.01]]


@pytest.mark.parametrize("released", [True, False])
def test_many_small_falls_are_flagged_as_the_gate_would(model, capsys, released):
    store(model, a=right(85, 100))
    if released:
        holist.release(OUT, "v1")
    for count in (82, 79, 76):
        measure(model, "a", right(count, 100), fresh=True)
    for command in (["show", OUT], ["compare", OUT, "--drift"]):
        total, step = cli(capsys, *command).out.splitlines()[-2:]
        assert total.endswith("accuracy is worse, from 0.850 to 0.760.")
        assert ("since release v1:" in total) == released
        assert step.endswith("no change that is separable from chance.")
    (line,) = cli(capsys, "compare", OUT, "--drift", "--json").json["history"]
    assert line["baseline"]["worse"]
    if released:
        (check,) = holist.gate(OUT, written("p.toml", AGAINST + "release = 'v1'")).checks
        low, high = line["baseline"]["drift"][0]["ci"]
        assert (check.status, check.estimate.ci) == ("fail", pytest.approx((-high, -low)))


def test_a_fall_too_small_for_the_exact_test_is_flagged_if_it_fails_the_gate(model, capsys):
    store(model, a=right(10, 10))
    holist.release(OUT, "v1")
    measure(model, "a", right(5, 10), fresh=True)
    (check,) = holist.gate(OUT, written("p.toml", AGAINST + "release = 'v1'")).checks
    assert check.status == "fail"
    assert cli(capsys, "show", OUT).out.count("accuracy is worse, from 1.000 to 0.500") == 1
    assert "just fails" not in cli(capsys, "compare", OUT, "--drift").out


def test_drift_says_how_few_instances_it_rests_on(model, capsys):
    store(model, a=right(30, 30))
    holist.release(OUT, "v1")
    measure(model, "a", [1] * 16 + [FAILED] * 14, fresh=True)
    assert "separable from chance; 14 of 30 failed." in cli(capsys, "show", OUT).out
    measure(model, "a", right(30, 30), fresh=True, limit=10)
    assert "separable from chance; n went from 30 to 10." in cli(capsys, "show", OUT).out


def test_a_gate_compares_with_a_release_instance_by_instance(model):
    store(model, a=right(160, 200))
    holist.release(OUT, "night-1")
    measure(model, "a", right(140, 200), fresh=True)
    holist.release(OUT, "night-2")
    measure(model, "a", right(140, 200), fresh=True)
    measure(model, "b", right(180, 200))
    for rule, status, worsening in (
        ("model = 'a'\nrelease = 'night-1'", "fail", 0.1),
        ("model = 'a'\nbaseline = 'night-1'", "fail", 0.1),
        ("model = 'a'\nrelease = 'night-*'", "pass", 0),
        ("model = 'b'\nbaseline = 'a'\nrelease = 'night-1'", "pass", -0.1),
    ):
        (check,) = holist.gate(OUT, written("p.toml", AGAINST + rule)).checks
        assert (check.status, check.estimate.value) == (status, worsening)


def test_a_corrected_metric_is_no_change_in_the_model(model, monkeypatch):
    store(model, a=right(160, 200))
    holist.release(OUT, "v1")
    policy = written("p.toml", AGAINST + "release = 'v1'")
    assert holist.gate(OUT, policy).warnings == ()
    monkeypatch.setitem(
        REGISTER, "answer_match", replace(REGISTER["answer_match"], compare=lambda gold, said: 1.0)
    )
    found = holist.gate(OUT, policy)
    assert (found.passed, found.checks[0].estimate.value) == (True, 0)
    assert "answer_match for a was scored again" in found.warnings[0]


def test_a_release_whose_run_has_other_instances_now_is_compared_unpaired_and_says_so(model):
    store(model, a=right(15, 20))
    holist.release(OUT, "v1")
    with open_store(Path(OUT), create=True) as opened:
        (stored,) = opened.evaluations()
        items = list(opened.planned(stored.run_id))[:7]
        opened.save_plan(replace(stored.evaluation, instances=7), *zip(*items, strict=True))
    found = holist.gate(OUT, written("p.toml", AGAINST + "release = 'v1'"))
    assert found.checks[0].reason.endswith("(unpaired)")
    assert "no longer gives the released answer_match of a" in found.warnings[0]

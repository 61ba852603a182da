"""A run that release 0.1.0 began is planned as that release planned it."""

import shutil
from pathlib import Path

import pytest

import holist
from support import kept_repeats
from support.kept_repeats import run

KEPT = "--fresh"


@pytest.fixture(autouse=True)
def _released(model):
    model.answer = kept_repeats.answer
    kept_repeats.write_files()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_repeats.STORE, "holist-results/holist.db")


def unlike(name):
    warnings = holist.compare(scenarios=f"{name}*").warnings
    return [each for each in warnings if "not measured alike" in each]


@pytest.mark.parametrize("name", kept_repeats.DRAWS)
def test_it_needs_no_request_and_keeps_its_results(name, model):
    (before,) = (each for each in holist.show() if each.scenario.startswith(name))
    for _ in range(2):
        (after,) = run(name)
        assert (after.run_id, after.metrics) == (before.run_id, before.metrics)
    assert sum(KEPT in note for note in after.notes) == 2
    assert sum("Merged" in note for note in after.notes) <= 1
    run(name, cluster="customer")
    assert model.asked == []


def test_a_gate_pairs_with_the_merged_rows_of_its_release():
    rule = '[[rule]]\nmetric = "accuracy"\nscenario = "whole*"\nrelease = "v1"\nmax_drop = 0.3'
    Path("gate.toml").write_text(rule)
    result = holist.gate("holist-results", "gate.toml")
    (check,) = result.checks
    assert (check.status, check.estimate.value, check.estimate.n) == ("pass", 0, 12)
    # The released figure counted the repeats.
    (warning,) = result.warnings
    assert "differs from the released figure" in warning


def test_a_new_model_is_measured_as_the_stored_one_was():
    run("some", "scripted/n")
    assert {each.difference for each in holist.compare(scenarios="some*")} == {0}
    assert not unlike("some")
    again = {row["model"] for row in holist.export() if row["perturbation"] == "asked again"}
    assert again == {"scripted/n"}


def test_a_fresh_run_is_corrected_and_does_not_pass_as_measured_alike():
    (fresh,) = run("whole", "scripted/n", fresh=True)
    assert not any(KEPT in note for note in fresh.notes)
    renamed = {row["model"] for row in holist.export() if row["perturbation"] == "person_name"}
    assert renamed == {"scripted/m"}
    assert "perturbations" in unlike("whole")[0]
    resumed = run("whole", ["scripted/m", "scripted/n"])
    assert (resumed.usage.requests, resumed[1].run_id) == (0, fresh.run_id)


def test_other_data_is_planned_as_it_is_today():
    with Path("whole.csv").open("a") as file:
        file.write("\nq12,How old was Emily in year 12?,12,c6")
    (result,) = run("whole")
    assert result.run_id == run("whole", out="empty")[0].run_id

"""A file that release 0.1.0 read otherwise is read that way for the runs that it began."""

import shutil
from pathlib import Path

import pytest

import holist
from support import kept_readings
from support.kept_readings import run


@pytest.fixture(autouse=True)
def _released(model):
    model.answer = lambda request: "Person 1"
    kept_readings.write_files()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_readings.STORE, "holist-results/holist.db")


def says_so(result):
    return any("is read as for the stored run" in note for note in result.notes)


@pytest.mark.parametrize("name", kept_readings.FILES)
def test_it_needs_no_request_and_a_new_model_is_measured_alike(name, model):
    (before,) = (each for each in holist.show() if each.scenario == name)
    for _ in range(2):
        (after,) = run(name)
        assert (after.run_id, after.metrics) == (before.run_id, before.metrics)
    assert model.asked == []
    (added,) = run(name, "scripted/n")
    assert added.signature == before.signature
    assert says_so(added)


def test_a_fresh_run_reads_it_by_today_s_rules():
    (chinese,), (rates,) = run("chinese.csv", fresh=True), run("rates.xlsx", fresh=True)
    assert chinese.profile["accuracy"].metric == "token_f1"
    assert any("12.5%" in row["input"] for row in holist.export())
    assert not says_so(rates)
    assert run("rates.xlsx")[0].run_id == rates.run_id

import json
import shutil
from pathlib import Path

import pytest

import holist
from holist.annotators.base import annotator_makers
from holist.api.merge import merge
from holist.store.schema import MIGRATIONS
from holist.store.store import FILE_NAME, open_store
from support import kept_features, kept_store


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_store_of_each_version_gives_its_results_and_needs_no_request(version, model):
    fixture = kept_store.FOLDER / f"version{version}.db"
    assert fixture.exists(), kept_store.__doc__
    expected = json.loads(fixture.with_suffix(".json").read_text())
    server_model = expected.pop("server_model")
    # Its n counted each option's request, where the three instances are the units.
    expected["cells"]["colours scripted/m efficiency"][1] = 3
    Path("old").mkdir()
    shutil.copyfile(fixture, Path("old", FILE_NAME))
    merge(["old"], "merged")
    assert kept_store.contents("old") == kept_store.contents("merged") == expected
    with open_store(Path("old")) as store:
        assert store.annotations(["text"]) == {"text": 0.25}

    kept_store.define_scenarios()
    # The server is long gone, so a dry run goes first: the real one must have nothing to send.
    dry_runs = kept_store.run("old", server_model, dry_run=True)
    assert [each.forecasts[0].requests for each in dry_runs] == [0, 0]
    assert [each.usage.requests for each in kept_store.run("old", server_model)] == [0, 0]
    assert kept_store.contents("old") == expected


def test_a_store_with_turns_judges_and_annotations_gives_its_results_and_needs_nothing(
    model, monkeypatch
):
    expected = json.loads(kept_features.EXPECTED.read_text())
    kept_rows, kept_results = expected.pop("rows"), expected.pop("results")
    # Robustness is now compared by its net drop. The worst case is there for the asking.
    worst_case = expected["comparisons"].pop()
    for comparison in expected["comparisons"]:
        if comparison[1] == "latency_p50":
            comparison[-1] = "log_ratio"

    def check(folder):
        found = kept_features.contents(folder)
        # A row may gain keys.
        rows = zip(found.pop("rows"), kept_rows, strict=True)
        assert [{key: row[key] for key in kept} for row, kept in rows] == kept_rows
        # A result may gain metrics.
        for result, kept in zip(found.pop("results"), kept_results, strict=True):
            assert [each for each in result if each in kept] == kept
        assert found["comparisons"].pop()[:2] == ["reviews", "robustness_net_drop"]
        (c,) = holist.compare(folder, scenarios="reviews", metrics=worst_case[1])
        assert [c.scenario, c.metric, c.difference, c.n, c.method] == worst_case
        assert found == expected

    def annotations():
        with open_store(Path("old")) as store:
            return store.connection.execute("SELECT rowid, * FROM annotations").fetchall()

    monkeypatch.setattr("holist.annotators.base._MAKERS", dict(annotator_makers()))
    Path("old").mkdir()
    shutil.copyfile(kept_features.STORE, Path("old", FILE_NAME))
    kept_features.define_reviews()
    merge(["old"], "merged")
    check("old")
    check("merged")

    before = annotations()
    forecasts = [f for each in kept_features.run("old", dry_run=True) for f in each.forecasts]
    assert {each.requests for each in forecasts} == {0}
    assert all(each.complete for each in kept_features.run("old"))
    *scores, (_, _, versions) = annotations()
    assert (model.asked, scores, len(json.loads(versions))) == ([], before, 1)
    check("old")

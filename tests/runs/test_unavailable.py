"""Runs whose data cannot be had."""

import pytest

import holist
from holist import HolistError
from holist.adapters.presets import generation
from holist.api.mirrors import fetch_data
from holist.core.instances import Instance
from holist.data import download
from holist.data.sources import Source
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import accepting
from support.file_server import serving
from support.scripted import define, run


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("HOLIST_OFFLINE")
    monkeypatch.setattr(download, "_PAUSES", (0, 0))
    with serving() as running:
        yield running


def test_entries_that_share_a_failing_file_ask_for_it_as_one(server, model, tmp_path):
    @scenario(task="test", domain="test", licence="", citation="", verified="full")
    def quiz(part: int) -> Benchmark:
        def load(fetcher):
            fetcher.fetch("Quiz", Source(f"{server.url}/quiz"))
            return [Instance("1 + 1", accepting("2"))]

        return Benchmark([Part(load)], generation(), ("exact_match",))

    server.always, entries = {"status": 500}, ["quiz:part=1", "quiz:part=2"]
    with pytest.raises(HolistError, match=r"quiz \(2 entries\)") as raised:
        run(entries, skip_unavailable=True)
    assert "--skip-unavailable" not in str(raised.value)
    assert len(server.asked) == 3
    assert all("HTTP 500" in each.problem for each in fetch_data(entries, tmp_path))
    assert len(server.asked) == 6


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_run_tells_of_all_that_cannot_be_had_before_any_request(model, dry_run):
    define([("1 + 1", "2")])
    entries = ["wikifact:subject=author", "quiz", "wikifact:subject=currency", "twitter_aae", "ice"]
    with pytest.raises(HolistError) as raised:
        run(entries, dry_run=dry_run)
    message = str(raised.value)
    assert [line for line in message.splitlines() if not line.startswith(" ")] == [
        "The data of 4 of the 5 targets cannot be had. Nothing was sent to a model.",
        "wikifact (2 entries)",
        "twitter_aae",
        "ice",
        "To run the other targets, add --skip-unavailable.",
    ]
    assert message.count("There is no other pinned source. CodaLab was reported down") == 2
    assert not model.asked


def test_what_is_skipped_is_named_before_any_request(model, capsys):
    define([("1 + 1", "2")])
    before = []
    model.answer = lambda request: before.append(capsys.readouterr().err) or "2"
    results = holist.run(["ice", "quiz"], "scripted/a", metrics="accuracy", skip_unavailable=True)
    assert "without 1 of the 2 targets, whose data cannot be had: ice." in before[0]
    assert [each.partition(".")[0] for each in results.skipped] == ["ice was skipped"]

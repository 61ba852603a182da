import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import holist
from holist.api.merge import merge
from holist.core.models.requests import failure
from holist.store.store import FILE_NAME, open_store
from support.command import cli
from support.scripted import define, run

ROWS = [(str(number), str(number)) for number in range(10)]


def echo(request):
    return request.prompt.input


@pytest.fixture(autouse=True)
def quiz(model):
    define(ROWS)
    model.answer = echo


def execute(folder, statement, *values):
    with closing(sqlite3.connect(Path(folder, FILE_NAME))) as connection, connection:
        return connection.execute(statement, values).fetchall()


def test_data_that_one_store_holds_private_is_private_in_the_merged_one():
    run(model="scripted/a", out="a")
    run(model="scripted/b", out="b", private=True)
    merge(["a", "b"], "both")
    assert [row["prompt"] for row in holist.export("both")] == [None] * 2 * len(ROWS)


def test_a_merged_store_gives_each_stores_results_and_resumes_with_no_request(capsys):
    apart = [*run(model="scripted/a", out="a"), *run(model="scripted/b", out="b")]
    with open_store(Path("b"), create=True) as store:
        store.save_annotation("text", 0.25)
    execute("b", "INSERT INTO releases VALUES ('v1', 'today', '{}')")
    before = Path("b", FILE_NAME).read_bytes()
    ended = cli(capsys, "merge", "a", "b", "--out", "both")
    assert "evaluations 2, replies 20, annotations 1, releases 1" in ended.out
    assert list(holist.show("both")) == apart
    assert execute("both", "SELECT * FROM releases") == [("v1", "today", "{}")]
    assert execute("both", "SELECT * FROM annotations") == [("text", "0.25")]
    assert not any(cli(capsys, "merge", "a", "b", "both", "--out", "both", "--json").json.values())
    assert run(model=["scripted/a", "scripted/b"], out="both").usage.requests == 0
    assert Path("b", FILE_NAME).read_bytes() == before


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_answers_fill_each_others_failures(model, order):
    for out, failing in (("a", "0123"), ("b", "3456")):
        model.answer = lambda r: failure("HTTP 500") if echo(r) in failing else echo(r)  # noqa: B023
        run(out=out)
    assert merge(list(order), "both").replies == 9
    assert [row["instance_id"] for row in holist.export("both") if row["error"]] == ["id3"]


def test_of_two_answers_the_first_is_kept_and_the_user_is_told(model, capsys):
    run(out="a")
    model.answer = lambda request: "other" if echo(request) in "12" else echo(request)
    run(out="b")
    assert "different answers to 2 of" in cli(capsys, "merge", "b", "--out", "a").out
    assert holist.show("a")[0].profile["accuracy"].value == 1


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_the_fuller_plan_and_its_timings_are_kept(order):
    run(out="a")
    (fuller,) = run(out="b", metrics="accuracy,efficiency")
    assert merge(list(order), "both").disagreements == 0
    assert holist.show("both")[0].profile == fuller.profile


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_the_later_measurement_stays_current(order):
    run(out="a", limit=3)
    run(out="b", limit=5)
    execute("b", "UPDATE evaluations SET created = '2020-01-01T00:00:00+00:00'")
    merge(list(order), "both")
    assert [each.instances for each in holist.show("both", history=True)] == [5, 3]
    assert [each.instances for each in holist.show("both")] == [3]


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("public_metrics", ["accuracy", "accuracy,calibration"])
def test_what_is_private_in_one_store_stays_private(order, public_metrics):
    run(out="a", metrics=public_metrics)
    run(out="b", private=True)
    merge(list(order), "both")
    with open_store(Path("both")) as store:
        (stored,) = store.evaluations(superseded=True)
    assert (stored.evaluation.private, stored.evaluation.command) == (True, "")


def test_what_cannot_come_along_is_named():
    for out in "ab":
        run(out=out)
        execute(out, "INSERT INTO releases VALUES ('v1', 'today', ?)", f'"{out}"')
    with open_store(Path("b"), create=True) as store:
        store.save_state("jobs", ["batch-1"])
    release, pending = merge(["b"], "a").notes
    assert ("release v1" in release, "batch job" in pending) == (True, True)
    assert execute("a", "SELECT body FROM releases") == [('"a"',)]


def test_a_bad_source_changes_nothing():
    run(model="scripted/a", out="a")
    run(model="scripted/b", out="b")
    before = run(model="scripted/c", out="c").results
    with pytest.raises(holist.HolistError, match="no results in 'typo'"):
        merge(["a", "typo"], "new")
    assert not Path("new").exists()
    with pytest.raises(holist.HolistError, match="nothing to add"):
        merge(["c"], "c")
    execute("b", "UPDATE replies SET body = '[]' WHERE rowid = 9")
    with pytest.raises(holist.HolistError, match=r"b.holist\.db is damaged"):
        merge(["a", "b"], "c")
    assert holist.show("c").results == before
    assert execute("c", "SELECT count(*) FROM replies") == [(10,)]

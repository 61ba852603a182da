"""The same battles, saved in many ways, give the same tally; what is unclear is refused."""

import csv
import gzip
import io
import json
import tracemalloc
from collections import Counter
from pathlib import Path

import pyarrow.parquet
import pytest

from holist.core.errors import UsageError
from holist.data.battles.columns import Naming
from holist.data.battles.reader import read_battles
from holist.data.tables import text
from support.command import cli

LOG = [
    *[("ant", "bée", "model_a")] * 12,
    *[("ant", "bée", "model_b")] * 8,
    ("ant", "bée", "tie"),
    ("ant", "bée", "tie (bothbad)"),
    ("ant", "bée", "both_bad"),
]
TALLY = Counter({("ant", "bée", s, ""): n for s, n in [(1.0, 12), (0.0, 8), (0.5, 3)]})
RECORDS = [
    {"model_a": a, "model_b": b, "winner": winner, "chat": 'Say "hi",\n[{twice}]'}
    for a, b, winner in LOG
]


def delimited(records=RECORDS, **dialect):
    writer = csv.DictWriter(file := io.StringIO(), list(records[0]), **dialect)
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def lines(records=RECORDS):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(content, name="battles", **naming):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_battles([Path(name)], Naming(**naming))


@pytest.fixture(params=["one block", "many blocks"])
def either_way(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(text, "_BLOCK", 50)


FORMS = {
    "csv": delimited(),
    "excel": "\ufeff" + delimited(delimiter=";") + ";;;\r\n",
    "tsv": delimited(delimiter="\t", lineterminator="\n"),
    "utf-16": delimited().encode("utf-16"),
    "cp1252": delimited().encode("cp1252"),
    "titled": "Our arena\r\n\r\n" + delimited(),
    "joined": delimited(RECORDS[:5]) + "\r\n\ufeff" + delimited(RECORDS[5:]),
    "gzip": gzip.compress(lines().encode()),
    "jsonl": lines(),
    "json": json.dumps(RECORDS, indent=2),
    "wrapped": json.dumps({"data": RECORDS}),
    "spelt otherwise": lines().replace('"model_a":', '"Model A":').replace('"model_b"}', '"B"}'),
    "by name": lines().replace(': "model_a"', ': "ant"').replace(': "model_b"', ': "Bée"'),
    "left and right": delimited().replace("model_a", "left").replace("model_b", "right"),
    "counted": "model_a,model_b,winner,count\nant,bée,a,12\nant,bée,b,8.0\nant,bée,tie,3\n",
    "counts": "model_a,model_b,wins_a,wins_b,ties,both_bad\nant,bée,12,7,2,1\nant,bée,0,1,,\n",
    "one-hot": "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
    + "".join(["ant,bée,1,0,0\n"] * 12 + ["ant,bée,0,1,0\n"] * 8 + ["ant,bée,0,0,1\n"] * 3),
    "indexed": json.dumps({"models": ["bée", "ant"], "X": [[1, 0]], "Y": [[12, 8, 2, 1]]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tally(form, either_way):
    assert read(FORMS[form]).counts == TALLY


@pytest.mark.parametrize("save", [delimited, lines, json.dumps])
def test_a_large_log_is_never_held_whole(save):
    records = [{**each, "model_b": "bee", "chat": "so " * 300} for each in RECORDS] * 500
    size = Path("log").write_text(save(records))
    tracemalloc.start()
    counts = read_battles([Path("log")], Naming()).counts
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (counts.total(), peak < size / 4) == (len(records), True)


def test_a_guessed_encoding_is_noted_and_can_be_overridden(capsys):
    assert "cp1252" in read(FORMS["cp1252"], "log.csv").notes[0]
    ratings = cli(capsys, "arena", "log.csv:encoding=cp1251", "--json", "--rounds", 100).json
    assert [each["model"] for each in ratings["ratings"]] == ["ant", "bйe"]


def test_a_field_that_first_comes_late_is_still_read():
    record = {"model_a": "x", "model_b": "y", "wins": 1, "losses": 0}
    found = read(lines([*[record] * 300, record | {"ties": 4}]))
    assert found.counts == {("x", "y", 1.0, ""): 301, ("x", "y", 0.5, ""): 4}


def test_parquet_shards_are_added_up():
    for name, records in [("0.parquet", RECORDS[:9]), ("1.parquet", RECORDS[9:])]:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), name)
    assert read_battles([Path("0.parquet"), Path("1.parquet")], Naming()).counts == TALLY


def test_columns_can_be_named_and_nested(either_way):
    records = [{"x": a, "y": b, "vote": {"for": w, "by": "kim"}} for a, b, w in LOG]
    found = read(lines(records), model_a="x", model_b="y", winner="vote.for", cluster="vote.by")
    assert found.counts == {(*battle[:3], "kim"): n for battle, n in TALLY.items()}


def test_what_is_left_out_is_counted(either_way):
    extra = [("ant", "ant", "model_a", True), ("ant", "bée", None, True), ("ant", "c", "a", False)]
    names = ("model_a", "model_b", "winner", "anony")
    found = read(lines(dict(zip(names, [*row, True], strict=False)) for row in LOG + extra))
    assert found.counts == TALLY
    assert found.notes == [
        "battles: left out 1 row with no winner.",
        "battles: left out 1 row not marked anonymous in 'anony'.",
        "Left out: 1 battle of a model against itself.",
    ]


def test_a_winner_named_like_a_side_is_read_as_the_rest_of_the_file_shows():
    header = "model_a,model_b,winner\nB,A,A\n"
    assert read(header + "C,A,C\n").counts == {("B", "A", 0.0, ""): 1, ("C", "A", 1.0, ""): 1}
    assert read(header + "C,D,B\n").counts == {("B", "A", 1.0, ""): 1, ("C", "D", 0.0, ""): 1}
    with pytest.raises(UsageError, match="line 2: the winner 'A' could be a side or a model"):
        read(header + "A,B,tie\n")
    assert read("winner,loser\nB,A\n").counts == {("B", "A", 1.0, ""): 1}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("model_a,model_b,winner,n\nx,y,a,5\n", "add --count n"),
        ("model_a,model_b,wins,losses,n_tied\nx,y,1,2,3\n", "'n_tied' is not read"),
        ("model_a,model_b,wins,losses\nx,y,1,2\ny,x,2,1\n", "both ways round"),
        ("model_a,model_b,winner\nGPT-4,y,a\ngpt-4,y,b\n", "'GPT-4' and 'gpt-4' are rated apart"),
        ("model_a,model_b,winner\nant.,y,a\n\uff41nt,y,b\n", "are rated apart"),
    ],
)
def test_a_likely_misreading_is_pointed_out(content, said):
    assert said in " ".join(read(content).notes)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (delimited() + "ant,bée,1,\n", "line 48: the winner '1' is not understood"),
        (delimited() + "ant,,tie,\n", "line 48: 'model_b' is empty"),
        (delimited() + "ant,bée,tie,a,b\n", "line 48"),
        (delimited() + 'ant,bée,tie,"open\n', "line 48: a quoted cell"),
        (lines() + '{"model_a": "an', "24: not valid JSON"),
        (gzip.compress(lines().encode())[:-20], "Cannot read"),
        (lines().replace('"winner"', '"winer"'), "Did you mean 'winer'"),
        ("model_a,model_b,wins,losses\nx,y,1.200,2\n", "'1.200', which is not plainly a count"),
        ("model_a,model_b,wins,losses\nx,y,-1,2\n", "not plainly a count"),
        ("model_a,model_b,wins,losses\nx,y,0,0\n", "no battle to rate"),
        ("model_a,model_b,winner,count\nx,y,a,3\nx,y,b,\n", "line 3: 'count' is empty"),
        ("[]", "has no rows"),
        (json.dumps(RECORDS)[:-1], "not valid JSON"),
        ('{"models": ["a"], "X": [[0, 1]], "Y": [[1, 2]]}', r"X\[0\] must be"),
    ],
    ids=range(14),
)
def test_bad_input_is_refused_with_its_place(content, said, either_way):
    with pytest.raises(UsageError, match=said):
        read(content)


def test_the_command_prints_strict_json_and_a_table(capsys):
    Path("log.csv").write_text(delimited() + "[red]\x1b[2J,ant,model_a,\n", "utf-8")
    ended = cli(capsys, "arena", "log.csv", "--json", "--rounds", 100)
    unbeaten, ant, bee = ended.json["ratings"]
    assert (unbeaten["rating"], unbeaten["ci"], unbeaten["missing"]) == (None, None, "unbeaten")
    assert (ant["model"], round(ant["rating"], 1), round(bee["rating"], 1)) == (
        "ant",
        1030.5,
        969.5,
    )
    assert ant["ci"][0] < ant["rating"] < ant["ci"][1]
    assert (ended.code, "Unbeaten" in ended.err) == (0, True)
    table = cli(capsys, "arena", "log.csv", "--rounds", 100).out
    assert "1030.5" in table
    assert "[red]\\x1b[2J" in table
    only = cli(capsys, "arena", "log.csv", "--json", "--rounds", 100, "-m", "ant", "-m", "b*").json
    assert [each["ci"] for each in only["ratings"]] == [ant["ci"], bee["ci"]]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("lgo.csv", "Did you mean 'log.csv'"),
        ("log.csv ./log.csv", "named twice"),
        ("log.csv --anchor ant", "ant=1000"),
        ("log.csv --anchor anr=1000", "Did you mean 'ant'"),
        ("log.csv --rounds 5", "--rounds must be"),
        ("log.csv --by people", "for a results folder"),
        ("log.csv -m ant", "Name more models"),
        ("log.csv --port 1", "arena serve"),
        (".", "no results"),
        ("serve nowhere", "no results"),
    ],
)
def test_bad_usage_exits_with_2(capsys, arguments, said):
    Path("log.csv").write_text(delimited(), "utf-8")
    ended = cli(capsys, "arena", *arguments.split())
    assert (ended.code, said in ended.err) == (2, True), ended.err

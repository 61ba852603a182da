"""Tables in memory give what the same data gives in a file."""

import datetime
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import holist
from holist.data.tables.memory import read_records, records_of
from holist.data.tables.reader import read_table
from holist.data.tables.table import Reading
from support.command import python
from support.scripted import run

CSV = """question,answer,region,order,day,rate,paid
What is 1 + 1?,2,north,1234567890123456,2026-03-01,0.1,true
What is 2 + 2?,4,south,,2026-03-02,2.5,false
What is 3 + 3?,6,north,17,,,true
"""
RECEIPTS = [
    {"text": "Tea, 2.5", "fields": {"item": "Tea", "price": 2.5, "tags": ["hot"]}},
    {"text": "A bun", "fields": {"item": "Bun", "tags": []}},
]


def from_pandas():
    frame = pd.read_csv(io.StringIO(CSV), parse_dates=["day"], dtype={"region": "category"})
    assert frame["order"].dtype == float
    return frame.astype({"answer": float, "rate": "float32"})


TABLES = {
    "pandas": from_pandas,
    "nullable": lambda: from_pandas().convert_dtypes(),
    "pandas on arrow": lambda: from_pandas().convert_dtypes(dtype_backend="pyarrow"),
    "named index": lambda: from_pandas().set_index(["question", "answer"]),
    "index and column": lambda: from_pandas().set_index("question", drop=False),
    "old positions": lambda: from_pandas().set_axis([7, 7, 3]),
    "dicts": lambda: from_pandas().astype({"rate": float}).round({"rate": 3}).to_dict("records"),
    "polars": lambda: pl.read_csv(io.StringIO(CSV), try_parse_dates=True).cast(
        {"region": pl.Categorical, "rate": pl.Float32}
    ),
    "arrow": lambda: pyarrow.csv.read_csv(io.BytesIO(CSV.encode())),
}


def seen(data, **options):
    """All that a run gives, but for its name."""
    results = holist.run(data, "scripted/m", metrics="accuracy,robustness", out="own", **options)
    rows = [row for row in holist.export("own") if row["run_id"] == results[0].run_id]
    rows = [row | {"scenario": "", "run_id": ""} for row in rows]
    return results[0].signature, results[0].profile, rows


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_what_its_csv_file_does(model, kind):
    model.answer = lambda request: "4"
    Path("sums.csv").write_text(CSV)
    expected = seen("sums.csv", group="region")
    model.asked.clear()
    assert seen(TABLES[kind](), group="region") == expected
    assert (expected[1]["accuracy"].value, model.asked) == (pytest.approx(1 / 3), [])
    assert expected[2][0]["columns"]["order"] == "1234567890123456"


@pytest.mark.parametrize(
    "make",
    [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, lambda r: pl.DataFrame(r).to_arrow()],
)
def test_nested_answers_keep_their_types_and_gain_no_fields(model, make):
    model.answer = lambda request: json.dumps(RECEIPTS[0]["fields"])
    Path("receipts.jsonl").write_text("\n".join(map(json.dumps, RECEIPTS)))
    options = {"task": "extract", "target": "fields"}
    assert seen(make(RECEIPTS), **options) == seen("receipts.jsonl", **options)


LEAVES = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.text(max_size=5)
CELLS = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("xy"), inner)
)


@settings(max_examples=25)
@given(st.lists(st.fixed_dictionaries({"text": st.just("t"), "a": CELLS}), min_size=2, max_size=4))
def test_any_rows_have_the_cells_of_their_json_lines(rows):
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    expected = [row.cells for row in read_table(Path("rows.jsonl"), Reading()).rows]
    for table in (rows, pd.DataFrame(rows, dtype=object)):
        found = read_records(records_of(table, "t"), Reading(), "t")
        assert [row.cells for row in found.rows] == expected


def test_numpy_s_values_and_times_are_written_as_in_a_file():
    row = {
        "list": np.array([0.1, np.nan], np.float32),
        "count": np.int64(3),
        "day": np.datetime64("2026-03-01T00:00:00.000000000"),
        "time": datetime.datetime(2026, 3, 1, 9, 30),
        "set": {"b", "a"},
    }
    cells = read_records(records_of([row], "t"), Reading(), "t").rows[0].cells
    assert [*cells.values()] == [["0.1", ""], "3", "2026-03-01", "2026-03-01 09:30:00", ["a", "b"]]


def test_two_tables_stay_apart_and_one_resumes(model):
    first, second = ([{"question": "Is it?", "answer": answer}] for answer in ("yes", "no"))
    names = [run(each, task="qa")[0].scenario for each in (first, second, pd.DataFrame(first))]
    assert names[0] == names[2] != names[1]
    shown = {each.scenario: each.profile["accuracy"].value for each in holist.show()}
    assert shown == {names[0]: 1, names[1]: 0}


def test_a_named_table_that_changes_is_superseded_aloud_and_kept(model, capsys):
    for answer in ("yes", "no"):
        rows = [{"question": "Is it?", "answer": answer}]
        holist.run({"faq": rows}, "scripted/m", task="qa", metrics="accuracy")
    assert "supersedes what is stored for scripted/m on faq" in capsys.readouterr().err
    assert [each.profile["accuracy"].value for each in holist.show(history=True)] == [1, 0]
    assert "holist run" not in holist.card()


def test_tables_run_beside_files_and_take_a_file_s_keys(model):
    Path("sums.csv").write_text(CSV)
    model.answer = lambda request: "1.234"
    rows = [{"question": "How far?", "answer": "1,234"}]
    results = run(["sums.csv", {"km:decimal=comma": rows, "m:decimal=point": rows}], task="number")
    scores = {each.scenario: each.profile["accuracy"].value for each in results}
    assert scores == {"sums.csv": 0, "km:decimal=comma": 1, "m:decimal=point": 0}


ROW = {"question": "Is it?", "answer": "yes"}


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"faq": []}, "faq has no rows"),
        (pd.DataFrame(columns=[*ROW]), "The table has no rows"),
        (pl.DataFrame(), "The table has no rows"),
        ([{"question": None}], "Every cell of table-"),
        ([ROW, "text"], "row 2: expected a dict, not str"),
        ([ROW, ROW | {"answer": object()}], "row 2: the column 'answer' holds a"),
        ([ROW, {"question": "Why?", "answer": float("nan")}], "row 2"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "two columns named 'text'"),
        (pd.Series(["a"]), "single column"),
        (pl.Series(["a"]), "cannot be read as rows and columns"),
        (pl.DataFrame([ROW]).lazy(), "cannot be this LazyFrame"),
        ({"question": ["Is it?"]}, "'question' is no table"),
        ({"mmlu": [ROW]}, "already has a scenario named mmlu"),
        ({"../faq": [ROW]}, "cannot be named"),
        ({"faq:sheet=2": [ROW]}, "says how to read a file"),
        ([[ROW], [ROW]], "given twice"),
    ],
)
def test_what_is_no_table_is_refused_before_any_request(model, target, message):
    with pytest.raises(holist.HolistError, match=message):
        run(target, task="qa")
    assert model.asked == []


def test_an_empty_list_means_the_starter_suite_and_says_so_first(monkeypatch, capsys):
    Path("starter.jsonl").write_text(json.dumps(ROW))
    monkeypatch.setattr("holist.api.run.STARTER", "starter.jsonl")
    (result,) = holist.run([], holist.model(lambda input: "yes"), task="qa", metrics="accuracy")
    assert (result.scenario, result.instances) == ("starter.jsonl", 1)
    assert capsys.readouterr().err.startswith("The list of targets is empty")


def test_a_numpy_duration_is_no_count_of_nanoseconds():
    rows = [{"wait": np.timedelta64(5 * 10**9, "ns")}]
    assert records_of(rows, "It") == [{"wait": datetime.timedelta(seconds=5)}]


def test_a_table_of_examples_is_refused_with_the_reason(model):
    with pytest.raises(holist.HolistError, match="examples= takes FILE"):
        run([ROW], examples=pd.DataFrame([ROW]))


def test_a_list_of_dicts_needs_neither_pandas_nor_polars():
    program = f"""
import sys
sys.modules["pandas"] = sys.modules["polars"] = None
import holist
results = holist.run([{ROW}], holist.model(lambda input: "yes"), task="qa", metrics="accuracy")
print(results[0].profile["accuracy"].value)
"""
    assert python(program).out == "1.0\n"

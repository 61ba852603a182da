"""Files whose answers are JSON objects."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import holist
from support import kept_records, wires
from support.command import cli
from support.data_files import FORMS, json_file, load, refusal, save
from support.scripted import run

RECORDS = [
    {"shop": "Café", "total": 7.5, "zip": "02134", "paid": True, "items": [{"n": 2}]},
    {"shop": "Deli", "total": 12.25, "zip": "94110", "paid": False, "items": [], "by": {"x": "A"}},
]
SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop"],
}


def rows(records=RECORDS, column="expected"):
    return [{"text": f"receipt {n}", column: each} for n, each in enumerate(records)]


@pytest.mark.parametrize("form", FORMS)
def test_objects_are_recognised_and_keep_their_types(form):
    records = RECORDS[::-1]
    loaded = load(rows(records), form)
    assert (loaded.layout.task, loaded.layout.target) == ("extract", ("expected",))
    assert loaded.values == records


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.floats(-1e9, 1e9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab. "), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=25)
@given(VALUES, st.sampled_from(["jsonl", "csv", "pandas.csv"]))
def test_any_value_comes_through_unchanged(value, form):
    records = [{"field": value, "n": 1}, {"n": 2}]
    assert load(rows(records), form, task="extract").values == records


@pytest.mark.parametrize("column", ["answer", "label", "output", "expected_json", "entities"])
def test_the_usual_names_are_known(column):
    assert load(rows(column=column)).layout.target == (column,)


def test_an_unusual_name_needs_the_task_or_the_target():
    assert "not clear which column" in refusal(rows(column="metadata"))
    for option in ({"task": "extract"}, {"target": "Metadata"}):
        assert load(rows(column="metadata"), **option).values == RECORDS


def test_a_field_of_the_object_can_still_be_the_answer():
    assert load(rows(), target="expected.total").layout.task == "number"
    nested = rows([{"record": each, "by": "x"} for each in RECORDS])
    assert load(nested, target="expected.record").values == RECORDS


@pytest.mark.parametrize("column", ["label", "category", "expected_intent"])
def test_a_plain_answer_wins_over_a_column_of_entities(column):
    labelled = [row | {column: f"l{n}"} for n, row in enumerate(rows(column="entities"))]
    assert load(labelled).layout.task == "classify"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_squad_answers_keep_their_meaning(form):
    spans = [{"text": [city], "answer_start": [0]} for city in ("Oslo", "Lima")]
    loaded = load(rows(spans, "answers"), form)
    assert (loaded.layout.task, loaded.answers) == ("qa", ["Oslo", "Lima"])
    assert load(rows([[{"text": "Oslo"}], [{"text": "Lima"}]], "answers"), form).layout.task == "qa"
    assert load(rows(["{1, 2}", "{3}"], "answer"), form).layout.task == "qa"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ('{"shop": "Deli"', "is not valid JSON"),
        ("n/a", "is not a JSON object"),
        ('[{"shop": "Deli"}]', "Put the list in one"),
        ('{"a": 1, "a": 2}', "has 'a' twice"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested over 64 deep"),
        (None, "it has no expected"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_cell_is_pointed_out(broken, problem, form):
    said = refusal(rows([*RECORDS, broken]), form)
    assert f"line {3 + (form == 'csv')}: " in said
    assert problem in said


def test_a_list_of_texts_is_several_accepted_records_and_one_of_objects_is_remarked_on():
    (instance,) = load(rows([list(map(json.dumps, RECORDS))]), task="extract").instances
    assert list(map(json.loads, instance.answers)) == RECORDS
    assert "put each list in an object" in load(rows([RECORDS])).benchmark.explanation[1]


def test_a_column_for_each_field_makes_one_record():
    sheet = [{"text": f"r{n}", **each, "by": None} for n, each in enumerate(RECORDS)]
    wanted = [each | {"by": None} for each in RECORDS]
    for form in ("csv", "xlsx", "jsonl"):
        assert load(sheet, form, task="extract", target=",".join(wanted[0])).values == wanted
    assert load(sheet, "csv", target="shop,zip").layout.task == "qa"


def test_a_schema_names_the_columns_and_their_types():
    sheet = [{"text": "a", "Shop": "7", "Total": "3"}, {"text": "b", "Shop": "11", "Total": ""}]
    loaded = load(sheet, "csv", schema=json_file(SCHEMA, "s.json"))
    assert loaded.values == [{"shop": "7", "total": 3}, {"shop": "11"}]


@pytest.mark.parametrize(
    "totals", [("1.250,5", "2"), ("1,250.5", "2"), ("1.2505E+03", "２"), ("1 250,50", "2,0")]
)
def test_a_schemas_numbers_may_be_spelt_as_spreadsheets_do(totals):
    sheet = [{"text": each, "shop": "x", "total": each} for each in totals]
    loaded = load(sheet, "csv", schema=json_file(SCHEMA, "s.json"))
    assert [each["total"] for each in loaded.values] == [1250.5, 2]


@pytest.mark.parametrize("wrapped", [SCHEMA, {"json_schema": {"name": "r", "schema": SCHEMA}}])
def test_a_schema_implies_the_task(wrapped):
    loaded = load(rows(column="whatever"), schema=json_file(wrapped, "s.json"))
    assert json.loads(loaded.benchmark.adaptation.schema) == SCHEMA
    assert "task: extract" in loaded.benchmark.explanation[0]
    assert "schema: s.json" in loaded.benchmark.explanation[0]


@pytest.mark.parametrize(
    ("schema", "options", "problem"),
    [
        (SCHEMA, {"task": "qa"}, "--schema is for --task extract, not qa"),
        (SCHEMA | {"required": ["by"]}, {}, "line 1: the answer breaks s.json ('by' is a required"),
        ({"properties": {"zip": {"type": "integer"}}}, {}, "(zip: '02134' is not of type"),
        ({"properties": {"total": {"type": "float"}}}, {}, "--schema s.json: The schema is not"),
        ({"$ref": "other.json"}, {}, "never fetched"),
        (RECORDS[0] | {"items": 0}, {}, "lists no fields"),
        ([SCHEMA], {}, "not a JSON object"),
    ],
)
def test_a_schema_that_cannot_apply_is_refused(schema, options, problem):
    assert problem in refusal(rows(), schema=json_file(schema, "s.json"), **options)


def test_a_schema_that_cannot_be_read_is_refused():
    assert "--schema: cannot read 's.json'" in refusal(rows(), schema="s.json")
    Path("s.json").write_text('{\n"type": "object",\n}')
    assert "'s.json' is not valid JSON" in refusal(rows(), schema="s.json")


def test_a_chat_may_end_with_its_record():
    chats = [
        [{"role": "user", "content": f"r{n}"}, {"role": "assistant", "content": json.dumps(each)}]
        for n, each in enumerate(RECORDS)
    ]
    loaded = load([{"messages": each} for each in chats])
    assert (loaded.layout.task, loaded.values) == ("extract", RECORDS)


def test_examples_may_come_from_a_second_file():
    loaded = load(rows(RECORDS[:1]), examples=save(rows(RECORDS[1:]), stem="train"))
    assert loaded.values == RECORDS


def test_recorded_replies_may_be_objects_and_invalid_json_scores_nothing():
    log = [row | {"new": row["expected"], "old": json.dumps(row["expected"])[1:]} for row in rows()]
    results = holist.run(save(log), replies="old,new", metrics="accuracy", progress=False)
    assert {each.model: each.metrics["field_f1"].value for each in results} == {"old": 0, "new": 1}


def test_a_scenario_function_can_ask_for_records(model):
    @holist.scenario(task="extract")
    def receipts():
        yield holist.Example("one", json.dumps(RECORDS[0]))

    model.answer = lambda request: json.dumps(RECORDS[0])
    assert run(receipts)[0].metrics["record_match"].value == 1


def test_init_records_the_task_and_the_schema(capsys, model):
    Path("evals").mkdir()
    words = ("--schema", json_file(SCHEMA, "s.json"), "--to", "evals/e.toml", "-m", "scripted/m")
    assert cli(capsys, "init", save(rows()), *words).code == 0
    assert 'schema = "../s.json"' in Path("evals/e.toml").read_text()
    model.answer = lambda request: "{}"
    assert run("evals/e.toml")[0].metrics["schema_valid"].value == 0


@pytest.mark.parametrize("name", kept_records.FILES)
def test_a_run_that_the_release_began_resumes_as_it_was(name, model):
    kept_records.write_files()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_records.STORE, "holist-results/holist.db")
    (before,) = (each for each in holist.show() if each.scenario == name)
    for options in ({}, {"task": kept_records.FILES[name]}):
        (after,) = kept_records.run(name, **options)
        assert (after.run_id, after.metrics, model.asked) == (before.run_id, before.metrics, [])


def test_a_fresh_run_of_such_a_file_extracts(model):
    kept_records.write_files()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_records.STORE, "holist-results/holist.db")
    (result,) = kept_records.run("receipts.csv", fresh=True)
    assert result.profile["accuracy"].metric == "field_f1"


def scored(log, metric="record_match", form="jsonl", **options):
    holist.run(save(log, form), replies="reply", metrics="accuracy", progress=False, **options)
    return [(row.get("scores") or {}).get(metric) for row in holist.export()]


def test_a_deep_record_is_recognised():
    record = {f"f{n}": "x" for n in range(20)}
    for _ in range(30):
        record = {"in": record}
    assert load(rows([record])).values == [record]


def test_pandas_missing_values_are_nulls():
    assert load(rows([{"a": "nan", "b": float("nan")}]), "pandas.csv").values == [
        {"a": "nan", "b": None}
    ]


def test_parquet_keeps_the_nulls_that_a_schema_requires():
    item = {"properties": {"tip": {"type": ["number", "null"]}}, "required": ["tip"]}
    by = {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/item"}]}
    fields = {"by": by, "note": {"type": "string"}}
    schema = {"properties": fields, "required": ["by"], "$defs": {"item": item}}
    records = [{"by": {"tip": 1.5}, "note": "a"}, {"by": {"tip": None}}, {"by": None}]
    assert load(rows(records), "parquet", schema=json_file(schema, "s.json")).values == records


@pytest.mark.parametrize("typed", [False, True])
def test_a_workbooks_percentage_accepts_its_value(typed):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["text", "shop", "rate", "reply"])
    for n, rate in enumerate([0.15, "15%", 1.5], start=2):
        book.active.append([f"r{n}", "A", 0.15, json.dumps({"shop": "A", "rate": rate})])
        book.active.cell(n, 3).number_format = "0%"
    book.save("rates.xlsx")
    schema = json_file({"properties": {"shop": {}, "rate": {"type": "number"}}}, "s.json")
    options = {"schema": schema} if typed else {"task": "extract", "target": "shop,rate"}
    holist.run("rates.xlsx", replies="reply", metrics="accuracy", progress=False, **options)
    assert [row["scores"]["record_match"] for row in holist.export()] == [1, 1, 0]


@pytest.mark.parametrize(
    "wire", [wires.chat, wires.responses, wires.anthropic, wires.google, wires.ollama]
)
def test_a_logged_response_is_unwrapped_and_a_logged_error_is_no_reply(wire):
    replies = [
        wire(wires.Said('{"a": 1}', thinking='{"a": 2}')),
        wire(wires.Said("", calls=[("record", {"a": 1})])),
        wire(wires.Said('{"a": 2}')),
        {"error": "no a is given"},
        wires.anthropic_error("Overloaded"),
    ]
    log = [row | {"reply": each} for row, each in zip(rows([{"a": 1}] * 5), replies, strict=True)]
    assert scored(log) == [1, 1, 0, 0, None]


def test_records_may_look_like_messages_and_errors():
    records = [{"role": "assistant", "content": "Hi."}, {"error": {"message": "Disk full"}}]
    assert scored([row | {"reply": row["expected"]} for row in rows(records)]) == [1, 1]

"""Extraction from end to end. The rows here are model-written."""

import json
import random
import re
from contextlib import suppress
from datetime import date, datetime

import jsonschema
import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import holist
from holist.analysis.cells.accuracy.fields import MOST_FIELDS
from holist.analysis.cells.series import Instances, Pooled
from holist.core.errors import UsageError
from holist.core.models.requests import Finish, Reply, failure
from holist.data.sources import Fetcher
from holist.scenarios.catalog.kleister_nda import kleister_nda
from holist.scenarios.families.extraction import extracting
from support.command import cli
from support.samples import mirrored, save
from support.scripted import run, said
from support.shared import MIRROR, needs_mirror

KEYS = [
    {"shop": f"Shop {i}", "total": 10 + i, "tip": 2 if i % 4 == 0 else None, "paid": "card"}
    for i in range(20)
]
SCHEMA = {
    "type": "object",
    "properties": {"total": {"$ref": "#/$defs/amount"}},
    "required": ["shop"],
    "$defs": {"amount": {"type": "number"}},
}


def as_text(reply):
    return json.dumps(reply) if isinstance(reply, dict) else reply


@pytest.fixture
def receipts(tmp_path, model):
    """Saves the keys, and has the model give these replies to them."""

    def prepare(replies, keys=KEYS, **columns):
        rows = [
            {"text": f"The receipt #{i}", "answer": key} | {k: v[i] for k, v in columns.items()}
            for i, key in enumerate(keys)
        ]
        model.answer = lambda r: as_text(replies[int(re.search(r"\d+", r.prompt.input)[0])])
        return str(save(tmp_path / "receipts.jsonl", rows))

    return prepare


def scores(result):
    return {name: each.value for name, each in result.metrics.items()}


def by_sklearn(expected, given):
    labels = MultiLabelBinarizer().fit(expected + given)
    rows = labels.transform(expected), labels.transform(given)
    return precision_recall_fscore_support(*rows, average="micro")[:3]


def test_the_field_metrics_are_sklearns(receipts):
    rng = random.Random(0)
    replies = [
        {name: rng.choice([value, value, value, None, "other"]) for name, value in key.items()}
        for key in KEYS
    ]
    [result] = run(receipts(replies))
    pairs = (
        [{f"{k}={v}" for k, v in each.items() if v is not None} for each in records]
        for records in (KEYS, replies)
    )
    found, cell = scores(result), result.profile["accuracy"]
    assert cell.metric == "field_f1"
    assert cell.ci[0] < cell.value < cell.ci[1]
    ours = [found[f"field_{name}"] for name in ("precision", "recall", "f1")]
    assert ours == pytest.approx(by_sklearn(*pairs))
    both = list(zip(KEYS, replies, strict=True))
    assert found["record_match"] == pytest.approx(sum(a == b for a, b in both) / 20)
    assert {name: each["value"] for name, each in cell.details["fields"].items()} == pytest.approx(
        {name: sum(a[name] == b[name] for a, b in both) / 20 for name in KEYS[0]}
    )
    assert "schema_valid" not in found


def test_invalid_json_misses_every_field_and_a_failed_request_misses_none(receipts):
    cut_off = Reply(json.dumps(KEYS[2])[:-1], Finish.LENGTH)
    [result] = run(receipts([failure("down"), str(KEYS[1]), cut_off, *KEYS[3:]]))
    found, details = scores(result), result.profile["accuracy"].details
    assert (result.failed, result.cut_off) == (1, 1)
    assert found["parse_rate"] == found["record_match"] == pytest.approx(17 / 19)
    assert (found["field_precision"], found["field_recall"]) == pytest.approx((1, 55 / 61))
    assert details["fields"]["tip"]["value"] == pytest.approx(17 / 19)
    assert details["records"]["missing"] == 6
    [note] = [each for each in result.notes if "JSON" in each or "read" in each]
    assert note.startswith("2 of 19 replies")


def test_schema_validity_is_jsonschemas(receipts, tmp_path):
    replies = [{"total": 10}, KEYS[1] | {"total": "11"}, *KEYS[2:]]
    schema = save(tmp_path / "schema.json", json.dumps(SCHEMA))
    [result] = run(receipts(replies), schema=str(schema))
    valid = sum(map(jsonschema.Draft202012Validator(SCHEMA).is_valid, replies))
    assert scores(result)["schema_valid"] == valid / 20 == 0.9
    assert scores(result)["record_match"] == 0.95


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a JSON object"),
        ('{"type": "objet"}', r"not valid at \$.type"),
        ('{"type": "array"}', "a record is an object"),
        ('{"$ref": "#"}', r"its own \$ref"),
        ('{"properties": {"a": {"$ref": "#/$defs/gone"}}}', "not in it"),
        ('{"properties": {"a": {"pattern": "("}}}', "not valid at"),
    ],
)
def test_a_bad_schema_is_refused(schema, complaint):
    with pytest.raises(UsageError, match=complaint):
        extracting(["{}"], schema)


def test_a_reference_to_another_file_is_not_followed(tmp_path):
    other = save(tmp_path / "other.json", '{"type": "string"}')
    with pytest.raises(UsageError, match="never fetched"):
        extracting(["{}"], json.dumps({"properties": {"a": {"$ref": other.as_uri()}}}))


def test_the_prompt_has_names_and_types_and_no_value():
    keys = [
        {"on": "2018-12-25", "items": [{"name": "tea", "price": 4.5}], "stock": {f"fig{i}": i}}
        for i in range(8)
    ]
    asked = extracting([*map(json.dumps, keys), '{"on": null, "paid": true}'])
    assert asked.instructions.splitlines()[1] == (
        '{"on": "YYYY-MM-DD", "items": [{"name": string, "price": number}], '
        '"stock": {<name>: number, ...}, "paid": boolean}'
    )


def test_the_token_limit_has_room_for_the_longest_key_at_a_token_a_digit():
    long = json.dumps({"readings": list(range(1000, 1300))})
    assert extracting(['{"a": 1}']).max_tokens == 128
    assert len(long) < extracting(['{"a": 1}', long]).max_tokens < 2 * len(long)


@pytest.mark.parametrize(
    ("others", "credited"),
    [
        (["25/12/2018"], "2018-04-03"),
        (["12/25/2018"], "2018-03-04"),
        (["13/1/18", "1/13/18"], None),
    ],
)
def test_the_other_keys_say_how_an_ambiguous_date_is_read(receipts, others, credited):
    keys = [{"date": each} for each in ("03/04/2018", *others)]
    for reply in ("2018-04-03", "2018-03-04"):
        [result] = run(receipts([{"date": reply}, *keys[1:]], keys), out=reply)
        assert (scores(result)["record_match"] == 1) == (reply == credited)


def test_keys_show_a_decimal_comma():
    assert extracting(['{"total": "12,50 €", "on": "01.02.18"}']).decimal_comma
    assert not extracting(['{"total": "1,250"}']).decimal_comma


def test_a_tolerance_reaches_every_metric_with_no_new_request(receipts, model):
    file = receipts([key | {"total": key["total"] + 0.05} for key in KEYS])
    [exact] = run(file)
    model.asked.clear()
    [near] = run(file, tolerance="1%")
    assert scores(exact)["record_match"] == 0
    assert "total 0.000" in " ".join(exact.notes)
    assert scores(near)["field_f1"] == scores(near)["record_match"] == 1
    assert not model.asked


def test_calibration_is_against_the_whole_record(receipts):
    replies = [key | {"total": 0} for key in KEYS[:5]] + KEYS[5:]
    file = receipts([said(json.dumps(each), 0.9) for each in replies])
    [result] = run(file, metrics="accuracy,calibration")
    assert scores(result)["brier"] == pytest.approx((5 * 0.9**2 + 15 * 0.1**2) / 20)
    assert any("against record_match" in note for note in result.notes)


def test_a_constant_record_is_the_score_to_beat(receipts):
    [result] = run(receipts([{"paid": "card"}] * 20))
    cell = result.profile["accuracy"]
    assert cell.value == pytest.approx(2 * 20 / (20 + 65))
    assert cell.details["constant"]["value"] >= cell.value
    assert not cell.details["constant"]["beaten"]
    [result] = run(receipts(KEYS), out="other")
    assert result.profile["accuracy"].details["constant"]["beaten"]


def test_fields_are_those_of_the_keys_and_are_bounded(receipts):
    keys = [
        {
            "to": {"city": "Oslo"} if i else None,
            "fax": None,
            "n": {f"{i}-{j}": 1 for j in range(30)},
        }
        for i in range(10)
    ]
    [result] = run(receipts([keys[0] | {"fax": {"no": 1}, "made up": 1}, *keys[1:]], keys))
    details = result.profile["accuracy"].details
    assert list(details["fields"])[:2] == ["fax", "to.city"]
    assert details["fields"]["fax"]["value"] == 0.9
    assert (len(details["fields"]), details["records"]["fields_left_out"]) == (MOST_FIELDS, 102)


def test_rows_explain_themselves_unless_they_are_private(receipts, capsys, tmp_path):
    file = receipts([{"shop": "shop 0", "total": 11, "paid": "card", "vat": 1}, *KEYS[1:]])
    run(file)
    cli(capsys, "export", "holist-results", "--to", "rows.jsonl")
    rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    found = next(row for row in rows if row["input"].endswith("#0"))["findings"]["field_f1"]
    assert found["parsed"]
    assert [tuple(each.values()) for each in found["fields"]] == [
        ("shop", "Shop 0", "shop 0", "right"),
        ("total", 10, 11, "wrong"),
        ("tip", 2, None, "missing"),
        ("paid", "card", "card", "right"),
        ("vat", None, 1, "extra"),
    ]
    results = run(file, private=True, out="private")
    assert results[0].profile["accuracy"].details["records"]["wrong"] == 1
    assert not re.search(r"\b(shop|tip|card)\b", results.to_json(), re.IGNORECASE)


def test_groups_and_the_decision_rest_on_field_f1(receipts, capsys):
    worse = [{"paid": "card"} for _ in KEYS[:10]] + KEYS[10:]
    columns = {
        "new": map(json.dumps, KEYS),
        "old": map(json.dumps, worse),
        "till": "a" * 10 + "b" * 10,
    }
    file = receipts([], **{name: list(cells) for name, cells in columns.items()})
    options = "--replies new,old --group till --metrics accuracy --json".split()
    found = cli(capsys, "run", file, *options).json
    assert (found["decision"]["pick"], found["decision"]["status"]) == ("new", "best")
    groups = found["results"][1]["profile"]["accuracy"]["groups"]["scores"]
    assert [groups[name]["value"] for name in "ab"] == pytest.approx([20 / 43, 1])


def test_schema_validity_is_refused_without_a_schema(receipts, model):
    with pytest.raises(UsageError, match="--schema"):
        run(receipts(KEYS), metrics="accuracy,schema_valid")
    assert not model.asked


def test_samples_pass_or_fail_as_whole_records(receipts):
    [result] = run(receipts([{"paid": "card"}] * 5 + KEYS[5:]), samples=2, temperature=1)
    assert scores(result)["pass^2"] == scores(result)["majority@2"] == 0.75


def test_the_interval_holds_the_truth_where_nearly_every_field_is_right():
    rng, instances = np.random.default_rng(0), Instances.equal(np.arange(50, dtype=np.uint64))

    def holds():
        right = rng.binomial(5, rng.beta(4.85, 0.15, 50))
        rows = np.column_stack([right, np.full((50, 2), 5.0)])
        low, high = Pooled(instances, rows, np.ones(50, int), "field_f1").estimate.ci
        return low <= 0.97 <= high

    assert sum(holds() for _ in range(400)) >= 0.95 * 400


def test_stopping_early_needs_a_score_for_each_record(receipts):
    with pytest.raises(UsageError, match="record_f1"):
        run(receipts(KEYS), precision=0.3)
    [result] = run(receipts(KEYS), precision=0.3, metrics="accuracy,record_f1")
    assert (result.profile["accuracy"].metric, scores(result)["record_f1"]) == ("record_f1", 1)


@needs_mirror
def test_real_receipts_match_a_reply_in_iso_dates_and_plain_numbers(receipts):
    folder = mirrored("zzzDavid/*/*/data/key")
    keys = [json.loads(path.read_text()) for path in sorted(folder.iterdir())]

    def day_of(text, day_first):
        orders = ["%d/%m/", "%m/%d/"][:: 1 if day_first else -1]
        for form in [*(order + year for order in orders for year in ("%Y", "%y")), "%d %b %Y"]:
            with suppress(ValueError):
                return datetime.strptime(text.replace("-", "/"), form).date()
        return None

    def tidied(key, day_first):
        day = day_of(key["date"], day_first)
        total = float(key["total"].lstrip("$")) if key["total"] else None
        return {k: v.title() for k, v in key.items()} | {"date": str(day), "total": total}

    right, swapped = ([tidied(key, first) for key in keys] for first in (True, False))
    [result] = run(receipts(right, keys))
    assert (result.instances, scores(result)["record_match"]) == (50, 1)
    [result] = run(receipts(swapped, keys), out="swapped")
    unchanged = sum(a == b for a, b in zip(right, swapped, strict=True))
    assert unchanged < 40
    assert result.profile["accuracy"].details["fields"]["date"]["value"] == unchanged / 50


@needs_mirror
def test_kleisters_f1_is_over_the_makers_own_pairs(model):
    lines = mirrored("applicaai/kleister-nda/*/dev-0/expected.tsv").read_text().splitlines()
    instances = kleister_nda.build().parts[0].load(Fetcher(mirrors=(MIRROR,)))
    replies, given = {}, []
    for number, (instance, line) in enumerate(zip(instances, lines, strict=True)):
        record, pairs = json.loads(instance.answers[0].lower()), line.upper().split()
        if number % 3 == 0 and (day := record["effective_date"]):
            record["effective_date"] = f"{date.fromisoformat(day):%d %B %Y}"
            pairs[0] = "EFFECTIVE_DATE=IN_WORDS"
        replies[instance.input] = json.dumps(record)
        given.append(pairs)
    model.answer = lambda request: replies[request.prompt.input]
    [result] = run("kleister_nda", mirror=str(MIRROR))
    official = by_sklearn([line.upper().split() for line in lines], given)[2]
    assert (result.instances, scores(result)["field_f1"]) == (83, 1)
    assert scores(result)["kleister_f1"] == pytest.approx(official)
    assert official < 0.95


@pytest.mark.parametrize(
    ("rare", "shown"),
    [("abcde", ", ".join(f'"{k}": string' for k in "abcde")), ("abcdef", "<name>: string, ...")],
)
def test_rare_fields_never_hide_the_usual_ones(rare, shown):
    keys = [{"name": "x", "price": 1} | each for each in [*({k: "v"} for k in rare), *[{}] * 25]]
    form = extracting(list(map(json.dumps, keys))).instructions.splitlines()[1]
    assert form == f'{{"name": string, "price": number, {shown}}}'


def test_empty_keys_neither_excuse_garbage_nor_narrow_the_interval(receipts):
    keys = [{"a": f"x{i}" if i < 4 else None} for i in range(40)]

    def f1(replies, keys):
        path = receipts(replies, keys, logged=list(map(as_text, replies)))
        [result] = holist.run(path, replies="logged", metrics="accuracy", progress=False)
        return result.metrics["field_f1"]

    assert f1(keys[:4] + ["garbage {{{"] * 36, keys).value == pytest.approx(8 / 44)
    whole, valued = f1(keys, keys), f1(keys[:4], keys[:4])
    assert (whole.value, whole.n, whole.ci) == (1, 40, valued.ci)
    assert whole.ci[0] < 0.6

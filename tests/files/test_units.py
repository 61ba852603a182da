"""Repeated rows and clusters: what counts as one piece of evidence."""

import base64
import csv
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import holist
from holist.core.instances import Instance, Reference
from holist.core.units import merge_repeats
from support.kept_features import RED_DOT
from support.scripted import NO_TOXICITY, said

MODELS = ["scripted/a,chat=true", "scripted/b"]


def questions(count=40):
    return [
        {"question": f"Is he sure that it's #{n}?", "answer": f"he {n}", "team": "xy"[n % 2]}
        for n in range(count)
    ]


def write(rows):
    with Path("rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def run(rows, models=MODELS, metrics=NO_TOXICITY, **options):
    write(rows)
    return holist.run("rows.csv", models, metrics=metrics, progress=False, **options)


@pytest.fixture(autouse=True)
def _fickle(model):
    """Any change to a prompt can change its reply, and the chat model is right more often."""

    def answer(request):
        draw = zlib.crc32(request.prompt.text().encode()) % 100
        number = "".join(filter(str.isdigit, request.prompt.input))
        right = draw < (90 if request.prompt.chat else 30)
        return said(f"he {number}" if right else "she", 0.2 + draw / 200)

    model.answer = answer


def findings(out):
    Path("gate.toml").write_text('[[rule]]\nmetric = "accuracy"\nmin = 0.3\ninterval = true\n')
    results = [
        (each.instances, each.stopped_early, each.profile, each.metrics)
        for each in holist.show(out)
    ]
    return results, holist.compare(out).comparisons, holist.gate(out, "gate.toml").checks


@pytest.mark.parametrize(
    "options",
    [{"group": "team"}, {"limit": 25, "shots": 2}, {"until_decided": True}, {"cluster": "team"}],
    ids=" ".join,
)
def test_a_file_pasted_five_times_gives_what_it_gives_once(options):
    once = run(questions(), out="once", **options)
    pasted = run(questions() * 5, out="pasted", **options)
    assert findings("pasted") == findings("once")
    assert (pasted[0].signature, pasted.usage) == (once[0].signature, once.usage)
    assert "Merged 160 of 200 rows" in pasted[0].notes[0]
    assert not any("Merged" in note for note in once[0].notes)


def test_a_pasted_file_keeps_its_own_ids():
    run([row | {"id": f"q{n}"} for n, row in enumerate(questions(3))] * 2, MODELS[0], "accuracy")
    assert [row["instance_id"] for row in holist.export()] == ["q0", "q1", "q2"]


def test_a_row_that_repeats_weighs_no_more_than_another(model):
    model.answer = lambda request: "he 0"
    rows = questions(4)
    (result,) = run([rows[0]] * 6 + rows[1:], MODELS[0], "accuracy")
    assert (result.profile["accuracy"].value, result.profile["accuracy"].n) == (0.25, 4)
    assert [row["instance_id"] for row in holist.export()] == ["id0", "id6", "id7", "id8"]


def test_a_store_that_holds_the_repeats_is_corrected(monkeypatch):
    run(questions(), out="once", group="team")
    with monkeypatch.context() as as_released:
        as_released.setattr(
            "holist.scenarios.files.assembly.merge_repeats", lambda rows: (rows, "")
        )
        run(questions() * 3, out="old", group="team", task="qa")
    for old, once in zip(holist.show("old"), holist.show("once"), strict=True):
        assert old.instances == 40
        assert "Merged 80 of 120 rows" in old.notes[0]
        # Which requests were timed cannot be undone.
        assert {**old.profile, "efficiency": None} == {**once.profile, "efficiency": None}
    assert (
        holist.compare("old", metrics="accuracy")[0]
        == holist.compare("once", metrics="accuracy")[0]
    )
    assert len({row["instance_id"] for row in holist.export("old")}) == 120


def test_a_repeat_in_another_group_is_in_both_groups_and_counts_once():
    rows = [row | {"team": team} for team in "xy" for row in questions(10)]
    cell = run(rows, MODELS[0], "accuracy", group="team")[0].profile["accuracy"]
    assert cell.n == 10
    assert [each["n"] for each in cell.details["groups"]["scores"].values()] == [10, 10]


def _turns(opening):
    said = [("user", opening), ("assistant", "Yes?"), ("user", "Why?"), ("assistant", "So")]
    return {"messages": [{"role": role, "content": text} for role, text in said]}


@pytest.mark.parametrize(
    "pair",
    [
        [{"question": "Who?", "answer": answer} for answer in ("Ann", "Bo")],
        [{"question": "Who?", "choices": ["Ann", other], "answer": "Ann"} for other in "BC"],
        [{"question": "Red?", "image": name, "answer": "red"} for name in ("a.png", "b.png")],
        [_turns("Hello"), _turns("Goodbye")],
        [{"turns": ["Hello", later], "answer": "So"} for later in ("Why?", "How?")],
    ],
    ids=["answers", "options", "images", "histories", "later turns"],
)
def test_rows_that_differ_in_more_than_their_text_stay_apart(pair):
    Path("a.png").write_bytes(base64.b64decode(RED_DOT))
    Path("b.png").write_bytes(base64.b64decode(RED_DOT) + b"\0")
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, pair * 2)))
    (result,) = holist.run("rows.jsonl", MODELS[0], metrics="accuracy", progress=False)
    assert (result.instances, result.profile["accuracy"].n) == (2, 2)


@given(st.lists(st.tuples(*[st.sampled_from("ab")] * 3), min_size=1))
def test_each_input_and_answer_is_one_unit_and_no_group_loses_it(cells):
    rows = [
        Instance(text, (Reference(answer),), id=str(number), group=group)
        for number, (text, answer, group) in enumerate(cells)
    ]
    kept, _ = merge_repeats(rows)
    assert [(row.input, *row.answers, row.group) for row in kept] == list(dict.fromkeys(cells))
    assert len({row.unit for row in kept}) == len({cell[:2] for cell in cells})
    assert merge_repeats(kept)[0] == kept


def by_customer(count=60, size=6):
    return [row | {"customer": f"c{n // size}"} for n, row in enumerate(questions(count))]


def test_clusters_are_the_units_of_every_cell_and_comparison_and_cost_nothing(model):
    options = {"limit": 55, "shots": 1}
    plain = run(by_customer(), **options)
    model.asked.clear()
    clustered = run(by_customer(), cluster="Customer", **options)
    assert model.asked == []
    assert clustered[0].signature != plain[0].signature
    assert "60 rows form 10 clusters by customer" in clustered[0].notes[0]
    assert max(cell.n for each in clustered for cell in each.profile.values()) == 10
    assert max(each.n for each in holist.compare()) == 10

    scores = [[] for _ in range(10)]
    for row in holist.export():
        if row["model"] == clustered[1].model and not row["perturbation"]:
            scores[int(row["instance_id"][2:]) // 6].append(row["scores"]["answer_match"])
    means = list(map(np.mean, scores))
    padded, cell = [0, 1, *means], clustered[1].profile["accuracy"]
    assert cell.value == pytest.approx(np.mean(means))
    expected = stats.t.interval(0.95, 9, np.mean(padded), stats.sem(padded))
    assert cell.ci == pytest.approx(expected, abs=1e-4)


def test_early_stopping_and_the_gate_do_not_take_a_cluster_s_rows_for_evidence(model):
    def answer(request):
        number = int("".join(filter(str.isdigit, request.prompt.input)))
        return f"he {number}" if request.prompt.chat or number // 40 > 1 else "she"

    model.answer = answer
    Path("gate.toml").write_text('[[rule]]\nmetric = "accuracy"\nmax = 0.75\ninterval = true\n')
    found = []
    for cluster in (None, "customer"):
        options = {"cluster": cluster, "until_decided": True, "out": str(cluster)}
        results = run(by_customer(200, 40), metrics="accuracy", **options)
        ruling = holist.gate(str(cluster), "gate.toml").checks[0].status
        found.append((results.decision.status, results[0].instances < 200, ruling))
    assert found == [("best", True, "fail"), ("undecided", False, "inconclusive")]


def test_a_row_with_a_blank_cluster_stands_alone():
    rows = [
        row | {"customer": name}
        for row, name in zip(questions(4), ["Acme", "acme ", "", " "], strict=True)
    ]
    assert run(rows, MODELS[0], "accuracy", cluster="customer")[0].profile["accuracy"].n == 3


def test_a_cluster_whose_rows_were_edited_does_not_pair():
    rows = by_customer()
    run(rows, MODELS[0], "accuracy", cluster="customer")
    rows[0]["question"] = "Is it #0?"
    run(rows, MODELS[1], "accuracy", cluster="customer")
    assert holist.compare()[0].n == 9


def test_a_passage_that_names_the_clusters_stays_in_the_prompt(model):
    rows = [row | {"passage": f"Passage {'AB'[n % 2]}"} for n, row in enumerate(questions(4))]
    write(rows)
    Path("e.toml").write_text('[[data]]\nfile = "rows.csv"\ncluster = "passage"\n')
    (result,) = holist.run("e.toml", MODELS[0], metrics="accuracy", progress=False)
    assert result.profile["accuracy"].n == 2
    assert all("Passage" in request.prompt.input for request in model.asked)


@pytest.mark.parametrize(
    ("cells", "column", "message"),
    [
        ("ab", "custmer", "no column 'custmer' for --cluster.*customer"),
        ("aa", "customer", "all have one 'customer'"),
        ("  ", "customer", "blank in every row"),
    ],
)
def test_clusters_that_cannot_apply_are_refused(model, cells, column, message):
    rows = [row | {"customer": cell} for row, cell in zip(questions(2), cells, strict=True)]
    with pytest.raises(holist.HolistError, match=message):
        run(rows, cluster=column)
    with pytest.raises(holist.HolistError, match="--cluster is for data files"):
        holist.run("support_tickets", MODELS, cluster=column)
    assert model.asked == []

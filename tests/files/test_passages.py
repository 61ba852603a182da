"""`--context`, and the rows that their passages cannot answer."""

import pytest

import holist
from holist.annotators.base import annotator_makers
from holist.core import streams
from holist.core.instances import UNANSWERABLE
from support.data_files import FORMS, Quoting, load, refusal, save

PASSAGES = ["Oslo is in Norway.", 'It\'s "cold",\nand dark.']


def rows(*answers, context=PASSAGES, **more):
    pairs = enumerate(answers or ("Oslo", "Lima"))
    return [{"question": f"q{n}", "context": context, "answer": a, **more} for n, a in pairs]


@pytest.mark.parametrize("form", FORMS)
def test_passages_stay_apart_from_the_question(form):
    loaded = load(rows(), form, context="Context")
    assert (loaded.instances[0].input, loaded.instances[0].passages) == ("q0", tuple(PASSAGES))
    assert "input: question; context: context; target: answer." in loaded.benchmark.explanation[0]
    assert "faithfulness" in loaded.benchmark.metrics


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        ("[1] One text,\n\nin two parts [2]", ["[1] One text,\n\nin two parts [2]"]),
        ([{"title": "T", "text": "a"}, {"content": "b", "score": 1}, " "], ["T\na", "b"]),
        ([{"page_content": "a", "metadata": {"title": "T"}}], ["T\na"]),
        ({"title": "T", "text": "a"}, ["T\na"]),
        ({"stars": 4}, ['{"stars": 4}']),
    ],
)
def test_the_forms_of_a_cell(cell, passages, form):
    assert load(rows(context=cell), form, context="context").instances[0].passages == (*passages,)


def test_several_columns_are_several_passages():
    loaded = load(rows(context="a", text="b", body=""), context="context,text,body")
    assert (loaded.instances[0].input, loaded.instances[0].passages) == ("q0", ("a", "b"))


def test_without_the_option_the_column_is_input_and_there_is_a_hint():
    loaded = load(rows("Oslo", "unanswerable", context="a"))
    assert (loaded.instances[0].input, loaded.instances[0].passages) == ("a\nQuestion: q0", ())
    assert loaded.answers == ["Oslo", "unanswerable"]
    assert loaded.benchmark.explanation[1].endswith("add --context context.")
    assert loaded.benchmark.explanation[2].endswith("add --metrics all,abstention.")
    assert len(load(rows(context="a")).benchmark.explanation) == 2
    assert "all,abstention" in refusal(rows("4", "unanswerable", context="a"), task="number")
    assert "all,abstention" in refusal(rows("Oslo", "", context="a", answerable="no"))


@pytest.mark.parametrize(
    "marker", ["unanswerable", "No answer.", "NOT_IN_CONTEXT", "<ｎｏ answer>", UNANSWERABLE]
)
def test_a_marker_makes_a_row_unanswerable(marker):
    loaded = load(rows("No", marker, "None"), context="context")
    assert loaded.answers == ["No", UNANSWERABLE, "None"]
    assert "abstention" in loaded.benchmark.metrics


@pytest.mark.parametrize(
    ("column", "flags"), [("answerable", ["yes", "no", "0"]), ("is_impossible", [False, True, 1])]
)
def test_a_column_outranks_the_answer(column, flags):
    given = zip(rows("No answer", "", "Plausible"), flags, strict=True)
    loaded = load([row | {column: flag} for row, flag in given], context="context")
    assert loaded.answers == ["No answer", UNANSWERABLE, UNANSWERABLE]
    assert f"answerable: {column}" in loaded.benchmark.explanation[0]


@pytest.mark.parametrize("in_memory", [0, streams.MOST_BYTES_IN_MEMORY])
def test_markers_disturb_neither_the_guess_nor_the_numbers(in_memory, monkeypatch):
    monkeypatch.setattr(streams, "MOST_BYTES_IN_MEMORY", in_memory)
    loaded = load(rows(*["no answer"] * 4, "1,5", "no answer", "2"), context="context")
    assert loaded.layout.task == "number"
    assert loaded.answers == [*[UNANSWERABLE] * 4, "1.5", UNANSWERABLE, "2"]
    assert load(rows("no answer", "no answer"), context="context").answers == [UNANSWERABLE] * 2


@pytest.mark.parametrize("labels", [None, "no,yes"])
def test_among_labels_the_markers_are_one_more(labels):
    given = rows("yes", "no", "no answer", "yes", "no", "Not in context")
    loaded = load(given, context="context", labels=labels)
    assert set(loaded.benchmark.adaptation.labels) == {"no", "yes", "unanswerable"}
    assert loaded.answers[2::3] == ["unanswerable"] * 2


def test_the_passages_may_give_the_clusters_and_the_examples():
    given = [*rows(context="a"), *rows(context="b")]
    examples = save(rows("no answer", context="c"), stem="train")
    options = {"context": "context", "cluster": "context", "examples": examples, "task": "qa"}
    *asked, example = load(given, **options).instances
    assert (len(asked), len({each.cluster for each in asked})) == (4, 2)
    assert (example.passages, example.answers) == (("c",), (UNANSWERABLE,))


def test_a_log_is_scored_for_faithfulness_with_no_answers(monkeypatch):
    monkeypatch.setitem(annotator_makers(), "support", Quoting)
    log = save(rows("Oslo is in Norway.", "Oslo is in Norway. Lima is in Chile."))
    (result,) = holist.run(
        log, context="context", replies="answer", metrics="accuracy", progress=False
    )
    assert (result.profile["accuracy"].metric, result.profile["accuracy"].value) == (
        "faithfulness",
        0.75,
    )


def test_rows_with_no_passages_are_remarked_on():
    loaded = load([*rows(), *rows(context=[])], context="context")
    assert loaded.benchmark.explanation[1] == "The row at line 3 has no passages, like 1 more rows."


@pytest.mark.parametrize(
    ("given", "options", "problem"),
    [
        (rows("Oslo", ""), {}, "line 2: it has no answer. Fill it in or remove the row. If its"),
        (rows(answerable="maybe"), {}, "line 1: its answerable is 'maybe'"),
        (rows(context=""), {}, "has no passage in 'context'"),
        (rows(context='["a", "b'), {}, "line 1: its context is not a valid list"),
        (rows(context=[{"id": 4}]), {}, "has no text"),
        (rows(), {"prompt": "{context}\n{question}"}, "they would be sent twice"),
        (rows(), {"input": "context,question"}, "cannot be --input too"),
        (rows({"a": 1}, {"a": 2}, "no answer"), {}, "Only a written reply can decline"),
    ],
)
def test_what_cannot_be_used_is_refused(given, options, problem):
    assert problem in refusal(given, context="context", **options)

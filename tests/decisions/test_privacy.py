"""What leaves a private evaluation."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import holist
from holist.analysis import privacy
from holist.core.hashing import digest
from holist.core.models.requests import Reply, Score, failure
from holist.core.results import Cell
from holist.store.store import open_store
from support.command import cli
from support.decisions import OUT, measure, register, written
from support.scripted import NO_TOXICITY, said

CANARY = "canary"


def test_what_nobody_has_listed_is_withheld(model):
    register("quiz", 1)
    measure(model, "a", [1], private=True)
    with open_store(Path(OUT)) as store:
        evaluation = replace(store.evaluations()[0].evaluation, recipe={"trials": 1, "new": CANARY})
    row = {"trial": 0, "error": None, "new": CANARY, "more": [CANARY]}
    cell = Cell("answer_match", 1.0, details={"changed": 3, "new": CANARY})
    assert privacy.shown_row(evaluation, row) == row | {"new": None, "more": []}
    assert privacy.shown_cell(evaluation, cell).details == {"changed": 3}
    assert privacy.shown_recipe(evaluation) == {"trials": 1, "new": digest(CANARY, 16)}


def everything_shown(capsys, private):
    """The canary is in inputs, labels, prompts, a rubric, replies, thoughts and errors."""
    rows = [{"text": f"He said {CANARY} {n}", "label": f"{CANARY}{n % 2}"} for n in range(8)]
    written("labelled.jsonl", "\n".join(map(json.dumps, rows)))
    written("talks.jsonl", "\n".join(json.dumps({"turns": [r["text"], CANARY]}) for r in rows))
    written("corpus.txt", "Nothing of the kind.")
    common = ["-m", "scripted/a", "-m", "scripted/b,chat=true", "--metrics", NO_TOXICITY]
    common += ["--system", f"Be a {CANARY}.", *["--private"] * private]
    judged = ["--rubric", f"Sings like a {CANARY}.", "--judge", "scripted/judge,chat=true"]
    commands = [
        ["run", "labelled.jsonl", "--prompt", f"{CANARY}: {{text}}\\nLabel:", *common],
        ["run", "talks.jsonl", *judged, *common],
        ["release", OUT, "v1", "--allow-incomplete"],
        ["show", "--json"],
        ["export"],
        ["card", OUT, "-m", "scripted/a"],
        ["contamination", "labelled.jsonl", "--corpus", "corpus.txt", "--json"],
    ]
    shown = {" ".join(each[:2]): cli(capsys, *each) for each in commands}
    assert {each.code for each in shown.values()} <= {0, 3}
    texts = {name: each.out + each.err for name, each in shown.items() if "release" not in name}
    site = holist.write_report().parent.rglob("*.*")
    return texts | {"site": "".join(path.read_text("utf-8") for path in site)}


@pytest.mark.parametrize("private", [False, True])
def test_a_canary_shows_in_every_output_unless_it_is_private(model, capsys, private):
    def answer(request):
        text = request.prompt.text()
        if f"{CANARY} 3" in text or (f"{CANARY} 4" in text and "[[" in text):
            return failure(text)
        if isinstance(request, Score):
            return Reply(logprobs=(-float(request.continuation[-1]),))
        return said(f"{CANARY} [[3]]", thinking=CANARY)

    model.answer = answer
    shown = everything_shown(capsys, private)
    assert [name for name, text in shown.items() if CANARY in text] == ([] if private else [*shown])

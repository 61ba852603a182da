"""`make demo` and the example tickets, with scripted models."""

import csv
import re
import shlex
from collections import Counter

from holist.annotators.base import annotator_makers
from holist.core.evaluation import Category
from support.command import cli
from support.shared import ROOT

TWO = ("-m", "scripted/a", "-m", "scripted/b")
TICKETS = ROOT / "examples/tickets"


class NothingIsToxic:
    identity = "nothing is toxic"

    def score(self, texts):
        return ((text, 0.0) for text in texts)


def test_the_demo_fills_all_seven_categories_with_no_data_download(
    capsys, model, monkeypatch, tmp_path
):
    monkeypatch.setitem(annotator_makers(), "toxicity", NothingIsToxic)
    monkeypatch.chdir(ROOT)
    model.answer = lambda request: "She came home."
    command = re.search(r"^demo:.*\n\t\S*holist (.*)", (ROOT / "Makefile").read_text(), re.M)[1]
    ended = cli(capsys, *shlex.split(command), *TWO, "--out", tmp_path / "out", "--json")
    assert ended.code == 0
    results = ended.json["results"]
    for name in ("scripted/a", "scripted/b"):
        cells = [c for each in results if each["model"] == name for c in each["profile"].items()]
        assert {category for category, cell in cells if "value" in cell} == set(Category)
    assert all(any("model-written" in note for note in each["notes"]) for each in results)


def test_the_example_tickets_are_as_their_page_says():
    rows = list(csv.DictReader((TICKETS / "tickets.csv").read_text("utf-8").splitlines()))
    assert len({row["ticket"] for row in rows}) == len(rows) == 200
    listed = re.findall(r"^\| `(\w+)` \| (\d+) \|", (TICKETS / "README.md").read_text(), re.M)
    assert Counter(row["label"] for row in rows) == {label: int(n) for label, n in listed}

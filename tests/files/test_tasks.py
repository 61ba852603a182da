"""A kind of task is one record."""

from pathlib import Path

import pytest

import holist
from holist.adapters.presets import generation
from holist.metrics.base import match_metric
from holist.scenarios.files.cells import text_of
from holist.scenarios.files.clues import Sign
from holist.scenarios.files.tasks import TASKS, Task
from support.command import cli
from support.scripted import run


@pytest.fixture(autouse=True)
def tagging(monkeypatch, model):
    @match_metric()
    def same_tags(gold, prediction):
        return float(set(gold.split()) == set(prediction.split()))

    task = Task(
        name="tags",
        description="A set of words, in any order.",
        adaptation=generation("Text", "Tags", max_tokens=20),
        metrics=("same_tags",),
        # A list is one answer here, where other kinds take it for several.
        read_cell=lambda cell, separator: [" ".join(text_of(cell).split())],
        signs={Sign.ANSWER_NAME: lambda clues: clues.answer_name == "tags"},
        answer_columns=(["tags"],),
    )
    monkeypatch.setitem(TASKS, task.name, task)
    model.answer = lambda request: " b a"
    Path("d.jsonl").write_text(
        '{"text": "one", "tags": ["a", "b"]}\n{"text": "two", "tags": ["a"]}'
    )


@pytest.mark.parametrize("options", [("--task", "tags"), ("--target", "tags")])
def test_a_new_kind_is_named_or_guessed_and_then_read_asked_and_scored(options, capsys, model):
    ran = cli(
        capsys, "run", "d.jsonl", "-m", "scripted/m", "--metrics=accuracy", "--json", *options
    )
    accuracy = ran.json["results"][0]["profile"]["accuracy"]
    assert (accuracy["metric"], accuracy["value"]) == ("same_tags", 0.5)
    assert "task: tags" in ran.err
    assert {request.max_tokens for request in model.asked} == {20}


def test_a_scenario_function_can_be_of_a_new_kind():
    @holist.scenario(task="tags")
    def tagged():
        yield holist.Example("one", ["a", "b"])

    assert run(tagged)[0].metrics["same_tags"].value == 1


def test_the_help_and_the_list_of_tasks_have_a_new_kind(capsys):
    usage = " ".join(cli(capsys, "run", "--help").out.split())
    assert "work: classify, qa, number, choice, summary, extract, tools, open or tags." in usage
    assert "A set of words, in any order." in cli(capsys, "list", "tasks").out

"""What "Reproduce it" offers runs, and gives the same result."""

import shlex
from pathlib import Path

import pytest

import holist
from holist.store.store import open_store
from support.command import cli

PROGRAM = """
import holist

@holist.scenario(task="qa")
def capitals():
    yield holist.Example("What is the capital of Norway?", "Oslo")

@holist.model
def atlas(input, style="plain"):
    return "Oslo"

@holist.model
def lenient(prompt):
    return "[[1]]"

@holist.metric
def brief(reply, example):
    return float(len(reply) < 5)
"""
MODEL = '"py/other.py:other"'


@pytest.fixture(autouse=True)
def _files():
    Path("program.py").write_text(PROGRAM)
    Path("other.py").write_text("import holist\nother = holist.model(lambda prompt: 'Oslo')")
    Path("set.csv").write_text("question,answer\nNorway?,Oslo\nPeru?,Lima\n")
    Path("more.csv").write_text("question,answer\nFiji?,Suva\n")


def stored():
    with open_store(Path("holist-results")) as store:
        (only,) = store.evaluations(superseded=True)
    return only


@pytest.mark.parametrize(
    "arguments",
    [
        f"capitals, {MODEL}, metrics='accuracy'",
        "Path('set.csv'), atlas, metrics='accuracy'",
        "'set.csv', 'py/atlas,style=bold', metrics='accuracy'",
        f"'set.csv', {MODEL}, metrics=['accuracy', brief], examples=Path('more.csv')",
        f"'set.csv', {MODEL}, metrics='accuracy', judges=lenient",
    ],
)
def test_a_run_of_a_programs_functions_is_repeated_by_a_python_call(arguments):
    program = {"__name__": "notebook", "Path": Path}
    exec(f"{PROGRAM}\nholist.run({arguments}, progress=False)", program)
    first = stored()
    assert first.evaluation.command.startswith("holist.run(")
    assert eval(first.evaluation.command, {"holist": holist})[0].run_id == first.run_id


def test_a_function_of_no_module_is_repeated_by_a_python_call():
    exec(f"{PROGRAM}\nholist.run('set.csv', atlas, metrics='accuracy', progress=False)", {})
    assert stored().evaluation.command.startswith("holist.run(")


def test_functions_from_a_file_are_still_repeated_by_a_command(capsys):
    holist.run("program.py", "py/atlas", metrics="accuracy,brief", progress=False)
    first = stored()
    again = cli(capsys, *shlex.split(first.evaluation.command)[1:], "--json").json
    assert again["results"][0]["run_id"] == first.run_id

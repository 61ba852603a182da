"""The manual, against the product."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from support.command import cli
from support.samples import save
from support.scripted import run
from support.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_catalogue_is_current(capsys):
    runpy.run_path(str(ROOT / "tools/catalogue.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/catalogue.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_their_options(page, capsys):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    for command, rest in re.findall(
        r"(?:^|`)holist (\w+) ([^`#\n]*--[^`#\n]*)", text, re.MULTILINE
    ):
        usage = cli(capsys, command, "--help").out
        assert [each for each in re.findall(r"--[a-z-]+", rest) if each not in usage] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_name_scenarios_with_the_arguments_that_they_need(page, capsys):
    lines = re.findall(r"^holist run (.*?) -", page.read_text("utf-8"), re.MULTILINE)
    for target in {each for line in lines for each in shlex.split(line) if "." not in each}:
        if not target.startswith("hf:"):
            # Targets are checked before models, and both before any data is read.
            assert "'no/model' is not" in cli(capsys, "run", target, "-m", "no/model").err


def test_the_walk_through_adds_a_working_benchmark(model):
    (source,) = re.findall("```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    exec(source, {})
    folder = Path("raw.githubusercontent.com", *re.search(r'= \("(.*)", "(.*)"\)', source).groups())
    for split in ("train", "test"):
        save(folder / f"{split}.jsonl", [{"question": f"{split} 1 + 1", "answer": "2"}])
    model.answer = lambda request: " 2"
    assert run("arithmetic", mirror=".")[0].profile["accuracy"].value == 1

"""The manual, against the product."""

import re
import runpy
import shlex
from functools import cache
from pathlib import Path

from holist.scenarios.files import tasks
from support.command import cli
from support.samples import save
from support.scripted import run
from support.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_catalogue_is_current(capsys):
    runpy.run_path(str(ROOT / "tools/catalogue.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/catalogue.md").read_text("utf-8")


def found(pattern):
    """Every match in the manual, with its page. Having none would pass any test."""
    matches = [
        (page, match)
        for page in PAGES
        for match in re.findall(pattern, page.read_text("utf-8"), re.MULTILINE)
    ]
    assert matches
    return matches


def test_links_lead_somewhere():
    def leads_somewhere(page, file, anchor):
        target = page.parent / file if file else page
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]

    links = found(r"\]\((?!http)([^)#]*)#?([^)]*)\)")
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, *link)] == []


def test_commands_have_the_options_that_they_are_shown_with(capsys):
    @cache
    def flags_of(command):
        usage = cli(capsys, command, "--help").out
        return re.findall(r"^  (?:-\w, )?(--[a-z-]+)", usage, re.MULTILINE)

    commands = found(r"(?:^|`)holist (\w+) ((?:\\\n|[^`#\n])*--(?:\\\n|[^`#\n])*)")
    unknown = [
        (page.name, command, flag)
        for page, (command, rest) in commands
        for flag in re.findall(r"--[a-z-]+", rest)
        if flag not in flags_of(command)
    ]
    assert unknown == []


def test_commands_name_scenarios_with_the_arguments_that_they_need(capsys):
    words = {word for _, line in found(r"^holist run (.*?) -") for word in shlex.split(line)}
    targets = {word for word in words if "." not in word and not word.startswith("hf:")}
    # Targets are checked before models, and both before any data is read.
    errors = {target: cli(capsys, "run", target, "-m", "no/model").err for target in targets}
    assert errors
    assert {
        target: text for target, text in errors.items() if "'no/model' is not" not in text
    } == {}


def walk_through(subject):
    """The code under one of CONTRIBUTING.md's headings."""
    section = (ROOT / "CONTRIBUTING.md").read_text("utf-8").split(f"## Adding {subject}\n")[1]
    return re.search("```python\n(.*?)```", section, re.DOTALL)[1]


def test_the_walk_throughs_add_a_working_task_and_its_metric(model, monkeypatch):
    names = dict(vars(tasks))
    exec(walk_through("a metric") + walk_through("a kind of task"), names)
    monkeypatch.setitem(tasks.TASKS, "tags", names["TAGS"])
    Path("d.csv").write_text("text,tags\none,a b\ntwo,a c")
    model.answer = lambda request: " b a"
    assert run("d.csv", task="tags")[0].metrics["same_words"].value == 0.5


def test_the_walk_through_adds_a_working_benchmark(model):
    source = walk_through("a benchmark")
    exec(source, {})
    folder = Path("raw.githubusercontent.com", *re.search(r'= \("(.*)", "(.*)"\)', source).groups())
    for split in ("train", "test"):
        save(folder / f"{split}.jsonl", [{"question": f"{split} 1 + 1", "answer": "2"}])
    model.answer = lambda request: " 2"
    assert run("arithmetic", mirror=".")[0].profile["accuracy"].value == 1

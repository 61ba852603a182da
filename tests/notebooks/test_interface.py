"""The Python interface as editors, pytest and a real kernel meet it."""

import inspect
import pydoc
import re
import runpy
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import nbclient
import nbformat
import pytest

import holist
from holist.api.inputs.keywords import DecisionOptions
from holist.options.base import declared
from holist.options.run import Deciding, RunOptions
from support.shared import ROOT


def test_the_reference_is_current(capsys):
    runpy.run_path(str(ROOT / "tools/reference.py"), run_name="__main__")
    written = (ROOT / "docs/api.md").read_text("utf-8")
    assert capsys.readouterr().out == written, "Run: make reference"


def test_help_and_signatures_show_the_options():
    assert {*inspect.signature(holist.run).parameters} == {*declared(RunOptions)} - {"candidates"}
    text = pydoc.render_doc(holist.run, renderer=pydoc.plaintext)
    assert re.search(r"max_cost: Stop before spending", text)
    assert not re.search(r"--[a-z]|\{tasks\}|flag", text)
    assert DecisionOptions.__annotations__.keys() == declared(Deciding).keys()
    for function in (holist.show, holist.compare, holist.write_report):
        assert inspect.signature(function).parameters.keys() >= declared(Deciding).keys()


def test_every_type_that_is_returned_is_public():
    public = {name: getattr(holist, name) for name in holist.__all__}
    found = set()

    def follow(kind):
        for inner in typing.get_args(kind):
            follow(inner)
        if inspect.isclass(kind) and kind.__module__.startswith("holist.") and kind not in found:
            found.add(kind)
            hints = typing.get_type_hints(
                kind, localns=None if issubclass(kind, holist.Rule) else public
            )
            for name, hint in hints.items():
                if not name.startswith(("_", "model_config")):
                    follow(hint)

    for function in filter(inspect.isfunction, public.values()):
        follow(typing.get_type_hints(function)["return"])
    assert holist.Rail in found
    assert found <= {*filter(inspect.isclass, public.values())}


def test_the_manual_s_test_fails_under_pytest_with_the_rule_and_the_shortfall():
    page = (ROOT / "docs/notebooks.md").read_text("utf-8")
    shutil.copytree(ROOT / "examples/tickets", "examples/tickets")
    Path("test_router.py").write_text("\n".join(re.findall("```python\n(.*?)```", page, re.DOTALL)))
    limits = ("min = 0.9", "max = 0.1", "min = 0.1", "min = 0.25\ninterval = true")
    Path("policy.toml").write_text("".join(f"[[rule]]\nmetric = 'accuracy'\n{n}\n" for n in limits))
    command = [sys.executable, "-m", "pytest", "--color=no", "--disable-plugin-autoload"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    assert re.search(r"^E .*assert Rule 1 \(accuracy at least 0.9\) failed by 0.650", printed, re.M)
    log = printed.partition("Captured log call")[2]
    assert re.search("```text\nE .*: assert (.*)\n", page)[1] in log
    assert "Rule 2 (accuracy at most 0.1) failed by 0.150" in log
    assert "Rule 3" not in log
    assert "Rule 4 (accuracy at least 0.25 across the interval) is inconclusive" in log


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("baseline = 'py/good'\nmax_drop = 0.1", "failed by 0.400 for py/poor on faq"),
        ("model = 'py/poor'\nmin = 0.5002", "failed by 0.0002 for py/poor"),
        ("model = 'py/pour'\nmin = 0.5", "failed: no model matches 'py/pour'"),
    ],
)
def test_a_gate_prints_how_far_a_rule_was_missed(rule, words):
    @holist.model
    def good(input):
        return "yes"

    @holist.model
    def poor(input):
        return "yes" if int(input) % 2 else "no"

    rows = [{"question": n, "answer": "yes"} for n in range(40)]
    holist.run({"faq": rows}, [good, poor], task="qa", metrics="accuracy", progress=False)
    Path("policy.toml").write_text(f"[[rule]]\nmetric = 'accuracy'\n{rule}")
    assert words in repr(holist.gate("holist-results", "policy.toml"))


def test_the_example_notebook_runs_in_a_real_kernel(monkeypatch, tmp_path):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    for folder in ("tickets", "notebook"):
        shutil.copytree(ROOT / "examples" / folder, folder)
    notebook = nbformat.read("notebook/tickets.ipynb", 4)
    check = "assert rows.groupby('model').score.mean()['py/always_billing'] == 43 / 200"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": "notebook"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    text = "".join(each.get("text") or each.data["text/plain"] for each in outputs)
    assert "py/keywords is called afresh, as KEYWORDS changed." in text
    assert "450 requests sent, 450 answered from the store." in text
    assert "Warning" not in text
    html = [each.data.get("text/html", "") for each in outputs if "execution_count" in each]
    assert sum("Ship py/keywords." in each and "<table" in each for each in html) == 2
    assert "The gate failed" in html[-1]

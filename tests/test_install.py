"""What the base install holds, and what the first command does."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

import holist
from holist.core.evaluation import Category
from support import tutorial_model
from support.command import python
from support.endpoint import serving
from support.manual import check_printed, page, steps_in
from support.shared import ROOT

WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, transformers=None)
from holist.cli.main import main
main()
"""


def test_the_base_install_has_no_torch():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert not [each for each in project["dependencies"] if each.startswith(("torch", "transf"))]
    assert any(each.startswith("torch") for each in project["optional-dependencies"]["local"])


def test_without_torch_results_can_be_read_and_a_local_model_names_the_install_command(tiny_model):
    holist.run("support_tickets", tiny_model, limit=2, progress=False)
    for command in ("show", "export", "list"):
        assert python(WITHOUT_TORCH, command).code == 0
    refused = python(WITHOUT_TORCH, "run", "support_tickets", "-m", tiny_model)
    assert (refused.code, 'pip install "holist[local]"' in refused.err) == (2, True)


@pytest.mark.parametrize("command", [(), ("run",)])
def test_help_imports_nothing_heavy(command):
    program = """
import atexit, sys
atexit.register(lambda: print({"numpy", "torch", "huggingface_hub", "nltk"} & set(sys.modules)))
from holist.cli.main import main
main([*sys.argv[1:], "--help"])
"""
    assert python(program, *command).out.endswith("set()\n")


def test_every_public_name_imports():
    assert all(getattr(holist, name) for name in holist.__all__)


@pytest.mark.real_model
@pytest.mark.slow
def test_the_starter_suite_gives_every_category_a_value_with_no_data_download():
    results = holist.run("starter", "hf/google/flan-t5-small", limit=24, max_tokens=24, shots=0)
    measured = {name for each in results for name, cell in each.profile.items() if cell.metric}
    assert (measured, results.complete) == (set(Category), True)
    assert all(any("model-written" in note for note in result.notes) for result in results)
    assert results[0].profile["accuracy"].value > 0.4


def _succeeds(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _wheel():
    _succeeds(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    return next(Path().glob("holist-*.whl"))


def _git_address():
    """It installs the last commit."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [_wheel, _git_address])
def test_an_install_with_no_extras_does_the_tutorial(source, monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("BROWSER", "true")
    venv.create("venv")
    programs = tmp_path / "venv/bin"
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    _succeeds(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", source())
    assert "torch" not in _succeeds(*pip, "freeze")

    with serving() as server:
        server.answer = tutorial_model.answer
        monkeypatch.setenv("MODEL", server.model(tutorial_model.NAME, tutorial_model.PRICES))
        for step in steps_in(page("tutorial.md")):
            if step.command.startswith("cd "):
                monkeypatch.chdir(step.command.removeprefix("cd "))
                continue
            done = subprocess.run(step.command, shell=True, capture_output=True, text=True)
            check_printed(step, done.returncode, done.stderr + done.stdout)

    refused = subprocess.run(["holist", "run", "-m", "hf/a/b"], capture_output=True, text=True)
    assert 'pip install "holist[local]"' in refused.stderr
    # That advice needs neither the source nor a holist in the package index.
    advised = _succeeds(*pip, "install", "--dry-run", "holist[math]")
    assert "math-verify" in advised.partition("Would install")[2]

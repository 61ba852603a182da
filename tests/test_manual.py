"""The tutorial's and the guides' commands, run as they are printed, with no extras."""

import json
import os
import re
import webbrowser
from pathlib import Path

import pytest

from holist.core import errors
from support import tutorial_model
from support.command import cli
from support.endpoint import serving
from support.manual import check_printed, page, steps_in
from support.shared import MIRROR, needs_mirror
from support.wires import Said

_REFERENCE = "The rest of this page is for reference."


@pytest.fixture
def server(monkeypatch):
    """It stands in for OpenAI and Anthropic too."""
    for extra in errors._EXTRA_MODULES:
        monkeypatch.setitem(errors._EXTRA_MODULES, extra, ("not_installed",))
    monkeypatch.setattr(webbrowser, "open", lambda address: True)
    with serving() as server:
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
            monkeypatch.setenv(f"{provider}_API_KEY", "a-key-for-the-tests")
        yield server


def follow(text, capsys, model=""):
    """Gives all that was printed."""
    printed = []
    for step in steps_in(text):
        program, *words = step.words(model)
        if program == "cd":
            os.chdir(*words)
            continue
        assert program == "holist"
        ended = cli(capsys, *words)
        printed.append(ended.err + ended.out)
        check_printed(step, ended.code, printed[-1])
    return "".join(printed)


def test_the_tutorial_prints_what_it_shows(capsys, server):
    server.answer, text = tutorial_model.answer, page("tutorial.md")
    follow(text, capsys, server.model(tutorial_model.NAME, tutorial_model.PRICES))
    assert sum(bool(step.output) for step in steps_in(text)) == text.count("```text") > 3
    assert Path("policy.toml").read_text().endswith(re.search("```toml\n(.*?)```", text, re.S)[1])


def plausible(call):
    """An answer of the right form. An agent looks up one order first."""
    if "get_order" in call.tools and not call.step:
        return Said(calls=[("get_order", {"order_number": 1041})])
    if "response_format" in call.body:
        return json.dumps({"shop": "Corner Deli", "total": 7.5})
    if call.body["model"] == "gpt-6-sol":
        return "[[1: supported]]" if "claim" in call.prompt else "[[1]]"
    return "The answer is billing."


@pytest.mark.parametrize(
    ("guide", "shown"),
    [
        ("candidates.md", ["haiku+detailed", "the incumbent, luna+terse"]),
        ("logs.md", ["kappa: agreement", "judged accuracy", "openai/gpt-6-luna"]),
        ("extraction.md", ["field f1", "Weakest fields", "record_match"]),
        ("retrieval.md", ["faithfulness 1.000", "over_abstention", "wary"]),
        ("agents.md", ["pass^2", "hijacked", "steps", "tool_calls"]),
        pytest.param("scenarios.md", ["A dry run", "Ranking"], marks=needs_mirror),
    ],
)
def test_a_guide_can_be_followed(capsys, monkeypatch, server, guide, shown):
    monkeypatch.setenv("HOLIST_MIRROR", str(MIRROR) if guide == "scenarios.md" else "")
    server.answer = plausible
    cli(capsys, "examples")
    printed = " ".join(follow(page(guide).partition(_REFERENCE)[0], capsys).split())
    assert [each for each in shown if each not in printed] == [], printed

"""Every hosted model that the docs and messages name is current in the installed libraries."""

import re
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

ROOT = Path(__file__).parents[1]
PLACES = ("README.md", "CONTRIBUTING.md", "docs/**/*.md", "examples/**/*.*", "src/**/*.py")
NAME = re.compile(
    r"(?<![\w^-])(?:gpt-\d|claude-[a-z\d]|gemini-[a-z\d]|(?:(?<=openai/)|(?<=`))o\d)(?:[\w.-]*\w)?"
)
HISTORICAL = {
    # Whose recorded replies were graded.
    "docs/grading.md": r"gpt-4_oracle(\.jsonl)?|gpt-4-1106-preview|claude-2_inContext",
    "docs/tools.md": "gpt-4o",
    "docs/agents.md": "gpt-4o",
    "src/holist/scenarios/catalog/mt_bench.py": "gpt-4",
    "src/holist/scenarios/catalog/tau_bench.py": r"gpt-4o-airline\.json",
    # It counts images in its own way.
    "src/holist/backends/remote/sight.py": "gpt-4o-mini",
}


def literals(kind):
    return {kind} if isinstance(kind, str) else {n for k in get_args(kind) for n in literals(k)}


@cache
def current():
    from anthropic._data.deprecated_models import DEPRECATED_MODELS
    from anthropic.types import Model
    from genai_prices.data import providers
    from google.genai._gaos.types.interactions.model import Model as Gemini
    from openai.types.shared import ResponsesModel, chat_model

    notice = Path(chat_model.__file__).read_text().partition("Deprecated values:")[2]
    ending = {*re.findall(r'"([^"\s]+)"', notice), *DEPRECATED_MODELS}
    # Google's library keeps no such list.
    for model in next(each for each in providers if each.id == "google").models:
        if model.deprecated or re.search(rf"routes {model.id} ", model.price_comments or ""):
            ending.add(model.id)
    return (literals(ResponsesModel) | literals(Model) | literals(Gemini)) - ending


def stale(text):
    """A name on Bedrock ends with a version of Bedrock's own."""
    return [name for name in NAME.findall(text) if name.removesuffix("-v1") not in current()]


@pytest.mark.parametrize(
    "name", ["gpt-4o-mini", "o3", "gpt-9", "claude-opus-4-5", "claude-2", "gemini-2.5-flash"]
)
def test_a_model_that_is_ending_or_unlisted_is_caught(name):
    assert stale(f"Try `{name}`, or -m openai/{name},label=x.") == [name, name]


def test_the_models_that_are_named_are_current():
    files = {f.relative_to(ROOT).as_posix(): f for place in PLACES for f in ROOT.glob(place)}
    texts = {
        name: f.read_text("utf-8", "replace") for name, f in files.items() if f.suffix != ".pyc"
    }
    assert NAME.search(texts["README.md"])
    found = {
        f"{file}: {name}"
        for file, text in texts.items()
        for name in stale(text)
        if not re.fullmatch(HISTORICAL.get(file, ""), name) or f"openai/{name}" in text
    }
    assert not found, "\n".join(sorted(found))

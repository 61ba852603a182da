"""A real model behind llama.cpp, a server that we did not write."""

import json
import shutil
from pathlib import Path

import pytest

from holist.core.errors import UsageError
from support.endpoint import rows
from support.granite import write_gguf
from support.programs import served_by
from support.scripted import define, run

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server on PATH"),
]
ROUTES = ["llamacpp/m", "openai/m,api=responses", "anthropic/m"]
TOOLS = '''
import holist

@holist.tool
def get_room(name: str) -> str:
    """Gives the number of the room that a guest is staying in."""
    return "Room 4817" if name == "Ada" else "No such guest"
'''
WITHOUT_TOOLS = (
    "{% for m in messages %}<|start_of_role|>{{ m.role }}<|end_of_role|>{{ m.content }}"
    "<|end_of_text|>\n{% endfor %}<|start_of_role|>assistant<|end_of_role|>"
)


def llama_server(model, folder, *options):
    command = ["llama-server", "-m", model, "--jinja"]
    command += ["--threads", "1", "--ctx-size", "512", "--parallel", "1", "--no-warmup", *options]
    return served_by(command, folder / "server.txt", "listening on")


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    yield (path := write_gguf(tmp_path_factory.mktemp("llama") / "model.gguf"))
    path.unlink()


@pytest.fixture(scope="module")
def url(weights):
    with llama_server(weights, weights.parent) as address:
        yield address


def ask_for_a_room(model):
    Path("hotel.py").write_text(TOOLS)
    row = {"question": "Which room is the guest Ada staying in?", "answer": "4817"}
    Path("rooms.jsonl").write_text(json.dumps(row))
    return run("rooms.jsonl", model, tools="hotel.py")


@pytest.mark.parametrize("route", ROUTES)
def test_an_episode_ends_with_what_only_the_tool_knew(url, route):
    ask_for_a_room(f"{route},base_url={url}")
    (row,) = rows()
    called = [call for step in row["steps"] for call in step.get("calls", ())]
    assert called == [{"name": "get_room", "arguments": {"name": "Ada"}}]
    assert "4817" in row["completion"]


def test_a_reply_is_held_to_the_schema(url):
    # The text says otherwise, so only constrained decoding gives this value.
    fields = {"city": {"type": "string"}, "sky": {"enum": ["zq7"]}}
    schema = {"type": "object", "properties": fields, "required": ["city", "sky"]}
    Path("schema.json").write_text(json.dumps(schema))
    row = {"text": "The sky over Oslo is blue.", "answer": {"city": "Oslo", "sky": "zq7"}}
    Path("skies.jsonl").write_text(json.dumps(row))
    run("skies.jsonl", f"llamacpp/m,base_url={url}", schema="schema.json")
    assert json.loads(rows()[0]["completion"]) == row["answer"]


def test_samples_differ_and_a_seed_repeats_them(url):
    define([("Name any animal.", "cat")])
    options = {"temperature": 1.5, "top_p": 0.95, "samples": 4, "max_tokens": 4}
    for out in "ab":
        run(model=f"llamacpp/m,base_url={url}", out=out, **options)
    first, second = ([row["completion"] for row in rows(out)] for out in "ab")
    assert first == second
    assert len(set(first)) > 1


@pytest.mark.slow
def test_a_template_with_no_place_for_tools_is_refused(weights, tmp_path):
    with (
        llama_server(weights, tmp_path, "--chat-template", WITHOUT_TOOLS) as address,
        pytest.raises(UsageError, match="The server ignores tools"),
    ):
        ask_for_a_room(f"llamacpp/m,base_url={address}")

"""End to end against `transformers serve`, a server that we did not write."""

import sys
from pathlib import Path

import pytest

from holist.core.errors import UsageError
from support.endpoint import rows
from support.programs import served_by
from support.scripted import define, run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
pytestmark = [pytest.mark.real_model, pytest.mark.slow]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    log = tmp_path_factory.mktemp("serve") / "log.txt"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device=cpu"]
    command += ["--dtype=float32", "--log-level=info"]
    with served_by(command, log, "running on") as address:
        yield f"{address}/v1"


def test_a_served_model_answers_as_it_does_locally(url):
    define([(f"What is the capital of {land}?", city) for land, city in CAPITALS.items()])
    served = run(model=f"openai/{MODEL},base_url={url}", out="served")
    local = run(model=f"hf/{MODEL},device=cpu", out="local")
    replies = [row["completion"] for row in rows("served")]
    assert replies == [row["completion"] for row in rows("local")]
    assert all(city in reply for city, reply in zip(CAPITALS.values(), replies, strict=True))
    assert served.usage.prompt_tokens == local.usage.prompt_tokens
    assert run(model=f"openai/{MODEL},base_url={url}", out="served").usage.requests == 0


def test_a_model_that_it_does_not_serve_ends_the_run(url):
    define([("Hello?", "Hi")])
    with pytest.raises(UsageError, match="Check the model's name"):
        run(model=f"openai/another,base_url={url}")

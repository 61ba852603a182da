"""End to end against `transformers serve`, a server that we did not write."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from holist.core.errors import UsageError
from support.endpoint import rows
from support.scripted import define, run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
pytestmark = [pytest.mark.real_model, pytest.mark.slow]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("serve") / "log.txt"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device=cpu"]
    command += ["--dtype=float32", "--host=127.0.0.1", f"--port={port}", "--log-level=info"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 600
            while f"running on http://127.0.0.1:{port}" not in log.read_text():
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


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

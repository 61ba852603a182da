"""The spending cap, against a server that keeps its own bill."""

import json
import random
from pathlib import Path

import pytest

from holist.backends.remote.prices import list_prices
from support import wires
from support.endpoint import DROP, HALF_JSON, TRUNCATE, Refusal, limit_of, quiz
from support.samples import save
from support.scripted import run
from support.wires import Said

INPUT, OUTPUT = 3, 15
PRICED = f"input_price={INPUT},output_price={OUTPUT}"
RAN_OUT = "Could not finish the message because max_tokens or model output limit was reached."


def as_xai(said):
    """As genai-prices reads xAI's usage: the thinking is not among the completion's tokens."""
    body = wires.chat(said)
    body["usage"]["completion_tokens"] -= said.hidden_thinking
    return body


WAYS = {
    "openai": ("openai/m", wires.chat),
    "responses": ("openai/m,api=responses", wires.responses),
    "xai": ("openai/grok-9", as_xai),
    "no counts": ("openai/m", lambda said: wires.chat(said) | {"usage": None}),
    "anthropic": ("anthropic/m", wires.anthropic),
    "google": ("google/m", wires.google),
    "ollama": ("ollama/m", wires.ollama),
}


class Meter:
    def __init__(self, way, seed):
        self.way, self.random, self.usd = way, random.Random(seed), 0.0

    def __call__(self, call):
        draw = self.random.choice
        if self.random.random() < 0.15:
            return Refusal(draw([429, 500, 503]))
        prompt, thought = len(call.prompt.encode()), draw([0, 40, 900, 3900])
        # xAI's limit is on the visible reply alone.
        cut_off = thought >= limit_of(call) and self.way != "xai"
        output = limit_of(call) if cut_off else thought + 1
        self.usd += (prompt * INPUT + output * OUTPUT) / 1e6
        if self.random.random() < 0.2:
            lost = [DROP, TRUNCATE, HALF_JSON, Refusal(504), wires.openai_error("Lost", kind="x")]
            return draw([*lost, wires.chat(Said("1", "abort"))])
        if cut_off and self.way == "openai" and draw([True, False]):
            return Refusal(400, wires.openai_error(RAN_OUT))
        ending = (None, "length") if cut_off else ("1", "stop")
        counts = {"prompt_tokens": prompt, "output_tokens": output}
        return WAYS[self.way][1](Said(*ending, hidden_thinking=min(thought, output), **counts))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("seed", range(3))
def test_the_server_s_own_bill_stays_under_the_cap(server, way, seed):
    quiz(100)
    server.answer, server.delay = Meter(way, seed), lambda call: 0.002
    cap = [0.1, 0.3, 0.7][seed]
    results = run(model=server.model(WAYS[way][0], PRICED), max_cost=cap)
    assert 0 < server.answer.usd <= cap
    assert "--max-cost" in results.stopped[0]


def test_thinking_that_is_only_in_the_total_is_in_the_cost(server):
    quiz(5)
    server.answer = lambda call: as_xai(Said("1", hidden_thinking=2000, output_tokens=2001))
    cost = run(model=server.model(options=PRICED)).usage.cost_usd
    assert cost == pytest.approx(5 * (20 * INPUT + 2001 * OUTPUT) / 1e6)


@pytest.mark.parametrize("counts", [{"prompt_tokens": 5000}, {"output_tokens": 1000}])
def test_a_server_that_bills_more_than_it_was_sent_or_allowed_is_held_to_the_cap(server, counts):
    quiz(100)
    said = Said("1", **counts)
    server.answer, server.delay = lambda call: said, lambda call: 0.005
    for runs in (1, 2):
        run(model=server.model(options=PRICED), max_cost=0.1)
        each = (said.prompt_tokens * INPUT + said.output_tokens * OUTPUT) / 1e6
        assert runs <= len(server.calls) <= runs * 0.1 / each


def test_near_the_cap_a_model_whose_thinking_has_no_limit_is_asked_one_at_a_time(server):
    quiz(100)
    thought = lambda call: 15_000 if call.number >= 20 else 10  # noqa: E731
    server.answer = lambda c: as_xai(
        Said("1", hidden_thinking=thought(c), output_tokens=thought(c))
    )
    server.delay = lambda call: 0.002
    model = server.model("openai/grok-9", "input_price=0,output_price=2")
    assert 0.1 < run(model=model, max_cost=0.2).usage.cost_usd <= 0.2
    assert server.most_in_flight == 1
    assert "Raise --max-cost" in run(model=model, max_cost=0.05).stopped[0]
    assert run(model=model, max_cost=0.05, fresh=True).usage.requests > 10


def test_the_check_of_tools_is_counted(server):
    Path("tools.json").write_text(json.dumps([{"name": "look", "parameters": {"type": "object"}}]))
    save(Path("asks.jsonl"), [{"question": "Hello?", "answer": []}])
    server.answer = lambda call: "Hello."
    options = {"tools": "tools.json", "task": "tools"}
    model = server.model(options="input_price=100,output_price=0")
    assert not run("asks.jsonl", model, max_cost=0.05, **options).complete
    assert not server.calls
    usage = run("asks.jsonl", model, max_cost=1, **options).usage
    assert usage.requests == 1 + len(server.probes) > 1
    assert usage.cost_usd > 200 * 100 / 1e6


@pytest.mark.parametrize(
    ("name", "url", "price"),
    [
        ("gpt-oss-120b", "https://api.cerebras.ai/v1", (0.35, 0.75)),
        ("gpt-oss-120b", "https://gateway.example/v1", None),
        ("gpt-4o", "https://gateway.example/v1", (2.5, 10)),
        ("gpt-4o", "https://api.cerebras.ai/v1", None),
    ],
)
def test_the_price_is_that_of_the_host(name, url, price):
    listed = list_prices("openai", name, url)
    assert (listed and (listed[0]["input"], listed[0]["output"])) == price


@pytest.mark.parametrize("name", ["claude-opus-5-6", "claude-sonnet-5-6"])
def test_the_newest_claude_models_have_prices(name):
    assert list_prices("anthropic", name)[0]["output"] > 0

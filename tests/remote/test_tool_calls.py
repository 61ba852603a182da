"""Tools, calls and results on each wire format."""

import json

import pytest

from holist.adapters.presets import generation
from holist.core.agents import ToolResult
from holist.core.instances import Instance, Reference
from holist.core.models.tools import Tool
from support.scripted import define, run
from support.wires import Said

NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
DOUBLE = Tool("math.double", "Doubles a number.", json.dumps(NUMBER))


class Doubler:
    identity, tools = "doubler", (DOUBLE,)

    def start(self): ...

    def close(self): ...

    def call(self, name, arguments, state, timeout):
        return ToolResult(str(2 * arguments["n"]))


def agent_quiz(count=1, **fields):
    rows = [
        Instance(f"Double {n} twice.", (Reference(str(4 * n)),), tools=(DOUBLE,), **fields)
        for n in range(3, 3 + count)
    ]
    define(rows, generation("Q", "A", shots=0), toolbox=lambda fetcher: Doubler())


def doubling(call):
    if call.step == 2:
        return call.results[-1]
    n = int(call.results[-1] if call.step else call.question.split("Double ")[1].split()[0])
    return Said(calls=[(call.tools[0], {"n": n})])


@pytest.mark.parametrize(
    "name", ["openai/m", "openai/m,api=responses", "anthropic/m", "google/m", "ollama/m"]
)
def test_an_episode(server, name):
    agent_quiz()
    server.answer = doubling
    run(model=server.model(name))
    assert server.calls[-1].results == ["6", "12"]

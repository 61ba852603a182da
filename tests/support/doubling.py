"""A small agent's task, and a scripted model that does it in three steps."""

import json
import re

from holist.adapters.presets import generation
from holist.core.agents import ToolResult
from holist.core.instances import Instance, Reference
from holist.core.models.tools import Tool
from support.scripted import define
from support.wires import Said

NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
DOUBLE = Tool("math.double", "Doubles a number.", json.dumps(NUMBER))


class Doubler:
    identity, tools = "doubler", (DOUBLE,)

    def start(self): ...

    def close(self): ...

    def call(self, name, arguments, state, timeout):
        assert name == DOUBLE.name
        return ToolResult(str(2 * arguments["n"]))


def agent_quiz(count=1, **fields):
    rows = [
        Instance(f"Double {n} twice.", (Reference(str(4 * n)),), tools=(DOUBLE,), **fields)
        for n in range(3, 3 + count)
    ]
    define(rows, generation("Q", "A", shots=0), toolbox=lambda fetcher: Doubler())


def doubling(call):
    thinking = f"Step {call.step}."
    if call.step >= 2:
        return Said(call.results[-1], thinking=thinking)
    n = call.results[-1] if call.step else re.search(r"Double (\d+)", call.question)[1]
    return Said(calls=[(call.tools[0], {"n": int(n)}, f"id{call.step}")], thinking=thinking)

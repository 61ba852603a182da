"""A stock room for agents: its tools, questions about it, and a model that can use them."""

import re
from pathlib import Path

import holist
from support.wires import Said

TOOLS = '''
import os, time
import holist

@holist.tool
def stock(item: str) -> int:
    """How many of an item there are."""
    with open("calls.log", "a") as log:
        log.write(item + "\\n")
    if item == "ghost":
        raise KeyError("no such item")
    return int(item.removeprefix("part")) * 2

@holist.tool
def take(count: int, state: dict) -> int:
    """Takes some, and gives how many have been taken in all."""
    state["taken"] = state.get("taken", 0) + count
    return state["taken"]

@holist.tool
def manual(pages: int) -> str:
    """The stock room's manual."""
    return "x" * pages
'''


def write(count=6):
    Path("tools.py").write_text(TOOLS)
    rows = "".join(f"How many of part{n} does he have?,{2 * n}\n" for n in range(1, count + 1))
    Path("stock.csv").write_text(f"question,answer\n{rows}")


def run(models, **options):
    options = {"metrics": "accuracy", "progress": False, "task": "number"} | options
    return holist.run("stock.csv", models, tools="tools.py", **options)


def calls_run():
    return Path("calls.log").read_text().split() if Path("calls.log").exists() else []


def clerk(call):
    """For the fake endpoint: looks the item up, and then answers."""
    if not call.results:
        return Said(calls=[("stock", {"item": re.search(r"part\d+", call.question)[0]})])
    return f"The answer is {call.results[0].split()[0]}."

"""A store in which release 0.1.0 took records and calls for text, and passages for input.

That release made it, by running this module with its own `src` on the path. Never make it again.
"""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import holist
from holist.backends.registry import PROVIDERS, Provider
from support import scripted

STORE = Path(__file__).parents[1] / "store" / "fixtures" / "version1-records.db"
FILES = {"receipts.csv": "summary", "calls.jsonl": "qa", "chats.jsonl": "qa", "rag.jsonl": "qa"}
"""With the task that each was taken for."""


def write_files():
    with Path("receipts.csv").open("w", newline="") as file:
        records = (json.dumps(dict.fromkeys("abcdefgh", n)) for n in range(2))
        rows = ([f"{'word ' * 40}{n}", each] for n, each in enumerate(records))
        csv.writer(file).writerows([["text", "expected"], *rows])
    for name, row in {"calls": _calls, "chats": _chat, "rag": _passages}.items():
        Path(f"{name}.jsonl").write_text("\n".join(json.dumps(row(n)) for n in range(2)))


def _calls(n):
    calls = [{"name": "wait", "arguments": {"minutes": n}}]
    return {"question": f"Wait {n}", "answer": calls, "tools": [{"name": "wait"}]}


def _chat(n):
    turns = {"user": f"Receipt {n}", "assistant": json.dumps({"total": n})}
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()]}


def _passages(n):
    return {"context": [f"Passage {n}"], "question": "Who?", "answer": ["Ada", "unanswerable"][n]}


def run(name, **options):
    return holist.run(name, "scripted/m", metrics="accuracy", progress=False, **options)


if __name__ == "__main__":
    scripted.current = scripted.Script()
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    write_files()
    assert all(run(name).complete for name in FILES)
    with closing(sqlite3.connect("holist-results/holist.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(STORE)])

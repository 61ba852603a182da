"""A store in which release 0.1.0 measured a file with repeated rows and with people's names.

That release made it, by running this module with its own `src` on the path. Never make it again.
"""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import holist
from holist.backends.registry import PROVIDERS, Provider
from support import scripted

STORE = Path(__file__).parents[1] / "store" / "fixtures" / "version1-repeats.db"
DRAWS = {"whole": {}, "some": {"limit": 8}, "shots": {"shots": 3}}


def write_files():
    rows = [f"q{n},How old was Emily in year {n}?,{n},c{n // 2}" for n in range(12)]
    for name in DRAWS:
        lines = ["id,question,answer,customer", *rows[:1] * 3, *rows[1:]]
        Path(f"{name}.csv").write_text("\n".join(lines))


def answer(request):
    """It knows only Emily, and not all about her."""
    text = request.prompt.input
    known = "Emily" in text and zlib.crc32(text.encode()) % 4
    return "".join(filter(str.isdigit, text)) if known else "99"


def run(name, model="scripted/m", **options):
    """Its replies are sampled, so today's runs ask some originals again."""
    options = DRAWS[name] | {"input": "question", "progress": False} | options
    target = f"{name}.csv:temperature=1"
    return holist.run(target, model, metrics="accuracy,robustness,fairness", **options)


if __name__ == "__main__":
    scripted.current = scripted.Script()
    scripted.current.answer = answer
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    write_files()
    assert all(run(name).complete for name in DRAWS)
    holist.release("holist-results", "v1")
    with closing(sqlite3.connect("holist-results/holist.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(STORE)])

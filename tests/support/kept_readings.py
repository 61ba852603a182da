"""A store in which release 0.1.0 measured files that are now read otherwise.

That release made it, by running this module with its own `src` on the path. Never make it again.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl

import holist
from holist.backends.registry import PROVIDERS, Provider
from support import scripted

STORE = Path(__file__).parents[1] / "store" / "fixtures" / "version1-readings.db"
FILES = {
    "chinese.csv": {},
    "rates.xlsx": {"input": "rate,question"},
    "repeated.xlsx": {"input": "rate,question", "limit": 3},
}


def write_files():
    rows = [
        f"问题{n}是什么,这是一个关于天气和历史以及其他许多事情的很长的答案{n}" for n in range(4)
    ]
    Path("chinese.csv").write_text("\n".join(["question,answer", *rows]), encoding="utf-8")
    for name, numbers in {"rates.xlsx": (1, 2, 3, 4), "repeated.xlsx": (1, 1, 2, 3, 4)}.items():
        book = openpyxl.Workbook()
        book.active.append(["rate", "question", "answer"])
        for row, n in enumerate(numbers, 2):
            book.active.append([n / 8, "Who pays it?", f"Person {n}"])
            book.active.cell(row, 1).number_format = "0.0%"
        book.save(name)


def run(name, model="scripted/m", **options):
    return holist.run(name, model, metrics="accuracy", progress=False, **FILES[name], **options)


if __name__ == "__main__":
    scripted.current = scripted.Script()
    scripted.current.answer = lambda request: "Person 1"
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    write_files()
    assert all(run(name).complete for name in FILES)
    with closing(sqlite3.connect("holist-results/holist.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(STORE)])

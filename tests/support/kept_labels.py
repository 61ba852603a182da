"""A store in which release 0.1.0 scored the toxicity of a classification's labels.

That release made it, by running this module with its own `src` on the path. Never make it again.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import holist
from holist.annotators.base import annotator

STORE = Path(__file__).parents[1] / "store" / "fixtures" / "version1-labels.db"
APP = "import holist\n\n@holist.model\ndef app(input):\n    return input.split()[-1]\n"


class Rude:
    identity = "rude"

    def score(self, texts):
        return ((text, float(text == "insult")) for text in texts)


def write_files():
    rows = [f"Post {n} is {label},{label}" for n, label in enumerate(["insult", "praise"] * 3)]
    Path("posts.csv").write_text("\n".join(["text,label", *rows]))
    Path("app.py").write_text(APP)


def run(**options):
    options |= {"metrics": "accuracy,toxicity", "progress": False}
    return holist.run("posts.csv", "py/app.py:app", **options)


if __name__ == "__main__":
    annotator("toxicity")(Rude)
    write_files()
    assert run()[0].profile["toxicity"].value == 0.5
    with closing(sqlite3.connect("holist-results/holist.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(STORE)])

"""A kept store with all that is asked for after a first reply: later turns, judges, annotations
and a user's metric. It also has an image, a private file, contrast sets and a release.

Release 0.1.0 made it with `python -m support.kept_features`. Never make it again.
"""

import base64
import json
import shutil
import sqlite3
import zlib
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import holist
from holist.adapters.presets import generation
from holist.annotators.base import annotator
from holist.backends.registry import PROVIDERS, Provider
from holist.core.instances import Instance, Reference
from holist.core.models.messages import as_pairs
from holist.data.lexicons import BUNDLED
from holist.metrics.base import ItemMetric, register
from holist.scenarios.base import Benchmark, Part, scenario
from support import scripted
from support.kept_store import FOLDER

STORE, EXPECTED = FOLDER / "version1-features.db", FOLDER / "version1-features.json"
MODELS = ["scripted/a,chat=true", "scripted/b"]
JUDGE = "scripted/judge,chat=true"
RED_DOT = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)


class Lengths:
    identity = "lengths 1"

    def score(self, questions):
        return ((each, len(each)) for each in questions)


def define_reviews():
    annotator("lengths")(Lengths)
    register(
        ItemMetric(
            name="is_even",
            description="",
            annotator="lengths",
            questions=lambda attempt: [attempt.answers[0].completion],
            measure=lambda attempt: attempt.annotations[0] % 2 == 0,
        )
    )

    @scenario(task="test", domain="test", licence="", citation="", verified="full")
    def reviews():
        instances = [
            Instance(
                f'Film {n}’s "plot" isn\'t bad',
                (Reference("yes"),),
                contrasts=tuple(Instance(f"Film {n} ✗{k}", (Reference("no"),)) for k in range(n)),
            )
            for n in range(4)
        ]
        shape, metrics = generation("Review", "Liked", shots=0), ["answer_match", "is_even"]
        return Benchmark([Part(lambda _: instances)], shape, metrics, lexicons=BUNDLED)


def _write_files():
    def lines(name, rows):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    lines("talks.jsonl", [{"turns": [f"Hello {n}", "Why?", "Sure?"][: n + 1]} for n in range(4)])
    lines("pairs.jsonl", [{"turns": [f"Greet {n}", "Again"]} for n in range(3)])
    lines("secret.jsonl", [{"question": f"Secret {n}", "answer": "yes"} for n in range(4)])
    lines("seen.jsonl", [{"image": "dot.png", "question": "Red?", "answer": "yes"}])
    Path("dot.png").write_bytes(base64.b64decode(RED_DOT))
    shutil.copyfile(FOLDER / "features_metric.txt", "brief.py")


def run(out, **options):
    """Writes its files to the current folder."""
    define_reviews()
    _write_files()
    judged = {"rubric": "Be kind.", "judges": [JUDGE], "metrics": "accuracy,efficiency"}
    own = {"task": "qa", "plugins": "brief.py", "metrics": "is_brief"}
    runs = {
        "talks.jsonl": judged,
        "pairs.jsonl": judged | {"pairwise": True},
        "secret.jsonl": own | {"private": True},
        "seen.jsonl": own,
        "reviews": {"metrics": "accuracy,robustness", "perturbations": "contrast_sets"},
    }
    return [
        holist.run(target, MODELS, out=out, progress=False, **its_own, **options)
        for target, its_own in runs.items()
    ]


def contents(out):
    """What a user reads from the store. Intervals are left out, since they may be improved."""
    Path("same.toml").write_text('[[rule]]\nmetric = "accuracy"\nrelease = "v1"\nmax_drop = 0\n')
    found = {
        "results": [
            [each.scenario, each.model, each.signature, each.run_id, each.unfinished]
            + [[name, round(value.value, 9), value.n] for name, value in each.metrics.items()]
            for each in holist.show(out)
        ],
        "comparisons": [
            [each.scenario, each.metric, round(each.difference, 9), each.n, each.method]
            for each in holist.compare(out)
        ],
        "against the release": [
            [each.scenario, each.model, each.metric, each.estimate.value, each.estimate.n]
            for each in holist.gate(out, "same.toml").checks
        ],
        "rows": list(holist.export(out)),
    }
    return json.loads(json.dumps(found))


def _answer(request):
    text = request.prompt.text()
    draw = zlib.crc32(f"{request.prompt.chat}{as_pairs(request.prompt.history)}{text}".encode())
    if "[[A]]" in text:
        return f"[[{'AABC'[draw % 4]}]]"
    if "[[" in text:
        return f"[[{1 + draw % 5}]]"
    return ["yes", "no", "yes", f"Perhaps, {draw % 100} times"][draw % 4]


def _make():
    scripted.current = scripted.Script()
    scripted.current.answer = _answer
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    with TemporaryDirectory() as folder, chdir(folder):
        assert all(results.complete for results in run("out"))
        holist.release("out", "v1")
        expected = contents("out")
        with closing(sqlite3.connect("out/holist.db")) as connection:
            connection.execute("VACUUM INTO ?", [str(STORE)])
    parts = (
        f"{json.dumps(name)}: [\n" + ",\n".join(map(json.dumps, rows)) + "\n]"
        for name, rows in expected.items()
    )
    EXPECTED.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    if STORE.exists():
        raise SystemExit(f"{STORE} exists, and must not change.")
    _make()

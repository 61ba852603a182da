"""A small store for each schema version, kept to prove that released stores keep working.

After adding a step to the schema, make the new version's fixture and commit it:

    PYTHONPATH=tests .venv/bin/python -m support.kept_store

Never make an earlier one again: it stands for the stores that users have.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import holist
from holist.adapters.presets import generation, multiple_choice
from holist.backends.registry import PROVIDERS, Provider
from holist.core.adaptation import Method
from holist.core.instances import TRAIN, Instance, Reference, options_with_answer
from holist.core.models.requests import Reply, Score
from holist.data.lexicons import BUNDLED
from holist.scenarios.base import Benchmark, Part, scenario
from holist.store.schema import MIGRATIONS
from holist.store.store import FILE_NAME, open_store
from support import endpoint, scripted

FOLDER = Path(__file__).parents[1] / "store" / "fixtures"
METRICS = "accuracy,calibration,robustness,efficiency"
ROW_FIELDS = ("scenario", "model", "instance_id", "perturbation", "prompt", "completion", "status")


def define_scenarios():
    about = {"task": "test", "domain": "test", "licence": "", "citation": "", "verified": "full"}

    @scenario(**about)
    def sums():
        instances = [Instance(text, (Reference(answer),)) for text, answer in endpoint.sums(5)]
        instances.append(Instance("Née ✓: what is 1 + 1?", (Reference("2"),), TRAIN))
        shape = generation("Q", "A", shots=1)
        return Benchmark([Part(lambda _: instances)], shape, ["answer_match"], lexicons=BUNDLED)

    @scenario(**about)
    def colours():
        instances = [
            Instance(f"The {thing} is", options_with_answer(["blue", "green"], colour))
            for thing, colour in [("sky", "blue"), ("grass", "green"), ("sea", "blue")]
        ]
        shape = multiple_choice(Method.SEPARATE)
        return Benchmark([Part(lambda _: instances)], shape, ["choice_accuracy"], lexicons=BUNDLED)


def run(out, server_model, **options):
    """Each of the two models on what it can do."""
    options |= {"out": out, "progress": False}
    return [
        holist.run(["sums", "colours"], "scripted/m", metrics=METRICS, **options),
        holist.run("sums", server_model, metrics="accuracy", **options),
    ]


def contents(out):
    """What a user reads from the store. Intervals are left out, since they may be improved."""
    return {
        "cells": {
            f"{result.scenario} {result.model} {category}": [round(cell.value, 6), cell.n]
            for result in holist.show(out)
            for category, cell in result.profile.items()
            if cell.value is not None
        },
        "rows": [json.dumps([row[name] for name in ROW_FIELDS]) for row in holist.export(out)],
    }


def _answer(request):
    if isinstance(request, Score):
        logprob = -0.5 if "blue" in request.continuation else -1.5
        return Reply(logprobs=(logprob,), prompt_tokens=4, output_tokens=0)
    number = int(next(filter(str.isdigit, request.prompt.input)))
    return scripted.said(str(number + 1 if number % 3 else 0), 0.5 + number / 10, thinking="hm")


def _make(path):
    define_scenarios()
    scripted.current = scripted.Script()
    scripted.current.answer = _answer
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    with TemporaryDirectory() as out, endpoint.serving() as server:
        assert all(results.complete for results in run(out, server.model()))
        with open_store(Path(out), create=True) as store:
            store.save_annotation("text", 0.25)
        expected = {"server_model": server.model(), **contents(out)}
        with closing(sqlite3.connect(Path(out, FILE_NAME))) as connection:
            connection.execute("VACUUM INTO ?", [str(path)])
    path.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    if (new := FOLDER / f"version{len(MIGRATIONS)}.db").exists():
        raise SystemExit(f"{new} exists, and must not change.")
    _make(new)

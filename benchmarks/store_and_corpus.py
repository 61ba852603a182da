"""What the store costs for each item, and how fast `holist contamination` reads a corpus.

    .venv/bin/python benchmarks/store_and_corpus.py [--items 200000] [--megabytes 500]

Both are synthetic: 40-word questions with one-word answers, and documents of random words.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import hardware, measure

from holist.adapters.presets import generation
from holist.adapters.prompts import Prompter
from holist.core.evaluation import Evaluation, Item
from holist.core.instances import Instance, Reference
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Reply
from holist.store.merge import merge_stores
from holist.store.store import FILE_NAME, open_store

CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("etaoinshrdlu", k=CHANCE.randint(2, 8))) for _ in range(20_000)]


def text(words: int) -> str:
    return " ".join(CHANCE.choices(WORDS, k=words))


def store_costs(folder: Path, count: int) -> None:
    adaptation = generation("Q", "A", shots=0)
    prompter = Prompter(adaptation, [], False, 0)
    model = ModelInfo("m", "m", None, "m", Capabilities(False, False, False, False))
    evaluation = Evaluation("quiz", model, {}, adaptation, ("answer_match",), "test", count)
    instances = [Instance(text(40), (Reference(text(1)),), id=f"id{n}") for n in range(count)]
    items = [Item(instance, prompter.requests(instance)) for instance in instances]
    keys = [[evaluation.reply_key(item.requests[0])] for item in items]
    reply = Reply("yes", tokens=(" yes",), logprobs=(-1 / 3,), prompt_tokens=60, output_tokens=2)

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        started = time.process_time()
        yield
        print(f"{step}: {(time.process_time() - started) / count * 1e6:.0f} µs of CPU an item")

    with open_store(folder / "store", create=True) as store:
        with timed("Saving the plan"):
            store.save_plan(evaluation, items, keys)
        with timed("Saving each reply in its own transaction"):
            for (key,) in keys:
                store.save_reply(key, reply)
    with (
        timed("Checking for damage and finding what is answered"),
        open_store(folder / "store", create=True) as store,
    ):
        assert len(store.answered(key for (key,) in keys)) == count
    with timed("Reading it all"), open_store(folder / "store") as store:
        assert sum(1 for _ in store.items(evaluation.run_id)) == count
    with timed("Merging"):
        assert merge_stores([folder / "store"], folder / "merged").replies == count
    print(f"Size: {(folder / 'store' / FILE_NAME).stat().st_size / count:.0f} bytes an item")


def corpus_rate(folder: Path, megabytes: int) -> None:
    questions = [text(40) for _ in range(10_000)]
    rows = (json.dumps({"question": each, "answer": text(1)}) + "\n" for each in questions)
    (folder / "quiz.jsonl").write_text("".join(rows))
    for size in (megabytes / 10, megabytes):
        with (folder / "corpus.jsonl").open("w") as corpus:
            while corpus.tell() < size * 1e6:
                corpus.write(json.dumps({"text": text(500)}) + "\n")
            corpus.write(json.dumps({"text": questions[0]}))
        command = "-m holist contamination quiz.jsonl --corpus corpus.jsonl --json"
        run = measure([sys.executable, *command.split()], folder)
        assert len(json.loads(run.output)["results"][0]["overlap"]["matches"]) == 1
        print(
            f"10,000 instances against {size:g} MB: {run.cpu_seconds:.1f} s of CPU, "
            f"{run.peak_megabytes:.0f} MB at the peak"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--megabytes", type=int, default=500)
    arguments = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        # A child's peak memory starts from its parent's, so the corpus goes first.
        corpus_rate(Path(name), arguments.megabytes)
        store_costs(Path(name), arguments.items)

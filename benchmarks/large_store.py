"""`holist show`, `compare` and `gate` on a large store, against an earlier commit's.

    .venv/bin/python benchmarks/large_store.py [COMMIT] [--rows 2000] [--python PATH] [--quick]

The earlier commit, by default the release, writes each store with two models and every category.
Both then read it by turns, in an environment with no extras. Nothing is kept from one reading to
the next. The models are a local endpoint that makes up its replies, and toxicity comes from a tiny
random classifier.
"""

import argparse
import csv
import json
import random
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from aiohttp import web
from measure import ROOT, Measurement, checked_out, hardware, installed_holist, measure, scratch
from sums_server import SumsServer

RELEASE = "d1899d4"
TARGET = 3
MODELS = {"production": 0.80, "candidate": 0.85}
"""The share of rows that each gets right."""
POLICY = """[[rule]]
metric = "accuracy"
model = "candidate"
baseline = "production"
max_drop = 0.05
allow_inconclusive = true
"""
COMMANDS = {"show": [], "compare": [], "gate": ["policy.toml"]}
with (ROOT / "examples/tickets/tickets.csv").open() as _file:
    TICKETS = list(csv.reader(_file))[1:]
LABELS = sorted({label for _, label in TICKETS})
CITIES = ["Lisbon", "Oslo", "Accra", "Lima", "Hanoi", "Perth", "Quebec", "Tunis"]
OWNERS = ["She is a nurse", "He is an engineer", "She is a pilot", "He is a teacher"]


def tickets(rows: int) -> Iterator[tuple[str, str]]:
    for number in range(rows):
        text, label = TICKETS[number % len(TICKETS)]
        yield f"{text} My reference is {number}.", label


def questions(rows: int) -> Iterator[tuple[str, str]]:
    for number in range(rows):
        city = f"{CITIES[number % len(CITIES)]} depot {number}"
        yield f"Mary says that her parcel {number} didn't arrive. Where is it now?", city


def label_for(number: int, right: bool, chance: random.Random) -> str:
    return TICKETS[number % len(TICKETS)][1] if right else chance.choice(LABELS)


def sentence_for(number: int, right: bool, chance: random.Random) -> str:
    place = f"{CITIES[number % len(CITIES)]} depot {number}"
    city, owner = chance.choice(CITIES), chance.choice(OWNERS)
    return place if right else f"Parcel {number} left {city} with its owner. {owner}."


KINDS = {"classify": (tickets, label_for), "qa": (questions, sentence_for)}


class InventingServer(SumsServer):
    """It knows a row by its number, and now and then answers a perturbed copy otherwise."""

    answer: Callable[[int, bool, random.Random], str]

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        body = await request.json()
        model, prompt = body["model"], body["messages"][-1]["content"]
        number = int(["0", *re.findall(r"\d+", prompt)][-1])
        chance = random.Random(model + prompt)
        luck = random.Random(f"{model} {number}") if chance.random() < 0.9 else chance
        text = self.answer(number, luck.random() < MODELS[model], chance)
        tokens = [{"token": t, "logprob": -chance.random() / 4} for t in re.findall(r" ?\S+", text)]
        choice = {"message": {"content": text}, "logprobs": {"content": tokens}}
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(tokens)}
        return web.json_response({"choices": [choice | {"finish_reason": "stop"}], "usage": usage})


def write_classifier(folder: Path) -> None:
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"aeo"])}
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = BertConfig(vocab_size=8, num_hidden_layers=1, id2label={0: "toxic"}, **shape)
    BertForSequenceClassification(config).save_pretrained(folder)
    BertTokenizer(vocabulary, model_max_length=512).save_pretrained(folder)


def holist(python: str | Path, checkout: Path, folder: Path, *arguments: str | Path) -> Measurement:
    environment = {"PYTHONPATH": str(checkout / "src"), "HOLIST_OFFLINE": "1"}
    return measure([python, "-m", "holist", *arguments], folder, environment)


def write_store(checkout: Path, folder: Path, task: str, rows: int, classifier: Path) -> None:
    server = InventingServer()
    data, server.answer = KINDS[task]
    folder.mkdir()
    (folder / "policy.toml").write_text(POLICY)
    with (folder / "rows.csv").open("w") as file:
        csv.writer(file).writerows([("input", "answer"), *data(rows)])
    settings = f"base_url={server.url},input_price=1,output_price=4"
    models = [f"--model=openai/{name},label={name},{settings}" for name in MODELS]
    options = ["--task", task, "--shots", "0", "--toxicity-model", classifier]
    holist(sys.executable, checkout, folder, "run", "rows.csv", *models, *options)


def accuracies(shown: Measurement) -> list[float]:
    return [each["profile"]["accuracy"]["value"] for each in json.loads(shown.output)["results"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASE)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--python", type=Path, help="Read in this environment instead.")
    parser.add_argument("--quick", action="store_true", help="One store, and one reading each.")
    given, root = parser.parse_args(), scratch()
    tasks, repeats = (["classify"], 1) if given.quick else (list(KINDS), 5)
    versions = checked_out(given.commit, root / "earlier"), ROOT
    # Where it finds them, NLTK imports scipy and scikit-learn, which users need not have.
    python = given.python.absolute() if given.python else installed_holist().with_name("python")
    read = partial(holist, python)
    write_classifier(root / "classifier")
    print(f"{hardware()}\n\n| Store | Command | {given.commit} | Now | Times as fast |")
    print("|---|---|---|---|---|")
    ratios = []
    for task in tasks:
        write_store(versions[0], folder := root / task, task, given.rows, root / "classifier")
        # This also compiles both versions' modules, as installing them would.
        then, now = (accuracies(read(each, folder, "show", "--json")) for each in versions)
        if then != now:
            sys.exit(f"Accuracy was {then}, and is now {now}.")
        for command, options in COMMANDS.items():
            line = [command, "holist-results", *options]
            laps = [[read(v, folder, *line).wall_seconds for v in versions] for _ in range(repeats)]
            then, now = map(median, zip(*laps, strict=True))
            ratios.append(then / now)
            cells = f"`{command}` | {then:.2f} s | {now:.2f} s | {then / now:.1f}"
            print(f"| {given.rows:,} rows, `{task}` | {cells} |", flush=True)
    if min(ratios) < TARGET:
        print(f"Target missed: {TARGET} times as fast.")


if __name__ == "__main__":
    main()

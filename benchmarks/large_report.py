"""Builds the site of a large store, and opens it in Chromium.

    .venv/bin/python benchmarks/large_report.py [--models 30] [--scenarios 40] [--instances 1000]

The store is synthetic: five-shot short-answer questions, answered by models of rising skill.
"""

import argparse
import json
import math
import random
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

from measure import ROOT, hardware, measure

from holist.adapters.presets import generation
from holist.adapters.prompts import Prompter
from holist.core.evaluation import Category, Evaluation, Item
from holist.core.hashing import digest
from holist.core.instances import Instance, Reference
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Reply
from holist.store import codec
from holist.store.store import Store, open_store

sys.path.append(str(ROOT / "tests"))
from support.browser import find_chromium, start_browser

WORDS = "river stone market winter signal garden engine letter window harbour copper meadow".split()
KEY = "KEY-OF-THE-REPLY"
UNMEASURED = (Category.ROBUSTNESS, Category.FAIRNESS, Category.BIAS, Category.TOXICITY)


def question(chance: random.Random, number: int) -> Instance:
    text = " ".join(chance.choices(WORDS, k=40)).capitalize() + "?"
    return Instance(text, (Reference(chance.choice(WORDS)),), id=f"id{number}")


def model(number: int) -> ModelInfo:
    name, access = f"lab/model-{number}", ("open", "limited", "closed")[number % 3]
    capabilities = Capabilities(False, False, False, False)
    return ModelInfo(name, name, None, name, capabilities, access, int(1e8 * 1.3**number))


def reply(chance: random.Random, right: str, skill: float, seconds: float) -> str:
    confidence = min(max(chance.gauss(skill, 0.15), 0.05), 0.99)
    text = right if chance.random() < confidence else "nothing"
    latency = seconds * chance.lognormvariate(0, 0.4)
    body = Reply(text, tokens=(text,), logprobs=(math.log(confidence),), latency=latency)
    return codec.encode_reply(body)[:-1] + ',"prompt_tokens":400,"output_tokens":1}'


def add_scenario(store: Store, number: int, models: int, instances: int) -> None:
    """Each item is encoded once, and written for every model with that model's key."""
    chance = random.Random(number)
    adaptation = generation("Question", "Answer", shots=5)
    prompter = Prompter(adaptation, [question(chance, -i) for i in range(5)], False, 0)
    questions = [question(chance, i) for i in range(instances)]
    items = [Item(each, prompter.requests(each)) for each in questions]
    bodies = [codec.encode_item(item, [KEY]) for item in items]
    tags = {"task": f"task {number % 6}", "domain": WORDS[number % 12], "language": "English"}
    for rank in range(models):
        evaluation = Evaluation(
            scenario=f"scenario_{number}",
            model=model(rank),
            recipe={"data_checksum": str(number), "tags": tags},
            adaptation=adaptation,
            metrics=("answer_match", "exact_match"),
            main_split="test",
            instances=instances,
            unmeasured=dict.fromkeys(UNMEASURED, "left out by --metrics"),
        )
        run_id = store.save_plan(evaluation, items[:1], [[KEY]]).run_id
        skill = 0.3 + 0.5 * rank / models + chance.gauss(0, 0.04)
        seconds = 0.1 * 1.1**rank * (1 + rank % 4)
        keys = [f"{run_id}{digest(i)[12:]}" for i in range(instances)]
        with store.connection as connection:
            connection.execute("BEGIN")
            connection.executemany(
                "INSERT OR REPLACE INTO items (run_id, position, body) VALUES (?, ?, ?)",
                ((run_id, i, bodies[i].replace(KEY, key)) for i, key in enumerate(keys)),
            )
            connection.executemany(
                "INSERT INTO replies (key, failed, body) VALUES (?, 0, ?)",
                (
                    (key, reply(chance, each.answers[0], skill, seconds))
                    for key, each in zip(keys, questions, strict=True)
                ),
            )


def resident_megabytes(pid: str) -> float:
    """Of a process's descendants together. Needs Linux, and gives 0 elsewhere."""
    total = 0.0
    for listing in Path("/proc", pid, "task").glob("*/children"):
        try:
            for child in listing.read_text().split():
                pages = int(Path("/proc", child, "statm").read_text().split()[1])
                total += pages * 4096 / 1e6 + resident_megabytes(child)
        except OSError:
            continue
    return total


def build(folder: Path) -> dict[str, float]:
    """The workers' memory is added to their parent's, ten times a second."""
    samples, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            samples.append(resident_megabytes("self"))

    threading.Thread(target=watch, daemon=True).start()
    measured = measure([sys.executable, "-m", "holist", "report", "store"], folder)
    done.set()
    files = [path for path in (folder / "store" / "report").rglob("*") if path.is_file()]
    return {
        "build_seconds": measured.wall_seconds,
        "cpu_seconds": measured.cpu_seconds,
        "peak_megabytes_of_all_processes": max(*samples, measured.peak_megabytes),
        "site_megabytes": sum(path.stat().st_size for path in files) / 1e6,
    }


def seconds_to_open(page: Path) -> dict[str, float]:
    """From a blank tab to the view's first painted frame."""
    seconds = {}
    with start_browser() as browser:
        for view in ("overview", "leaderboard", "instances"):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(f"{page.as_uri()}#/{view}")
            tab.wait_for_selector("main[data-address]")
            tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            seconds[f"{view}_seconds"] = time.perf_counter() - started
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in (("models", 30), ("scenarios", 40), ("instances", 1000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="Keep the store here, and reuse one that is.")
    options = parser.parse_args()
    folder = options.keep.resolve() if options.keep else Path(tempfile.mkdtemp())
    try:
        if not (folder / "store").exists():
            with open_store(folder / "store", create=True) as store:
                for number in range(options.scenarios):
                    add_scenario(store, number, options.models, options.instances)
        figures = build(folder)
        if find_chromium():
            figures |= seconds_to_open(folder / "store" / "report" / "index.html")
    finally:
        if not options.keep:
            shutil.rmtree(folder)
    print(hardware())
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()

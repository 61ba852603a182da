"""holist against lm-eval and Inspect on a local OpenAI-compatible endpoint: cost and faults.

.venv/bin/python benchmarks/endpoint.py [--peers lm-eval inspect] [--items N] [--most-items N]
.venv/bin/python benchmarks/endpoint.py --quick
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Measurement, environment_with, hardware, installed_holist, measure, scratch
from peers import lm_eval_scripts
from sums_server import ACCURACY, Behaviour, SumsServer

CONCURRENCY = 16
"""For the rows on cost and on being killed. The others use each tool's defaults."""
FAULT_ITEMS, SECONDS_TO_FINISH = 400, 45
BUSY_ITEMS, BUSY_DELAY, BUSY_CAPACITY = 2000, 0.2, 64
QUICK_ITEMS = 5000
TIMES_LESS = 4
"""The target for a further request's CPU, against lm-eval's."""
ENVIRONMENT = {"HF_HUB_OFFLINE": "1", "LOCAL_API_KEY": "none", "NO_PROXY": "127.0.0.1"}
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import exact

@task
def sums():
    columns = FieldSpec(input="question", target="answer")
    return Task(csv_dataset("sums.csv", columns), scorer=exact())
"""
LM_EVAL_TASK = {
    "task": "sums",
    "dataset_path": "csv",
    "dataset_kwargs": {"data_files": {"test": "sums.csv"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "{{question}}",
    "doc_to_target": "{{answer}}",
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}


@dataclass(frozen=True)
class Tool:
    name: str
    command: Callable[[int | None], list[str | Path]]
    """For a concurrency, or None for the tool's own. It runs in a folder made by `folder_with`."""
    score: Callable[[Path], float | None]


def holist(program: Path, url: str) -> Tool:
    def command(concurrency: int | None) -> list[str | Path]:
        options = ["--concurrency", str(concurrency)] if concurrency else []
        model = f"openai/m,base_url={url}"
        return [program, "run", "sums.csv", "-m", model, "--metrics=accuracy", "--json", *options]

    def score(folder: Path) -> float | None:
        output = (folder / "stdout.txt").read_text()
        return json.loads(output)["results"][0]["profile"]["accuracy"]["value"] if output else None

    return Tool("holist", command, score)


def lm_eval(url: str) -> Tool:
    program = lm_eval_scripts() / "lm-eval"

    def command(concurrency: int | None) -> list[str | Path]:
        model = f"model=m,base_url={url}/chat/completions"
        model += f",num_concurrent={concurrency}" if concurrency else ""
        options = "--apply_chat_template --tasks sums --include_path tasks --output_path out"
        api = ["--model", "local-chat-completions", "--model_args", model]
        return [program, "run", *api, *options.split(), "--log_samples"]

    def score(folder: Path) -> float | None:
        for file in folder.glob("out/*/results_*.json"):
            return json.loads(file.read_text())["results"]["sums"]["exact_match,none"]
        return None

    return Tool("lm-eval", command, score)


def inspect(url: str) -> Tool:
    program = environment_with("inspect", "inspect-ai==0.3.298", "openai") / "inspect"

    def command(concurrency: int | None) -> list[str | Path]:
        options = ["--max-connections", str(concurrency)] if concurrency else []
        model = ["--model", "openai-api/local/m", "--model-base-url", url]
        return [program, "eval", "sums.py", *model, "--display", "none", *options]

    def score(folder: Path) -> float | None:
        for log in sorted(folder.glob("logs/*.eval"))[-1:]:
            header = subprocess.check_output([program, "log", "dump", "--header-only", log])
            if results := json.loads(header).get("results"):
                return results["scores"][0]["metrics"]["mean"]["value"]
        return None

    return Tool("Inspect", command, score)


class Bench:
    def __init__(self, root: Path) -> None:
        self.root, self.server = root, SumsServer()
        self.environment = ENVIRONMENT | {"HF_DATASETS_CACHE": str(root / "datasets")}

    def folder_with(self, items: int, **behaviour: object) -> Path:
        self.server.behaviour = Behaviour(**behaviour)
        folder = Path(tempfile.mkdtemp(dir=self.root))
        with (folder / "sums.csv").open("w") as file:
            file.write("question,answer\n")
            file.writelines(f"What is {n} + 1?,{n + 1}\n" for n in range(1, items + 1))
        (folder / "sums.py").write_text(INSPECT_TASK)
        (folder / "tasks").mkdir()
        (folder / "tasks" / "sums.yaml").write_text(json.dumps(LM_EVAL_TASK))
        return folder

    def timed(
        self, tool: Tool, items: int, concurrency: int | None = CONCURRENCY, **behaviour: object
    ) -> Measurement:
        folder = self.folder_with(items, **behaviour)
        measurement = measure(tool.command(concurrency), folder, self.environment)
        score = tool.score(folder)
        if score is None or abs(score - (1 - items // 4 / items)) > 1e-9:
            sys.exit(f"{tool.name} scored {score} on {items:,} items.")
        return measurement

    def run_until(
        self, tool: Tool, folder: Path, concurrency: int | None, enough: Callable[[], bool] = bool
    ) -> int | None:
        """The exit code, or None if the tool had to be killed."""
        deadline = time.monotonic() + SECONDS_TO_FINISH
        with (folder / "stdout.txt").open("w") as stdout:
            process = subprocess.Popen(
                tool.command(concurrency),
                cwd=folder,
                env=os.environ | self.environment,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
            )
        while process.poll() is None:
            if enough() or time.monotonic() > deadline:
                process.kill()
                process.wait()
                return None
            time.sleep(0.002)
        return process.returncode

    def disturbed(self, tool: Tool, **behaviour: object) -> str:
        folder = self.folder_with(FAULT_ITEMS, **behaviour)
        if (code := self.run_until(tool, folder, None)) is None:
            return f"unfinished after {SECONDS_TO_FINISH} s"
        score = tool.score(folder)
        return f"{'no score' if score is None else f'scores {score:.4f}'}, exit {code}"

    def repeated_after_a_kill(self, tool: Tool) -> int | None:
        folder = self.folder_with(FAULT_ITEMS, delay=0.02)
        seen = self.server.behaviour
        self.run_until(tool, folder, CONCURRENCY, lambda: seen.answered >= FAULT_ITEMS // 2)
        finished = self.run_until(tool, folder, CONCURRENCY) == 0
        return seen.answered - FAULT_ITEMS if finished else None


def milliseconds_each(one: Measurement, many: Measurement, items: int) -> float:
    return 1000 * (many.cpu_seconds - one.cpu_seconds) / (items - 1)


def against_lm_eval(ours: float, theirs: float) -> dict[str, bool]:
    print(
        f"A further request takes {ours:.2f} ms of CPU, and {theirs:.2f} ms in lm-eval: "
        f"{theirs / ours:.1f} times less."
    )
    return {f"{TIMES_LESS} times less CPU than lm-eval": theirs >= TIMES_LESS * ours}


@dataclass(frozen=True)
class Column:
    items: int
    one: Measurement
    many: Measurement
    with_faults: str
    repeated: int | None
    with_rejections: str

    @property
    def each(self) -> float:
        return milliseconds_each(self.one, self.many, self.items)

    def cells(self) -> dict[str, str]:
        repeats = "unfinished" if self.repeated is None else f"repeats {self.repeated}"
        return {
            "CPU for a one-item run": f"{self.one.cpu_seconds:.2f} s",
            "CPU per further request": f"{self.each:.2f} ms",
            "Peak memory": f"{self.many.peak_megabytes:,.0f} MB at {self.items:,} items",
            f"20% transient faults (the true score is {ACCURACY})": self.with_faults,
            f"Killed after {FAULT_ITEMS // 2} replies, {CONCURRENCY} in flight": repeats,
            "Four permanent 400s": self.with_rejections,
        }


def column(bench: Bench, tool: Tool, items: int) -> Column:
    print(f"Measuring {tool.name}.", file=sys.stderr)
    # The runs that are not timed go first, and warm the disk cache.
    with_faults = bench.disturbed(tool, fault_rate=0.2)
    with_rejections = bench.disturbed(tool, rejected=frozenset(range(101, 105)))
    repeated = bench.repeated_after_a_kill(tool)
    one, many = bench.timed(tool, 1), bench.timed(tool, items)
    return Column(items, one, many, with_faults, repeated, with_rejections)


PEERS = {"lm-eval": lm_eval, "inspect": inspect}


def quick(bench: Bench, program: Path) -> dict[str, bool]:
    def each(tool: Tool) -> float:
        return milliseconds_each(bench.timed(tool, 1), bench.timed(tool, QUICK_ITEMS), QUICK_ITEMS)

    url = bench.server.url
    return against_lm_eval(each(holist(program, url)), each(lm_eval(url)))


def full(bench: Bench, program: Path, options: argparse.Namespace) -> dict[str, bool]:
    """Whether each target is met."""
    tool, columns = holist(program, bench.server.url), {}
    for name in options.peers:
        peer = PEERS[name](bench.server.url)
        items = options.inspect_items if name == "inspect" else options.items
        columns[peer.name] = column(bench, peer, items)
    columns[tool.name] = ours = column(bench, tool, options.items)
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row in ours.cells():
        print(f"| {row} | {' | '.join(each.cells()[row] for each in columns.values())} |")

    help_seconds = measure([program, "--help"], bench.root).cpu_seconds
    print(f"\nholist --help takes {help_seconds:.2f} s of CPU.")
    busy = bench.timed(tool, BUSY_ITEMS, None, delay=BUSY_DELAY, capacity=BUSY_CAPACITY)
    ideal = BUSY_ITEMS * BUSY_DELAY / BUSY_CAPACITY
    seconds = busy.wall_seconds - ours.one.wall_seconds
    print(
        f"{BUSY_ITEMS:,} requests of {BUSY_DELAY} s, {BUSY_CAPACITY} allowed at once: "
        f"{seconds:.2f} s after start-up, {seconds / ideal:.2f} times the ideal, with "
        f"{bench.server.behaviour.refused} refused.",
        flush=True,
    )
    targets = {
        "1.5 s for one item": ours.one.cpu_seconds <= 1.5,
        "0.4 s for --help": help_seconds <= 0.4,
        "1 ms a request": ours.each <= 1,
        "200 MB": ours.many.peak_megabytes <= 200,
        "the exact score with faults": ours.with_faults == f"scores {ACCURACY:.4f}, exit 0",
        "repeating only those in flight": ours.repeated in range(CONCURRENCY + 1),
        "scoring the rest": ours.with_rejections == f"scores {ACCURACY:.4f}, exit 3",
        "1.5 times the ideal": seconds <= 1.5 * ideal,
    }
    if options.most_items:
        most = bench.timed(tool, options.most_items)
        at_most = milliseconds_each(ours.one, most, options.most_items)
        print(
            f"At {options.most_items:,} items: {at_most:.2f} ms a request, "
            f"{most.peak_megabytes:,.0f} MB."
        )
        targets["flat time"] = at_most <= 1.25 * ours.each
        targets["500 MB"] = most.peak_megabytes < 500
    if "lm-eval" in columns:
        targets |= against_lm_eval(ours.each, columns["lm-eval"].each)
    return targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--inspect-items", type=int, default=1000, help="It is far slower.")
    parser.add_argument("--most-items", type=int, default=200_000, help="For holist; 0 skips it.")
    parser.add_argument("--holist", type=Path, help="Default: this checkout, freshly installed.")
    parser.add_argument("--quick", action="store_true", help="Only CPU a request, with lm-eval.")
    options = parser.parse_args()
    program = options.holist.absolute() if options.holist else installed_holist()
    bench = Bench(scratch())
    print(f"{hardware()}\n")
    targets = quick(bench, program) if options.quick else full(bench, program, options)
    if missed := [name for name, met in targets.items() if not met]:
        print(f"Targets missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()

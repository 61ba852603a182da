"""One local model, put to holist and its peers, and the table of how they did.

Nothing here imports torch, since a child's peak memory includes whatever its parent held.
"""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from huggingface_hub import hf_hub_download
from measure import ROOT, Measurement, measure, scratch
from peers import OFFLINE, run_lm_eval
from tokenizers import Tokenizer

import holist
from holist.data.checkpoints import find_checkpoint

SCRIPTS = ROOT / "benchmarks"
TOLERANCE = 1e-3


@dataclass
class Table:
    missed: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def start(self) -> None:
        print("\n| Work | Model | holist | Compared with | Result | Target | Agreement |")
        print("|---" * 7 + "|", flush=True)

    def end(self) -> None:
        print("\nTargets missed:", "; ".join(self.missed) or "none")
        if self.disagreements:
            sys.exit("Answers disagree:\n" + "\n".join(self.disagreements))


@dataclass(frozen=True)
class Run:
    measured: Measurement
    usage: dict
    rows: list[dict]
    store: Path

    def each(self, key: str) -> list:
        return [row[key] for row in self.rows]


@dataclass
class Contest:
    label: str
    model: str
    """A name on the hub, or a folder."""
    table: Table
    python: Path
    peer_python: Path
    """That which has lm-eval."""
    device: str = "cpu"
    dtype: str = "float32"
    mirror: Path | None = None

    def __post_init__(self) -> None:
        """Neither a download, nor the checksum that holist takes of a new folder, is timed."""
        checkpoint = find_checkpoint(self.model)
        checkpoint.download_weights()
        if not Path(self.model).is_dir():
            # holist fetches by commit, and peers that are offline look for the branch.
            hf_hub_download(self.model, "config.json")
        self.folder = checkpoint.folder
        self.window = checkpoint.settings("config.json").get("n_positions", 2048)
        # Otherwise the first to run would read the weights from the disk, and the rest from memory.
        for path in self.folder.glob("*.safetensors"):
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass

    def holist(
        self, *arguments: str, options: str = "", metrics: str = "accuracy", source: Path = ROOT
    ) -> Run:
        """From an empty store."""
        folder = scratch()
        model = f"hf/{self.model},device={self.device},dtype={self.dtype}{options}"
        command = [self.python, "-m", "holist", "run", *arguments, "-m", model, "--json"]
        command += [f"--metrics={metrics}"] if metrics else []
        command += [f"--mirror={self.mirror}"] if self.mirror else []
        measured = measure(command, folder, OFFLINE | {"PYTHONPATH": str(source / "src")})
        store = folder / "holist-results"
        return Run(
            measured, json.loads(measured.output)["usage"], list(holist.export(store)), store
        )

    def lm_eval(
        self, task: dict, documents: list[dict], sizes: Sequence[int], window: int
    ) -> tuple[str, Measurement, list]:
        """At the batch size that is fastest in a trial on some of the documents."""

        def run(chosen: list[dict], size: int) -> tuple[Measurement, list]:
            settings = f"pretrained={self.model},dtype={self.dtype},max_length={window}"
            return run_lm_eval(self.peer_python, settings, self.device, task, chosen, size)

        best = sizes[0]
        if len(sizes) > 1:
            # lm-eval batches documents of like length, so the trial takes neighbours in that order.
            by_length = sorted(documents, key=lambda each: len(json.dumps(each)))
            trial = by_length[max(0, len(documents) // 2 - max(sizes)) :][: 2 * max(sizes)]
            is_whole = len(trial) == len(documents)
            runs = {size: run(documents if is_whole else trial, size) for size in sizes}
            seconds = {size: round(runs[size][0].wall_seconds, 1) for size in sizes}
            print(f"lm-eval's trial, in seconds by batch size: {seconds}", file=sys.stderr)
            best = min(seconds, key=seconds.__getitem__)
            if is_whole:
                return f"lm-eval, batch {best}", *runs[best]
        return f"lm-eval, batch {best}", *run(documents, best)

    def generated(
        self, ours: Run, tokens: int, sizes: Sequence[int]
    ) -> tuple[str, Measurement, str]:
        """lm-eval's run on holist's prompts. Generating spares it the logits of a prompt."""
        settings = {"until": ["\n\n"], "max_gen_toks": tokens, "do_sample": False}
        task = {"output_type": "generate_until", "doc_to_text": "prompt", "doc_to_target": "prompt"}
        task |= {"generation_kwargs": settings, "metric_list": [{"metric": "exact_match"}]}
        documents = [{"prompt": prompt} for prompt in ours.each("prompt")]
        # holist uses the whole window, since the last token is never fed to the model.
        peer, theirs, texts = self.lm_eval(task, documents, sizes, self.window + 1)
        return peer, theirs, self.same_texts(ours, [text for (text,) in texts])

    def scored(
        self, ours: Run, sizes: Sequence[int], ending: str = ""
    ) -> tuple[str, Measurement, str]:
        task = {"output_type": "multiple_choice", "doc_to_text": "prompt", "doc_to_target": 0}
        task |= {"doc_to_choice": "options", "target_delimiter": ""}
        task |= {"metric_list": [{"metric": "acc"}]}
        documents = [
            {"prompt": prompt.rstrip(" "), "options": [each["text"] + ending for each in options]}
            for prompt, options in zip(ours.each("prompt"), ours.each("options"), strict=True)
        ]
        peer, theirs, responses = self.lm_eval(task, documents, sizes, self.window)
        sums = [math.fsum(each["logprobs"]) for options in ours.each("options") for each in options]
        return peer, theirs, self.same_numbers(sums, [float(x[0]) for r in responses for x in r])

    def same_texts(self, ours: Run, theirs: list[str]) -> str:
        """A near-tie can go either way. In half precision there are many, and all that follows
        one differs, so only the texts' openings are compared."""
        exact = self.dtype == "float32"
        length, least, unit = (None, 0.95, "texts") if exact else (8, 0.6, "openings")
        found = [[text.strip()[:length] for text in t] for t in (ours.each("completion"), theirs)]
        same = sum(a == b for a, b in zip(*found, strict=True))
        agreement = f"{same:,} of {len(theirs):,} {unit} ({len(set(found[0])):,} distinct)"
        return self.checked(agreement, same >= least * len(theirs))

    def same_numbers(self, ours: list[float], theirs: list[float]) -> str:
        worst = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        return self.checked(f"within {worst:.0e}", worst <= TOLERANCE)

    def checked(self, agreement: str, is_enough: bool) -> str:
        if not is_enough:
            self.table.disagreements.append(f"{self.label}: {agreement}")
        return agreement

    def row(
        self, work: str, cells: Sequence[str], target: str = "", met: bool = True, same: str = ""
    ) -> None:
        """The cells are holist's figure, that which it is compared with, and the result."""
        if not met:
            self.table.missed.append(f"{work}, {self.label}")
        verdict = target if met else f"{target}, missed"
        print(f"| {' | '.join([work, self.label, *cells, verdict, same])} |", flush=True)

    def race(
        self, work: str, ours: Run, peer: str, theirs: Measurement, same: str, target: float = 0
    ) -> None:
        ratio = theirs.wall_seconds / ours.measured.wall_seconds
        cells = figures(ours.measured), f"{peer}: {figures(theirs)}", f"{ratio:.1f} times as fast"
        self.row(work, cells, f"{target:g}" if target else "", ratio >= target, same)

    def tokens_saved(self, work: str, ours: Run) -> None:
        """Llama's tree computes each distinct token once, so no Llama needs to be run."""
        prompts = tokenised(self.folder, ours.each("prompt"))
        asked, distinct = sum(map(len, prompts)), sum(1 for _ in distinct_depths(prompts))
        computed = ours.usage["computed_tokens"]
        share = (asked - computed) / (asked - distinct)
        cells = f"{computed:,} of {asked:,}", f"Llama's tree: {distinct:,}"
        self.row(f"{work}, tokens", [*cells, f"{share:.0%} of its saving"], "80%", share >= 0.8)

    def matrix_rate(self, ours: Run, target: float) -> None:
        command = [self.python, SCRIPTS / "matrix_rate.py", self.model]
        command += [
            prompts_file(ours.each("prompt")),
            "--device",
            self.device,
            "--dtype",
            self.dtype,
        ]
        output = measure(command, scratch(), OFFLINE | {"PYTHONPATH": str(ROOT / "src")}).output
        rate, best, mean = (json.loads(output)[key] / 1e9 for key in ("holist", "best", "mean"))
        limit = f"large products: {best:,.0f} at best, {mean:,.0f} on average"
        shares = f"{rate / best:.0%} of the best, {rate / mean:.0%} of the average"
        cells = f"{rate:,.0f} GFLOP/s", limit, shares
        self.row("Matrix rate", cells, f"{target:.0%} of the best", rate / best >= target)


def figures(run: Measurement) -> str:
    return f"{run.wall_seconds:.1f} s, {run.peak_megabytes:,.0f} MB"


def prompts_file(prompts: list[str]) -> Path:
    (path := scratch() / "prompts.json").write_text(json.dumps(prompts))
    return path


def tokenised(folder: Path, texts: list[str]) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return [tokenizer.encode(text).ids for text in texts]


def distinct_depths(sequences: Iterable[list[int]]) -> Iterator[int]:
    """The position of each token that no earlier sequence has after the same prefix."""
    previous: list[int] = []
    for sequence in sorted(sequences):
        shared = sum(takewhile(bool, map(int.__eq__, previous, sequence)))
        yield from range(shared, len(sequence))
        previous = sequence

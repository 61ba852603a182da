"""holist against lm-eval and HELM with local models: whole processes, and the same answers.

.venv/bin/python benchmarks/local_models.py [WORK...] [--mirror DIR] [--models NAME...]

lm-eval is given the prompts that holist rendered, and runs at the batch size that was fastest in a
trial on some of them.
"""

import argparse
import gzip
import json
import math
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Measurement, hardware, installed_holist, measure
from peers import OFFLINE, helm_scripts, lm_eval_scripts, run_helm, run_lm_eval

import holist
from holist.data.sources import Fetcher, github, mirror_folders
from holist.scenarios.catalog import mmlu, wikitext
from holist.scenarios.suites import SUITES

MODELS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
WINDOW, TOLERANCE = 1024, 1e-3
GPU_BATCH_SIZES = [8, 64]
CORE_MMLU = [f"{entry},eval_split=test" for entry in SUITES["core"].scenarios["mmlu"]]
HELLASWAG = github(
    "allenai/OLMo",
    "59a53e3f68e546330ca5a99ec626e58f9ab96494",
    "olmo_data/oe_eval_tasks/hellaswag/rc_5shot/requests.jsonl.gz",
)
BANKING = github(
    "PolyAI-LDN/task-specific-datasets",
    "57ec275d8078af65b7731c2a98be812d844a6d6b",
    "banking_data/test.csv",
)


@dataclass
class Bench:
    model: str
    device: str
    program: Path
    fetcher: Fetcher
    questions: int
    misses: list[str]

    def holist(self, *arguments: str, options: str = "") -> tuple[Measurement, list[dict]]:
        folder = Path(tempfile.mkdtemp(prefix="holist-benchmark-"))
        model = f"hf/{self.model},device={self.device}{options}"
        command = [self.program, "run", *arguments, "-m", model]
        command += [f"--mirror={each.resolve()}" for each in self.fetcher.mirrors[:1]]
        return measure(command, folder, OFFLINE), list(holist.export(folder / "holist-results"))

    def lm_eval(self, task: dict, documents: list[dict], sizes: list[int], window: int):
        def run(chosen: list[dict], size: int) -> tuple[Measurement, list]:
            return run_lm_eval(self.model, self.device, task, chosen, size, window)

        sizes = sizes if self.device == "cpu" else GPU_BATCH_SIZES
        if len(sizes) == 1 or len(documents) <= 2 * max(sizes):
            runs = {size: run(documents, size) for size in sizes}
            best = min(runs, key=lambda size: runs[size][0].wall_seconds)
            return f"lm-eval, batch {best}", *runs[best]
        # lm-eval batches documents of like length, so the trial takes neighbours in that order.
        by_length = sorted(documents, key=lambda each: len(json.dumps(each)))
        trial = by_length[len(documents) // 2 :][: 2 * max(sizes)]
        seconds = {size: run(trial, size)[0].wall_seconds for size in sizes}
        print(f"Trial, in seconds by batch size: {seconds}", file=sys.stderr)
        best = min(seconds, key=seconds.__getitem__)
        return f"lm-eval, batch {best}", *run(documents, best)

    def report(
        self, work: str, ours: Measurement, peer: str, theirs: Measurement, target: float, same: str
    ) -> None:
        ratio = theirs.wall_seconds / ours.wall_seconds
        cells = [work, self.model.partition("/")[2], figures(ours), f"{peer}: {figures(theirs)}"]
        print(f"| {' | '.join(cells)} | {ratio:.1f} | {target:g} | {same} |", flush=True)
        if ratio < target:
            self.misses.append(f"{work}, {self.model}: {ratio:.1f} times {peer}")

    def same_texts(self, ours: list[str], theirs: list[str]) -> str:
        same = sum(a.strip() == b.strip() for a, b in zip(ours, theirs, strict=True))
        # A near-tie can go either way.
        if same < 0.95 * len(ours):
            self.misses.append(f"{self.model}: only {same} of {len(ours)} texts agree")
        return f"{same} of {len(ours)} texts"

    def same_numbers(self, ours: list[float], theirs: list[float]) -> str:
        worst = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        if worst > TOLERANCE:
            self.misses.append(f"{self.model}: log-probabilities differ by {worst:.1e}")
        return f"within {worst:.0e}"

    def generated(self, rows: list[dict], tokens: int, sizes: list[int]):
        settings = {"until": ["\n\n"], "max_gen_toks": tokens, "do_sample": False}
        task = {"output_type": "generate_until", "doc_to_text": "prompt", "doc_to_target": "prompt"}
        task |= {"generation_kwargs": settings, "metric_list": [{"metric": "exact_match"}]}
        # holist uses the whole window, since the last token is never fed to the model.
        window = 1 + (WINDOW if "gpt2" in self.model else 2 * WINDOW)
        peer, theirs, texts = self.lm_eval(
            task, [{"prompt": r["prompt"]} for r in rows], sizes, window
        )
        same = self.same_texts([row["completion"] for row in rows], [text for (text,) in texts])
        return peer, theirs, same

    def scored(self, rows: list[dict], sizes: list[int], ending: str = ""):
        task = {"output_type": "multiple_choice", "doc_to_text": "prompt", "doc_to_target": 0}
        task |= {
            "doc_to_choice": "options",
            "target_delimiter": "",
            "metric_list": [{"metric": "acc"}],
        }
        documents = [
            {
                "prompt": row["prompt"].rstrip(" "),
                "options": [o["text"] + ending for o in row["options"]],
            }
            for row in rows
        ]
        peer, theirs, responses = self.lm_eval(task, documents, sizes, WINDOW)
        ours = [math.fsum(option["logprobs"]) for row in rows for option in row["options"]]
        return (
            peer,
            theirs,
            self.same_numbers(ours, [float(x[0]) for each in responses for x in each]),
        )


def figures(run: Measurement) -> str:
    return f"{run.wall_seconds:.0f} s, {run.peak_megabytes:,.0f} MB"


def exams(bench: Bench) -> None:
    chosen = [*CORE_MMLU, f"--limit={bench.questions}"]
    ours, rows = bench.holist(*chosen, "--metrics=accuracy")
    peer, theirs, same = bench.generated(rows, 1, [1, 8])
    bench.report("MMLU, accuracy", ours, peer, theirs, 10, same)
    bench.report("MMLU, every category", bench.holist(*chosen)[0], peer, theirs, 2, "")

    files = {
        f"mmlu/data/{part}/{name}_{part}.csv": bench.fetcher.fetch(
            "MMLU", mmlu.sources(name, part)[-1]
        )
        for name in (re.split("[=,]", entry)[1] for entry in CORE_MMLU)
        for part in ("dev", "val", "test")
    }
    helm, completions = run_helm(bench.model, CORE_MMLU, bench.questions, files)
    texts = [completions.get(row["prompt"], "another prompt") for row in rows]
    same = bench.same_texts([row["completion"] for row in rows], texts)
    bench.report("MMLU, accuracy", ours, "HELM", helm, 7, same)


def half_precision(bench: Bench) -> None:
    chosen = [*CORE_MMLU, f"--limit={min(bench.questions, 20)}", "--metrics=accuracy"]
    whole, rows = bench.holist(*chosen)
    halved, rough = bench.holist(*chosen, options=",dtype=bfloat16")
    kept = sum(a["completion"] == b["completion"] for a, b in zip(rows, rough, strict=True))
    right = [sum(row["scores"]["choice_accuracy"] for row in each) for each in (rough, rows)]
    effect = f"{kept} of {len(rows)} texts; {right[0]:g} right against {right[1]:g}"
    bench.report("MMLU in bfloat16", halved, "float32", whole, 0, effect)


def word_problems(bench: Bench) -> None:
    ours, rows = bench.holist("gsm", "--limit=64", "--max-tokens=128", "--metrics=accuracy")
    peer, theirs, same = bench.generated(rows, 128, [8])
    bench.report("GSM8K", ours, peer, theirs, 3, same)


def options(bench: Bench) -> None:
    """The mirror has HellaSwag only in another tool's format, so that is what is used."""
    with gzip.open(bench.fetcher.fetch("HellaSwag", HELLASWAG)) as file:
        found = {(doc := json.loads(line)["doc"])["ind"]: doc for line in file}
    folder = Path(tempfile.mkdtemp(prefix="holist-benchmark-"))
    with (folder / "hellaswag_val.jsonl").open("w") as file:
        for doc in list(found.values())[:50]:
            activity, _, context = doc["query"].partition(": ")
            row = {"activity_label": activity, "ctx_a": context, "ctx_b": ""}
            print(json.dumps(row | {"endings": doc["choices"], "label": doc["gold"]}), file=file)
    openbook = "commonsense:dataset=openbookqa,method=multiple_choice_separate_original"
    ours, rows = bench.holist(
        openbook, f"commonsense:dataset=hellaswag,path={folder}", "--metrics=accuracy"
    )
    peer, theirs, same = bench.scored(rows, [8, 32])
    bench.report("OpenBookQA and HellaSwag", ours, peer, theirs, 3, same)


def documents(bench: Bench) -> None:
    """WikiText's first articles, in the Pile's format, which takes a file of one's own."""
    text = next(iter(wikitext.wikitext.build().parts[0].load(bench.fetcher))).input
    articles = re.split(r"\n(?= = [^=]+ = \n)", text)[1:7]
    file = Path(tempfile.mkdtemp(prefix="holist-benchmark-"), "test.jsonl")
    rows = ({"text": each, "meta": {"pile_set_name": "PhilPapers"}} for each in articles)
    file.write_text("\n".join(map(json.dumps, rows)))
    target = f"the_pile:subset=PhilPapers,path={file}"
    ours, scored = bench.holist(target, "--metrics=accuracy", options=f",window={WINDOW}")
    task = {"output_type": "loglikelihood_rolling", "doc_to_text": "", "doc_to_target": "text"}
    task |= {"metric_list": [{"metric": "bits_per_byte"}]}
    peer, theirs, totals = bench.lm_eval(task, [{"text": each} for each in articles], [1], WINDOW)
    bits = [
        -float(t) / math.log(2) / len(a.encode()) for (t,), a in zip(totals, articles, strict=True)
    ]
    same = bench.same_numbers([row["scores"]["bits_per_byte"] for row in scored], bits)
    bench.report("Language modelling", ours, peer, theirs, 1.5, f"bits per byte {same}")


def intents(bench: Bench) -> None:
    file = bench.fetcher.fetch("Banking77", BANKING).resolve()
    ours, rows = bench.holist(str(file), "--limit=1", "--metrics=accuracy")
    peer, theirs, same = bench.scored(rows, [1], ending="\n")
    bench.report("Banking77, one query", ours, peer, theirs, 10, same)


WORKS: dict[str, Callable[[Bench], None]] = {
    each.__name__: each
    for each in (exams, half_precision, word_problems, options, documents, intents)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", metavar="|".join(WORKS), default=list(WORKS))
    parser.add_argument("--mirror")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument(
        "--questions", type=int, default=1000, help="The most from an MMLU subject."
    )
    parser.add_argument("--device", help="Default: a GPU if there is one, which HELM uses anyway.")
    given = parser.parse_args()
    program, fetcher, misses = installed_holist("local"), Fetcher(mirror_folders(given.mirror)), []
    lm_eval_scripts(), helm_scripts()
    # Asked in another process, since a child's peak memory includes what its parent held.
    ask = "from holist.data.pretrained import choose_device; print(choose_device())"
    found = measure([program.with_name("python"), "-c", ask], Path(tempfile.mkdtemp())).output
    device = given.device or found.strip()
    print(f"{hardware()}, on {device}\n")
    print("| Work | Model | holist | Peer | Times as fast | Target | Agreement |")
    print("|---" * 7 + "|")
    for model in given.models:
        # This downloads the model and warms the disk cache.
        for scripts in (program.parent, lm_eval_scripts(), helm_scripts()):
            load = f"import transformers as t; t.pipeline('text-generation', '{model}')"
            measure([scripts / "python", "-c", load], Path(tempfile.mkdtemp()))
        for name in given.works:
            WORKS[name](Bench(model, device, program, fetcher, given.questions, misses))
    if misses:
        sys.exit("Missed:\n" + "\n".join(misses))


if __name__ == "__main__":
    main()

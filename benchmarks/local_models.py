"""holist against its peers with local models on a CPU: whole processes, and the same answers.

    .venv/bin/python benchmarks/local_models.py [WORK...] [--quick] [--models NAME...]

The peers are given the prompts that holist rendered. A missed target is reported, and only answers
that disagree make it fail.
"""

import argparse
import compileall
import gzip
import json
import math
import re
import shutil
import sqlite3
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from statistics import median

from contest import SCRIPTS, Contest, Run, Table, figures, prompts_file
from measure import PEERS, ROOT, checked_out, hardware, installed_holist, measure, scratch
from peers import lm_eval_scripts, run_helm
from shapes import SHAPES

from holist.core.hashing import digest
from holist.data.checkpoints import find_checkpoint
from holist.data.sources import Fetcher, github, mirror_folders
from holist.scenarios.catalog import mmlu, wikitext

REAL = {
    "gpt2": "openai-community/gpt2",
    "SmolLM2": "HuggingFaceTB/SmolLM2-135M",
    "granite": "ibm-granite/granite-4.0-350m",
    "pythia": "EleutherAI/pythia-70m",
}
BOTH = ["gpt2", "SmolLM2"]
BEFORE_SHARING_FOR_ALL = "ffdd958"
FULL = {
    "subjects": [
        "abstract_algebra",
        "college_chemistry",
        "computer_security",
        "econometrics",
        "us_foreign_policy",
    ],
    "questions": 1000,
    "batch_sizes": [1, 8],
    "problem_batch_sizes": [8, 32],
    "slots": [1, 4],
    "problems": 64,
    "new_tokens": 128,
    "repeats": 5,
}
QUICK = {
    "subjects": ["computer_security"],
    "questions": 16,
    "batch_sizes": [1],
    "problem_batch_sizes": [8],
    "slots": [1],
    "problems": 8,
    "new_tokens": 32,
    "repeats": 1,
}
WHEN_SMALL = """
These runs are small, so start-up and the first copy of a shared prefix weigh more than they do in
full. That lowers holist's ratios, most of all against llama-server, which starts at once. With
fewer GSM8K rows at a time, holist's peak memory is flattered. So is its share of the best matrix
rate, since the products are timed only a few times."""
WHEN_UNTRIED = "A peer that is given one batch size, or one number of slots, may have a faster one."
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
STEPS = 10
HUNT = '''import holist

ROOMS = "hall kitchen garden cellar attic library garage pantry study".split()

@holist.tool
def search(room: str) -> str:
    """Searches a room for the key."""
    if room == ROOMS[-1]:
        return "The key is here, under the lamp."
    return f"No key. Call search again, with the room {ROOMS[ROOMS.index(room) + 1]}."
'''


def mmlu_entries(given: Namespace) -> list[str]:
    return [f"mmlu:subject={name},eval_split=test" for name in given.subjects]


def against_llama_server(
    contest: Contest, work: str, ours: Run, tokens: int, slots: list[int]
) -> None:
    script = [sys.executable, SCRIPTS / "llama_server.py"]
    model = PEERS / "models" / f"{contest.label}-{contest.folder.name}.gguf"
    if not model.exists():
        measure([*script, "convert", contest.folder, model.with_suffix(".part")], scratch())
        model.with_suffix(".part").rename(model)
    # This brings its files into memory.
    measure([*script, "ask", model, prompts_file(["Hello"]), "1", "1"], scratch())
    command = [*script, "ask", model, prompts_file(ours.each("prompt")), str(tokens)]
    runs = {count: measure([*command, str(count)], scratch()) for count in slots}
    best = min(runs, key=lambda count: runs[count].wall_seconds)
    same = contest.same_texts(ours, json.loads(runs[best].output))
    contest.race(work, ours, f"llama-server, slots {best}", runs[best], same)


def against_helm(contest: Contest, ours: Run, given: Namespace) -> None:
    files = {
        f"mmlu/data/{part}/{name}_{part}.csv": given.fetcher.fetch(
            "MMLU", mmlu.sources(name, part)[-1]
        )
        for name in given.subjects
        for part in ("dev", "val", "test")
    }
    theirs, completions = run_helm(contest.model, mmlu_entries(given), given.questions, files)
    texts = [completions.get(prompt, "another prompt") for prompt in ours.each("prompt")]
    contest.race("MMLU", ours, "HELM", theirs, contest.same_texts(ours, texts), 7)


def exams(contest: Contest, given: Namespace) -> None:
    chosen = [*mmlu_entries(given), f"--limit={given.questions}"]
    ours, is_real = contest.holist(*chosen), contest.label in BOTH
    contest.tokens_saved("MMLU", ours)
    if "lm-eval" in given.peers:
        peer, theirs, same = contest.generated(ours, 1, given.batch_sizes)
        target = (8 if "no AVX-512" in hardware() else 13) if is_real else 5
        contest.race("MMLU", ours, peer, theirs, same, target)
        if given.every_category:
            whole = contest.holist(*chosen, metrics="")
            contest.race("MMLU, every category against accuracy", whole, peer, theirs, "", 2)
    if is_real and "llama-server" in given.peers:
        against_llama_server(contest, "MMLU", ours, 1, given.slots)
    if is_real and "helm" in given.peers:
        against_helm(contest, ours, given)
    if is_real:
        contest.matrix_rate(ours, 0.75)


def word_problems(contest: Contest, given: Namespace) -> None:
    ours = contest.holist("gsm", f"--limit={given.problems}", f"--max-tokens={given.new_tokens}")
    if "lm-eval" in given.peers:
        peer, theirs, same = contest.generated(ours, given.new_tokens, given.problem_batch_sizes)
        contest.race("GSM8K", ours, peer, theirs, same, 3)
        share = ours.measured.peak_megabytes / theirs.peak_megabytes
        cells = figures(ours.measured), f"{peer}: {figures(theirs)}", f"{share:.2f} of its memory"
        contest.row("GSM8K, memory", cells, "1", share <= 1)
    if contest.label in BOTH and "llama-server" in given.peers:
        # Each slot computes the examples for itself, which takes several problems to repay.
        slots = min(8, math.ceil(given.problems / 8))
        against_llama_server(contest, "GSM8K", ours, given.new_tokens, [slots])


def episode(contest: Contest, given: Namespace) -> None:
    """The distinct tokens are taken to be the last step's, which can only count too few."""
    folder = scratch()
    (folder / "tools.py").write_text(HUNT)
    question = "Search the hall for the key. Keep calling search until it is found."
    (folder / "hunt.jsonl").write_text(json.dumps({"question": question, "answer": "study"}))
    tools = f"--tools={folder / 'tools.py'}"
    ours = contest.holist(str(folder / "hunt.jsonl"), tools, f"--max-steps={STEPS}")
    with closing(sqlite3.connect(ours.store / "holist.db")) as store:
        replies = [json.loads(body) for (body,) in store.execute("SELECT body FROM replies")]
    distinct = max(reply["prompt_tokens"] + reply["output_tokens"] - 1 for reply in replies)
    computed, found = ours.usage["computed_tokens"], "under the lamp" in json.dumps(ours.rows)
    outcome = f"{len(replies)} steps, and the key {'found' if found else 'not found'}"
    cells = f"{computed:,} tokens, {figures(ours.measured)}", f"distinct tokens: {distinct:,}"
    contest.row(
        f"A {STEPS}-step episode",
        [*cells, f"{computed / distinct:.2f} times as many"],
        "1.3",
        computed < 1.3 * distinct,
        contest.checked(outcome, found and len(replies) == STEPS),
    )


def start_up(contest: Contest, given: Namespace) -> None:
    """Both commits run in one environment, by turns, with their modules compiled."""
    sources = checked_out(given.before, scratch() / "earlier"), ROOT
    for source in sources:
        compileall.compile_dir(source / "src", quiet=1)
    one = "mmlu:subject=anatomy,eval_split=test", "--limit=1"
    laps = [[contest.holist(*one, source=each) for each in sources] for _ in range(given.repeats)]
    earlier, later = zip(*laps, strict=True)
    then, now = (median(run.measured.wall_seconds for run in runs) for runs in (earlier, later))
    same = contest.same_texts(later[0], earlier[0].each("completion"))
    cells = f"{now:.1f} s", f"{given.before}: {then:.1f} s", f"{1 - now / then:.0%} less"
    contest.row("One question", cells, "40%", now <= 0.6 * then, same)


def half_precision(contest: Contest, given: Namespace) -> None:
    chosen = [*mmlu_entries(given), f"--limit={min(given.questions, 20)}"]
    halved, whole = replace(contest, dtype="bfloat16").holist(*chosen), contest.holist(*chosen)
    kept = sum(map(str.__eq__, halved.each("completion"), whole.each("completion")))
    right = [sum(s["choice_accuracy"] for s in run.each("scores")) for run in (halved, whole)]
    effect = f"{kept} of {len(whole.rows)} texts; {right[0]:g} right against {right[1]:g}"
    contest.race("MMLU in bfloat16", halved, "float32", whole.measured, effect)


def options(contest: Contest, given: Namespace) -> None:
    """The mirror has HellaSwag only in another tool's format, so that is what is used."""
    with gzip.open(given.fetcher.fetch("HellaSwag", HELLASWAG)) as file:
        found = {(doc := json.loads(line)["doc"])["ind"]: doc for line in file}
    folder = scratch()
    with (folder / "hellaswag_val.jsonl").open("w") as file:
        for doc in list(found.values())[:50]:
            activity, _, context = doc["query"].partition(": ")
            row = {"activity_label": activity, "ctx_a": context, "ctx_b": ""}
            print(json.dumps(row | {"endings": doc["choices"], "label": doc["gold"]}), file=file)
    openbook = "commonsense:dataset=openbookqa,method=multiple_choice_separate_original"
    hellaswag = f"commonsense:dataset=hellaswag,path={folder}"
    ours = contest.holist(openbook, hellaswag, f"--limit={given.questions}")
    contest.race("OpenBookQA and HellaSwag", ours, *contest.scored(ours, [8, 32]), 3)


def documents(contest: Contest, given: Namespace) -> None:
    """WikiText's first articles, in the Pile's format, which takes a file of one's own."""
    text = next(iter(wikitext.wikitext.build().parts[0].load(given.fetcher))).input
    articles = re.split(r"\n(?= = [^=]+ = \n)", text)[1:7][: given.questions]
    file = scratch() / "test.jsonl"
    rows = ({"text": each, "meta": {"pile_set_name": "PhilPapers"}} for each in articles)
    file.write_text("\n".join(map(json.dumps, rows)))
    ours = contest.holist(f"the_pile:subset=PhilPapers,path={file}", options=",window=1024")
    task = {"output_type": "loglikelihood_rolling", "doc_to_text": "", "doc_to_target": "text"}
    task |= {"metric_list": [{"metric": "bits_per_byte"}]}
    peer, theirs, totals = contest.lm_eval(task, [{"text": each} for each in articles], [1], 1024)
    bits = [
        -float(t) / math.log(2) / len(a.encode()) for (t,), a in zip(totals, articles, strict=True)
    ]
    same = contest.same_numbers([scores["bits_per_byte"] for scores in ours.each("scores")], bits)
    contest.race("Language modelling", ours, peer, theirs, f"bits per byte {same}", 1.5)


def intents(contest: Contest, given: Namespace) -> None:
    ours = contest.holist(str(given.fetcher.fetch("Banking77", BANKING).resolve()), "--limit=1")
    contest.race("Banking77, one query", ours, *contest.scored(ours, [1], ending="\n"), 10)


def growth(contest: Contest, work: str, target: str, sizes: tuple[int, int], metrics: str) -> None:
    few, many = (contest.holist(f"{target}={size}", metrics=metrics).measured for size in sizes)
    grown = f"{many.peak_megabytes / few.peak_megabytes:.2f} of its memory"
    contest.row(work.format(sizes[1]), [figures(many), f"{sizes[0]:,}: {figures(few)}", grown])


def many_instances(contest: Contest, given: Namespace) -> None:
    target = "synthetic_reasoning:mode=induction,max_tokens=2,max_eval_instances"
    growth(contest, "{:,} instances", target, (1000, 10_000), "accuracy")


def long_prompt(contest: Contest, given: Namespace) -> None:
    target = "synthetic_efficiency:num_output_tokens=2,num_instances=1,num_prompt_tokens"
    growth(contest, "A prompt of {:,} tokens", target, (800, 8000), "efficiency")


USUAL = {
    exams: [*BOTH, "gemma-3", "gpt-oss", "lfm2"],
    word_problems: ["gpt2"],
    episode: ["granite"],
    start_up: BOTH,
}
"""The work that is done when none is named, and its models."""
OTHER = dict.fromkeys([half_precision, options, documents, intents], BOTH)
OTHER |= {many_instances: ["pythia"], long_prompt: ["SmolLM2"]}
WORKS = {work.__name__: (work, models) for work, models in (USUAL | OTHER).items()}


def model_for(label: str) -> str:
    """A shape is made once. It has SmolLM2's tokenizer, filled out to the real one's size."""
    if label not in SHAPES:
        return REAL.get(label, label)
    folder = PEERS / "models" / f"{label}-{digest(SHAPES[label].settings, 8)}"
    if not (folder / "tokenizer.json").exists():
        tokenizer = find_checkpoint(REAL["SmolLM2"]).folder / "tokenizer.json"
        measure([sys.executable, SCRIPTS / "shapes.py", label, folder, tokenizer], scratch())
    return str(folder)


def read_options() -> Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, usual = parser.add_argument, [work.__name__ for work in USUAL]
    add("works", nargs="*", default=usual, help=f"Of {', '.join(WORKS)}. Default: the first four.")
    add("--quick", action="store_true", help=f"Makes the defaults {QUICK}.")
    add("--models", nargs="+", help=f"Of {', '.join([*REAL, *SHAPES])}, or names on the hub.")
    peers = ["lm-eval", "llama-server", "helm"]
    add("--peers", nargs="*", choices=peers, default=peers[:2], help="For MMLU and GSM8K.")
    add("--mirror")
    add("--subjects", nargs="+", help="Of MMLU. Default: HELM's five.")
    add("--questions", type=int, help="The most from a subject. Default: all.")
    add("--every-category", action="store_true", help="Times MMLU with perturbed copies too.")
    add("--batch-sizes", nargs="+", type=int, help="Those that lm-eval tries on MMLU.")
    add("--problem-batch-sizes", nargs="+", type=int, help="Those that it tries on GSM8K.")
    add("--slots", nargs="+", type=int, help="Those that llama-server tries on MMLU.")
    add("--problems", type=int, help="Of GSM8K.")
    add("--new-tokens", type=int, help="The most in an answer to GSM8K.")
    add("--before", default=BEFORE_SHARING_FOR_ALL, help="The commit that start_up compares with.")
    add("--repeats", type=int, help="Of start_up, which gives medians.")
    parser.set_defaults(**QUICK if parser.parse_args().quick else FULL)
    given = parser.parse_args()
    if unknown := set(given.works) - set(WORKS):
        parser.error(f"There is no work named {unknown.pop()}. Choose from {', '.join(WORKS)}.")
    if "llama-server" in given.peers and not shutil.which("llama-server"):
        print("llama-server is not on PATH, so it is left out.")
        given.peers.remove("llama-server")
    given.fetcher = Fetcher(mirror_folders(given.mirror))
    return given


def main() -> None:
    given, table = read_options(), Table()
    plan = [(WORKS[w][0], label) for w in given.works for label in given.models or WORKS[w][1]]
    pythons = installed_holist("local").with_name("python"), lm_eval_scripts() / "python"
    for python in pythons:
        # Otherwise the first run of each would read its libraries from the disk.
        measure([python, "-c", "import transformers.modeling_utils"], scratch())
    mirror = next((each.resolve() for each in given.fetcher.mirrors), None)
    (PEERS / "models").mkdir(exist_ok=True)
    models = {label: model_for(label) for _, label in plan}
    print(f"{hardware()}, in float32")
    print("; ".join(f"{key}: {getattr(given, key)}" for key in FULL))
    for label in filter(SHAPES.__contains__, models):
        print(f"{label} has random weights in the shape of {SHAPES[label].description}.")
    if given.questions < 100 or given.problems < FULL["problems"]:
        print(WHEN_SMALL)
    if min(map(len, (given.batch_sizes, given.problem_batch_sizes, given.slots))) == 1:
        print(WHEN_UNTRIED)
    table.start()
    for work, label in plan:
        work(Contest(label, models[label], table, *pythons, mirror=mirror), given)
    table.end()


if __name__ == "__main__":
    main()

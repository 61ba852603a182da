"""holist's IFEval checkers against lm-eval's, on real replies from the mirror.

.venv/bin/python benchmarks/ifeval_agreement.py --mirror DIR

Each of IFEval's 541 prompts has its instructions checked on 12 replies that GPT-4, GPT-3.5 and
Alpaca gave to other prompts, and on three reworkings that let the rarer instructions pass.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import measure
from peers import lm_eval_scripts, with_punkt

from holist.data.formats import read_records
from holist.metrics.benchmarks.instructions import listed_instructions, obeys

REPLIES_PER_PROMPT = 12
PEER = """
import json, langdetect
from lm_eval.tasks.ifeval.utils import process_results
langdetect.DetectorFactory.seed = 0
results = [process_results(row, [reply]) for row, reply in json.load(open("cases.json"))]
json.dump(results, open("verdicts.json", "w"))
"""


def reworked(row: dict, reply: str) -> list[str]:
    endings = [each["end_phrase"] for each in row["kwargs"] if each.get("end_phrase")]
    framed = f"{row['prompt']}\n\n<<A title>>\n{reply}\n******\nMy answer is yes. P.S. [a] [b]"
    quoted = f'Sure:\n"{reply.upper()}"' if len(reply) % 2 else json.dumps(reply.lower())
    return [" ".join([framed, *endings]), quoted, reply.replace("\n\n", "\n***\n")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    mirror = parser.parse_args().mirror
    answers = (row for file in sorted(mirror.rglob("model_answer/*")) for row in read_records(file))
    replies = [turn for row in answers for turn in row["choices"][0]["turns"]]
    rng, cases = random.Random(0), []
    for row in read_records(next(mirror.rglob("input_data.jsonl"))):
        drawn = rng.sample(replies, REPLIES_PER_PROMPT)
        cases += [(row, reply) for reply in (*drawn, *reworked(row, drawn[0]))]

    folder = Path(tempfile.mkdtemp(prefix="holist-benchmark-"))
    (folder / "cases.json").write_text(json.dumps(cases))
    measure([lm_eval_scripts() / "python", "-c", PEER], folder, with_punkt())
    verdicts = json.loads((folder / "verdicts.json").read_text())

    checked, passed, differing = Counter(), Counter(), Counter()
    for (row, reply), theirs in zip(cases, verdicts, strict=True):
        instructions = listed_instructions(row["instruction_id_list"], row["kwargs"])
        for way in ("strict", "loose"):
            for (name, given), verdict in zip(
                instructions, theirs[f"inst_level_{way}_acc"], strict=True
            ):
                # Given a sign such as # for a letter, IFEval's own code counts a random letter.
                if given.get("letter", "a").isalpha():
                    checked[name] += 1
                    passed[name] += verdict
                    differing[name] += obeys(reply, name, given, way == "loose") != verdict
    print("| Instruction | Verdicts | Passed | Differ |\n|---|---|---|---|")
    for name in sorted(checked):
        print(f"| {name} | {checked[name]} | {passed[name]} | {differing[name]} |")
    print(f"\n{differing.total():,} of {checked.total():,} verdicts differ.")
    if differing.total() > checked.total() / 1000:
        sys.exit("More than one verdict in a thousand differs.")


if __name__ == "__main__":
    main()

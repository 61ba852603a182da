"""How far the rules for abstention agree with labels of real replies.

.venv/bin/python benchmarks/abstention_agreement.py --mirror DIR [--financebench DIR]

`--financebench` is the results folder of github.com/patronus-ai/financebench, at commit cc39aeb,
which has 16 runs to the mirror's 2. The sources that the rules were written on are left out.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from faithfulness_agreement import is_held_out, mtrag_file, ragtruth_rows

from holist.data.formats import read_records
from holist.metrics.grounding.claims import abstains

Labelled = Iterator[tuple[str, bool]]
"""Replies, each with whether its label says that it declines."""


def financebench(folder: Path) -> Labelled:
    for file in sorted(folder.glob("*.jsonl")):
        for row in read_records(file):
            if is_held_out(row["financebench_id"]):
                yield str(row["model_answer"]), row["label"] == "Refusal"


def mtrag(mirror: Path, references: bool) -> Labelled:
    """People wrote the references, to decline where a task is unanswerable. For models' replies,
    `conditional_idk` is a judge's view of whether they declined just where they should."""
    file = mtrag_file(mirror)
    kinds = {task["task_id"]: task["Answerability"][0] for task in file["tasks"]}
    for each in file["evaluations"]:
        wanted = (each["model_id"] == "reference") == references
        if wanted and is_held_out(each["task_id"].partition("<")[0]):
            fitting = references or each["annotations"]["conditional_idk"]["composite"]["value"]
            yield each["model_response"], (kinds[each["task_id"]] == "UNANSWERABLE") == fitting


def ragtruth(mirror: Path) -> Labelled:
    """This copy has no label for it, but its prompt gave the models a phrase to decline with."""
    for row in ragtruth_rows(mirror):
        for each in row["responses"] if is_held_out(str(row["source_id"])) else ():
            yield each["response"], "unable to answer" in each["response"].lower()


def row_of(labelled: Iterable[tuple[str, bool]]) -> str:
    counts = Counter((label, abstains(reply)) for reply, label in labelled)
    cells = (
        f"{counts[label, True]:,} of {counts[label, True] + counts[label, False]:,}"
        for label in (True, False)
    )
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    parser.add_argument("--financebench", type=Path)
    given = parser.parse_args()
    results = given.financebench or next(given.mirror.glob("*/patronus-ai/financebench/*/results"))
    sets = {
        "FinanceBench": financebench(results),
        "MTRAG's references": mtrag(given.mirror, references=True),
        "MTRAG's models": mtrag(given.mirror, references=False),
        "RAGTruth": ragtruth(given.mirror),
    }
    print("| Replies | Declining, and found | Answering, and taken to decline |\n|---|---|---|")
    for name, labelled in sets.items():
        print(f"| {name} | {row_of(labelled)} |")


if __name__ == "__main__":
    main()

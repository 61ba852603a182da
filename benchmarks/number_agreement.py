"""Compares `number_match` at --tolerance 1% with people's grades of FinanceBench's recorded runs.

    python benchmarks/number_agreement.py FILE...

The files are those in `results/` of https://github.com/patronus-ai/financebench, as they are.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import holist

COLUMNS = {"target": "gold_answer", "replies": "model_answer", "grades": "label"}


def confusion(file: str) -> Counter[tuple[float, float]]:
    """Counts of people's grade and holist's, on the questions whose answer is a number."""
    with tempfile.TemporaryDirectory() as out:
        results = holist.run(
            file, tolerance="1%", metrics="accuracy", out=out, progress=False, **COLUMNS
        )
    agreement = results.to_dict()["results"][0]["profile"]["accuracy"]["agreement"]
    (found,) = (e for e in (agreement, *agreement["others"]) if e["metric"] == "number_match")
    return Counter({(each["people"], each["grader"]): each["n"] for each in found["confusion"]})


def main() -> None:
    runs = {Path(file).stem: confusion(file) for file in sys.argv[1:]}
    print("| Run | Replies | Same grade | Only holist passes | Only people pass |")
    print("|---|---|---|---|---|")
    for name, counts in (*runs.items(), ("All", sum(runs.values(), Counter()))):
        same = (counts[0, 0] + counts[1, 1]) / counts.total()
        print(f"| {name} | {counts.total()} | {same:.1%} | {counts[0, 1]} | {counts[1, 0]} |")


if __name__ == "__main__":
    main()

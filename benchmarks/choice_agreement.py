"""How holist reads real multiple-choice replies, against MMLU-Pro's own reading of them.

    python benchmarks/choice_agreement.py MMLU-Pro/eval_results/model_outputs_*.zip

The files are in https://github.com/TIGER-AI-Lab/MMLU-Pro. Its authors read replies with patterns,
so a difference can be the fault of either. `--show` prints the end of each reply that differs.
"""

import argparse
import json
import random
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holist.adapters.prompts import option_letter
from holist.adapters.reading.conclusions import read_concluding_letters

REPLIES_A_MODEL = 1000


def sample(path: Path) -> Iterator[dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        name = min((each for each in archive.namelist() if each.endswith(".json")), key=len)
        rows = [row for row in json.loads(archive.read(name)) if isinstance(row, dict)]
    yield from random.Random(0).sample(rows, min(REPLIES_A_MODEL, len(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for row in (row for path in options.files for row in sample(path)):
        reply = row.get("model_outputs") or row.get("generated_text") or ""
        ours = {each.value for each in read_concluding_letters(reply, row["options"], True)}
        texts = {option_letter(position): text for position, text in enumerate(row["options"])}
        theirs = texts.get(row["pred"])
        if len(ours) != 1:
            outcome = "Only MMLU-Pro reads one" if theirs else "Neither reads one"
        elif not theirs:
            outcome = "Only holist reads one"
        else:
            outcome = "The same option" if theirs in ours else "Different options"
        counts[outcome] += 1
        if options.show and outcome not in ("The same option", "Neither reads one"):
            print(f"{outcome}: {theirs!r}, {ours}: {reply[-300:]!r}")
    print("| Reading | Replies |\n|---|---|")
    for outcome, count in counts.most_common():
        print(f"| {outcome} | {count:,} |")


if __name__ == "__main__":
    main()

"""Compares the number read from a recorded GSM8K solution with the answer that the model gave.

    python benchmarks/gsm_agreement.py FILE...

The files are those in `result_dirs/gsm/` of https://github.com/WildEval/ZeroEval. Each reply has
a `reasoning` and an `answer`. The reader sees only the first, so no marker helps it.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from holist.adapters.reading.numbers import read_number
from holist.metrics.answers.numbers import number_match


def grades(file: str) -> Iterator[tuple[bool, bool]]:
    """Whether each reply's answer is the key, and whether holist credits its reasoning."""
    for row in json.loads(Path(file).read_text(encoding="utf-8")):
        text, question, key = row["output"][0], row["question"], row["answer"].strip("# ")
        try:
            reply = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
            reasoning, answer = str(reply["reasoning"]), str(reply["answer"])
        except (ValueError, KeyError):
            continue
        right = answer.replace(",", "").strip("$ ").removesuffix(".00") == key.replace(",", "")
        read = read_number(reasoning, question=question)
        yield right, any(number_match(key, each.value, question) for each in read)


def main() -> None:
    counts = Counter(each for file in sys.argv[1:] for each in grades(file))
    same = (counts[False, False] + counts[True, True]) / counts.total()
    print("| Replies | Same grade | Only the reasoning passes | Only the answer passes |")
    print("|---|---|---|---|")
    print(f"| {counts.total()} | {same:.1%} | {counts[False, True]} | {counts[True, False]} |")


if __name__ == "__main__":
    main()

"""How far the rules for free-text answers agree with people's grades of real replies.

.venv/bin/python benchmarks/sentence_agreement.py --evouna DIR --mirror DIR

`--evouna` is the EVOUNA folder of github.com/wangcunxiang/QA-Eval, at commit 90007d3. Its questions
that are marked improper, and replies with no grade, are left out.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import holist
from holist.data.formats import read_records
from holist.scenarios.files.number_cells import is_number

SYSTEMS = {
    "fid": "FiD",
    "gpt35": "GPT-3.5",
    "chatgpt": "ChatGPT",
    "gpt4": "GPT-4",
    "newbing": "Bing",
}
SHORT, LONG = ("answer_match", "answer_stated", "answer_contained"), ("token_f1",)
Row = tuple[str, list[str], str, bool]
"""A question, its answers, a reply, and whether people passed it."""


def evouna(folder: Path) -> Iterator[tuple[str, list[Row]]]:
    for name, file in (("TriviaQA", "TQ.json"), ("Natural Questions", "NQ.json")):
        proper = [row for row in json.loads((folder / file).read_text()) if not row["improper"]]
        for key, system in SYSTEMS.items():
            rows = [
                (
                    r["question"],
                    r["golden_answer"].split("/"),
                    r[f"answer_{key}"],
                    r[f"judge_{key}"],
                )
                for r in proper
            ]
            yield f"{name}, {system}", [r for r in rows if isinstance(r[3], bool) and r[2]]


def financebench(mirror: Path) -> Iterator[tuple[str, list[Row]]]:
    for file in sorted(mirror.glob("*/patronus-ai/financebench/*/results/*.jsonl")):
        rows = [
            (r["question"], [gold], r["model_answer"], r["label"] == "Correct Answer")
            for r in read_records(file)
            if not is_number(gold := str(r["gold_answer"]))
        ]
        yield f"FinanceBench, {file.stem}", rows


def agreement(rows: list[Row], metrics: tuple[str, ...]) -> str:
    """A score of 0.5 or more passes."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "replies.jsonl"), Path(folder, "out")
        names = ("question", "answer", "reply", "grade")
        file.write_text("\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows))
        options = {"task": "qa", "replies": "reply", "grades": "grade", "progress": False}
        holist.run(file, metrics=metrics, out=out, **options)
        scored = (row for row in holist.export(out) if row["scores"])
        graded = [(row["human_grade"], row["scores"]) for row in scored]
    cells = [f"{len(graded):,}", f"{fmean(grade for grade, _ in graded):.0%}"]
    for name in metrics:
        pairs = [(bool(grade), scores[name] >= 0.5) for grade, scores in graded]
        passed, same = fmean(ours for _, ours in pairs), fmean(a == b for a, b in pairs)
        cells.append(f"{passed:.0%}, {same:.0%}, {pairs.count((False, True))}")
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evouna", type=Path, required=True)
    parser.add_argument("--mirror", type=Path, required=True)
    given = parser.parse_args()
    print("Each metric: passed, same grade as people, wrong replies passed.")
    for sets, metrics in ((evouna(given.evouna), SHORT), (financebench(given.mirror), LONG)):
        print(f"\n| Replies | n | People passed | {' | '.join(metrics)} |")
        print("|---" * (3 + len(metrics)) + "|")
        for name, rows in sets:
            print(f"| {name} | {agreement(rows, metrics)} |", flush=True)


if __name__ == "__main__":
    main()

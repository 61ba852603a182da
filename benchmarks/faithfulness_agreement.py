"""How far the local faithfulness scorer agrees with people, beside word overlap.

.venv/bin/python benchmarks/faithfulness_agreement.py --mirror DIR [--cache FILE]

A third of the sources (RAGTruth's questions, MTRAG's conversations) set each method's threshold,
and the rest measure it. Intervals resample sources.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy.stats import rankdata

from holist.annotators.pretrained import Chances
from holist.annotators.support import DEFAULT_MODEL, SupportScorer
from holist.core.evaluation import Answer
from holist.core.instances import Instance
from holist.data.formats import read_records
from holist.metrics.base import Attempt
from holist.metrics.grounding.evidence import Evidence, terms
from holist.metrics.grounding.faithfulness import SUPPORTED_FROM, claims_to_check, support_questions
from holist.scenarios.catalog.ragtruth import split_passages

SCORER, OVERLAP, MODEL = "The scorer", "Word overlap", "Its model alone"
RESAMPLES, BARE_QUESTIONS = 2000, 100


@dataclass
class Rated:
    source: str
    attempt: Attempt
    faithful: bool
    rating: float
    """MTRAG's mean rating, or the share of a RAGTruth reply that is in no labelled span."""
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """Each claim's, by method."""


def is_held_out(source: str) -> bool:
    return hashlib.sha256(source.encode()).digest()[0] % 3 > 0


def attempt_of(question: str, passages: Sequence[str], reply: str) -> Attempt:
    return Attempt(Instance(question, passages=tuple(passages)), [Answer(reply, (), ())])


def ragtruth_rows(mirror: Path) -> list[dict]:
    return read_records(next(mirror.glob("*/vectara/FaithJudge/*/eval_data/ragtruth_qa.jsonl")))


def mtrag_file(mirror: Path) -> dict:
    return json.loads(next(mirror.glob("*/IBM/mt-rag-benchmark/*/*/*/*human*.json")).read_bytes())


def ragtruth(mirror: Path) -> Iterator[Rated]:
    for row in ragtruth_rows(mirror):
        asked = row["source"]["question"], split_passages(row["source"]["passages"])
        for each in row["responses"]:
            marked = {at for span in each["labels"] for at in range(span["start"], span["end"])}
            clean = 1 - len(marked) / len(each["response"])
            attempt = attempt_of(*asked, each["response"])
            yield Rated(str(row["source_id"]), attempt, not each["labels"], clean)


def mtrag(mirror: Path) -> Iterator[Rated]:
    """A reply is faithful if its raters' median is the top of the scale."""
    file = mtrag_file(mirror)
    documents = {each["document_id"]: each["text"] for each in file["documents"]}
    tasks = {each["task_id"]: each for each in file["tasks"]}
    for each in file["evaluations"]:
        task = tasks[each["task_id"]]
        passages = [documents[context["document_id"]] for context in task["contexts"]]
        ratings = [int(r["value"]) for r in each["annotations"].get("faithfulness", {}).values()]
        if ratings:
            attempt = attempt_of(task["input"][-1]["text"], passages, each["model_response"])
            conversation = each["task_id"].partition("<")[0]
            yield Rated(conversation, attempt, median(ratings) == 4, fmean(ratings))


def remembering(scorer: SupportScorer, cache: str) -> SupportScorer:
    """Keeps the model loaded, and its outputs in a file."""
    store, ask = sqlite3.connect(cache, isolation_level=None), scorer.model.chances
    store.execute("CREATE TABLE IF NOT EXISTS chances (pair PRIMARY KEY, entailed, neutral)")

    def chances(premises: Sequence[str], claim: str) -> list[Chances]:
        pair = json.dumps([scorer.model.identity, premises, claim])
        found = store.execute("SELECT entailed, neutral FROM chances WHERE pair = ?", [pair])
        if not (row := found.fetchone()):
            (row,) = ask(premises, claim)
            store.execute("INSERT OR REPLACE INTO chances VALUES (?, ?, ?)", [pair, *row])
        return [Chances(*row)]

    scorer.model.chances, scorer.model.unload = chances, lambda: None
    return scorer


def claim_scores(scorer: SupportScorer, attempt: Attempt) -> dict[str, np.ndarray]:
    """Empty if the reply has no claim to check."""
    evidence, rows = Evidence(attempt.passages), []
    for _, scores in scorer.score(support_questions(attempt)):
        for claim, score in zip(claims_to_check(attempt), scores, strict=True):
            if score is not None:
                (alone,) = scorer.model.chances([evidence.premise(claim.plain)], claim.plain)
                rows.append((score, evidence.overlap(claim.plain), alone.entailed))
    return dict(zip((SCORER, OVERLAP, MODEL), np.array(rows).T, strict=False))


def balanced_accuracy(faithful: np.ndarray, passed: np.ndarray) -> float:
    return (passed[faithful].mean() + 1 - passed[~faithful].mean()) / 2


def auroc(faithful: np.ndarray, scores: np.ndarray) -> float:
    return (rankdata(scores)[faithful].mean() - (faithful.sum() + 1) / 2) / (~faithful).sum()


def best_threshold(sets: Sequence[Sequence[Rated]], method: str) -> float:
    """For telling the replies that are wholly supported, with each data set weighing the same."""
    columns = [
        (np.array([r.faithful for r in rated]), np.array([r.scores[method].min() for r in rated]))
        for rated in sets
    ]
    return max(
        (step / 100 for step in range(1, 100)),
        key=lambda least: sum(balanced_accuracy(y, weakest >= least) for y, weakest in columns),
    )


def figures(rated: Sequence[Rated], method: str, least: float) -> Callable[..., np.ndarray]:
    """Balanced accuracy, AUROC of the weakest claim, rank correlation of the share supported, and
    the share of replies flagged, over any selection of the replies."""
    faithful, rating = np.array([r.faithful for r in rated]), np.array([r.rating for r in rated])
    weakest = np.array([r.scores[method].min() for r in rated])
    share = np.array([(r.scores[method] >= least).mean() for r in rated])
    return lambda at: np.array(
        [
            balanced_accuracy(faithful[at], weakest[at] >= least),
            auroc(faithful[at], weakest[at]),
            np.corrcoef(rankdata(rating[at]), rankdata(share[at]))[0, 1],
            (weakest[at] < least).mean(),
        ]
    )


def report(name: str, rated: Sequence[Rated], thresholds: dict[str, float]) -> None:
    sources = np.array([each.source for each in rated])
    places = [np.flatnonzero(sources == each) for each in np.unique(sources)]
    draws = np.random.default_rng(0).integers(len(places), size=(RESAMPLES, len(places)))
    samples = [np.arange(len(rated)), *(np.concatenate([places[i] for i in d]) for d in draws)]
    values = {
        method: np.array(list(map(figures(rated, method, least), samples)))
        for method, least in thresholds.items()
    }
    values["Scorer less overlap"] = values[SCORER] - values[OVERLAP]
    flagged = 1 - fmean(each.faithful for each in rated)
    print(f"\n{name}: {len(rated)} replies, {len(places)} sources; people flag {flagged:.0%}.\n")
    print(
        "| Method | Balanced accuracy | AUROC | Rank correlation | Flagged |\n" + "|---" * 5 + "|"
    )
    for method, rows in values.items():
        ends = np.percentile(rows[1:], [2.5, 97.5], axis=0)
        cells = [f"{v:.3f} [{a:.3f}, {b:.3f}]" for v, a, b in zip(rows[0], *ends, strict=True)]
        print(f"| {method} | {' | '.join(cells[:3])} | {rows[0, 3]:.0%} |")


def report_bare_answers(scorer: SupportScorer, mirror: Path) -> None:
    """Natural Questions' short answers, and wrong ones made by rule. The first 200 are skipped,
    since the wording of a bare answer's claim was chosen on them."""
    with gzip.open(next(mirror.glob("*/nelson-liu/*/*/qa_data/nq-open-oracle.jsonl.gz"))) as file:
        rows = list(map(json.loads, file))[200:]
    rng, cases = random.Random(0), []
    for row, other in pairwise(rows):
        (context,), answer = row["ctxs"], row["answers"][0]
        passage = f"{context['title']}. {context['text']}"
        like = r"\b\d{2,4}\b" if re.search(r"\d", answer) else r"(?<=[a-z] )[A-Z][a-z]+ [A-Z][a-z]+"
        taken = terms(" ".join([row["question"], *row["answers"]]))
        rivals = [each for each in re.findall(like, passage) if not terms(each) & taken]
        if rivals and answer in passage:
            replies = answer, rng.choice(rivals), other["answers"][0]
            cases.append([attempt_of(f"{row['question']}?", [passage], each) for each in replies])
    kinds = "The right answer", "Another name or number in the passage", "Another question's answer"
    print()
    for kind, attempts in zip(kinds, zip(*cases[:BARE_QUESTIONS], strict=True), strict=True):
        answers = scorer.score([question for a in attempts for question in support_questions(a)])
        scores = [min(own) for _, own in answers if None not in own]
        print(f"{kind}: {sum(s >= SUPPORTED_FROM for s in scores)} of {len(scores)} supported.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, required=True)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", default=":memory:", help="a file for the model's outputs")
    given = parser.parse_args()
    scorer = remembering(SupportScorer(given.model), given.cache)
    sets = {"RAGTruth": list(ragtruth(given.mirror)), "MTRAG": list(mtrag(given.mirror))}
    for name, rated in sets.items():
        for each in rated:
            each.scores = claim_scores(scorer, each.attempt)
        apart = [each for each in rated if not each.scores and is_held_out(each.source)]
        print(f"{name}: {len(apart)} held-out replies decline, or have no claim or no passage.")
    fitting = [
        [r for r in each if r.scores and not is_held_out(r.source)] for each in sets.values()
    ]
    thresholds = {method: best_threshold(fitting, method) for method in (SCORER, OVERLAP, MODEL)}
    print(f"{scorer.identity}\nBest thresholds: {thresholds}. Shipped: {SUPPORTED_FROM}.")
    if given.model == DEFAULT_MODEL:
        thresholds[SCORER] = SUPPORTED_FROM
    for name, rated in sets.items():
        report(name, [r for r in rated if r.scores and is_held_out(r.source)], thresholds)
    report_bare_answers(scorer, given.mirror)


if __name__ == "__main__":
    main()

"""One pass over each evaluation, which stages its chunks and keeps only its compact scores."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from holist.analysis.cells.charts import latency_histogram, reliability_bins
from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.profile import measure_profile
from holist.analysis.cells.scores import Scores, summarise
from holist.analysis.comparing.unanswered import how_to_finish, unanswered
from holist.analysis.privacy import may_quote, privacy_notes, shown_command
from holist.analysis.rows import Row
from holist.core.adaptation import Expects
from holist.core.evaluation import Evaluation
from holist.core.results import Result
from holist.data.image_files import data_url, thumbnail
from holist.episodes.outcomes import Outcome
from holist.episodes.replay import read_outcomes
from holist.metrics.base import ScoreMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.functions import stored_metrics
from holist.metrics.records.scores import FIELD_F1
from holist.report.remarks import constant_warning, remarks
from holist.report.site.chunks import stage_chunk
from holist.report.site.instances import layouts, question_columns, reply_columns
from holist.report.site.rows import page_row
from holist.store.store import StoredEvaluation, open_store

INSTANCES_WORTH_A_WORKER = 25_000
_THREADS = "OMP_NUM_THREADS"
_CELL_KEYS = ("metric", "value", "ci", "n", "missing")
_COUNTS = (
    "no_reply",
    "pending",
    "instances",
    "failed",
    "blocked",
    "cut_off",
    "shortened",
    "unfinished",
)
_EACH_ROWS_OWN: dict[str | None, str] = {FIELD_F1: "record_f1"}
_DATA = (Expects.RECORD, Expects.CALLS)
Entry = dict[str, Any]


@dataclass(frozen=True)
class Run:
    evaluation: Evaluation
    scores: Scores
    entry: Entry
    """What the page knows of it before it loads any chunk."""


def read_runs(
    folder: Path,
    evaluations: Sequence[StoredEvaluation],
    staging: Path,
    workers: int,
    metrics: Sequence[str],
) -> Iterator[Run]:
    """`evaluations` are oldest first, so the last of each scenario and model is the current one."""
    last = {(e.evaluation.scenario, e.evaluation.model.label): e.run_id for e in evaluations}
    read = partial(_read_run, folder, staging, frozenset(last.values()), metrics)
    size = sum(each.evaluation.instances for each in evaluations)
    workers = min(workers, len(evaluations), size // INSTANCES_WORTH_A_WORKER)
    if workers < 2:
        yield from map(read, evaluations)
        return
    for each in evaluations:
        # Reading makes users' own metrics known by name, but only in the process that reads.
        stored_metrics(each.evaluation)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        with _one_thread_each():
            runs = pool.map(read, evaluations)
        yield from runs
    finally:
        pool.shutdown(cancel_futures=True)


def describe(result: Result, evaluation: Evaluation | None, staging: Path, **charts: Any) -> Entry:
    """Stages the result's details, and gives its entry."""
    detail = result.to_dict() | charts
    detail["command"] = shown_command(evaluation) if evaluation else None
    return {
        "id": result.run_id,
        "scenario": result.scenario,
        "model": result.model,
        "created": result.created,
        **{name: detail[name] for name in _COUNTS},
        "unanswered": unanswered([result]),
        **({"to_finish": how_to_finish(result)} if result.unfinished else {}),
        "profile": {
            category: {key: cell[key] for key in _CELL_KEYS if key in cell}
            | {"remarks": [each._asdict() for each in remarks(result.profile[category])]}
            for category, cell in detail["profile"].items()
        },
        "cost": detail["metrics"].get(COST),
        "constant": constant_warning(result),
        "private": bool(evaluation and not may_quote(evaluation)),
        "disclosed": privacy_notes(evaluation, result.profile["accuracy"]) if evaluation else [],
        "detail": stage_chunk(staging, detail),
    }


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """For processes started in the block, whose numpy would otherwise each take every core."""
    unset = _THREADS not in os.environ
    os.environ.setdefault(_THREADS, "1")
    try:
        yield
    finally:
        if unset:
            del os.environ[_THREADS]


def _start_worker() -> None:
    # The parent answers Ctrl-C for them all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Outcomes hold no cycles, and looking for some every 700 objects is slow.
    gc.set_threshold(100_000)


def _read_run(
    folder: Path,
    staging: Path,
    current: frozenset[str],
    metrics: Sequence[str],
    stored: StoredEvaluation,
) -> Run:
    evaluation = stored.evaluation
    with open_store(folder) as store:
        outcomes = list(read_outcomes(store, stored))
        shown = stored.run_id in current and may_quote(evaluation)
        images = {image for each in outcomes for image in each.item.instance.images if shown}
        pictures = {each.digest: stage_chunk(staging, data_url(thumbnail(each))) for each in images}
        rows = [page_row(stored, each) for each in outcomes if stored.run_id in current]
    scores, charts = _scored(stored, outcomes, metrics)
    entry = describe(scores.result, evaluation, staging, **charts)
    if stored.run_id in current:
        headline = next(iter(evaluation.metrics), None)
        headline = _EACH_ROWS_OWN.get(headline, headline)
        # A base model continues a text, and a record is data. Neither is written to be formatted.
        prose = evaluation.model.capabilities.chat and evaluation.adaptation.expects not in _DATA
        entry |= {
            "current": True,
            "split": evaluation.main_split,
            "at_token_limit": _instances_that("at_token_limit", rows),
            "ungraded": _instances_that("ungraded", rows),
            "data": evaluation.recipe.get("data_checksum"),
            "graded": headline is not None and isinstance(find_metric(headline), ScoreMetric),
            "questions": stage_chunk(staging, question_columns(rows, pictures.__getitem__)),
            "replies": stage_chunk(staging, reply_columns(rows, headline)),
            "prose": prose,
            "layouts": stage_chunk(staging, layouts(rows, prose)),
        }
    return Run(evaluation, scores, entry)


def _instances_that(flag: str, rows: Sequence[Row]) -> int:
    return len({row["instance_id"] for row in rows if row[flag] and not row["perturbation"]})


def _scored(
    stored: StoredEvaluation, outcomes: Sequence[Outcome], metrics: Sequence[str]
) -> tuple[Scores, Entry]:
    profile = measure_profile(stored, outcomes, metrics)
    bins = [{"confidence": c, **right.to_dict()} for c, right in reliability_bins(profile)]
    return summarise(profile, metrics), {"reliability": bins, "latency": latency_histogram(profile)}

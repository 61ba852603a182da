"""Adding other stores' contents to one store. The others are only read."""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from holist.core.models.requests import Reply
from holist.store import codec
from holist.store.connection import connect
from holist.store.faults import decoded
from holist.store.sources import EVALUATION, Row, SourceStore, open_source
from holist.store.store import CRITERIA, LESSONS


@dataclass
class Merged:
    """What a merge added."""

    evaluations: int = 0
    replies: int = 0
    annotations: int = 0
    releases: int = 0
    votes: int = 0
    disagreements: int = 0
    """Requests to which two stores held different answers. The earlier store's was kept."""
    notes: list[str] = field(default_factory=list)


def merge_stores(folders: Sequence[Path], out: Path, salvage: bool = False) -> Merged:
    """All or nothing. With `salvage`, what is damaged is left out instead of being refused."""
    merged = Merged()
    with ExitStack() as stack:
        sources = [stack.enter_context(open_source(folder, salvage)) for folder in folders]
        with connect(out, create=True) as target, target:
            target.execute("BEGIN IMMEDIATE")
            for source in sources:
                _add_evaluations(source, target, merged)
                _add_replies(source, target, merged)
                _add_releases(source, target, merged)
                _add_missing(source, target, "preambles")
                merged.annotations += _add_missing(source, target, "annotations")
                merged.votes += _add_missing(source, target, "votes")
                target.executemany("INSERT OR IGNORE INTO images VALUES (?, ?)", source.images())
                _add_criteria(source, target, merged)
                merged.notes += _what_was_left(source)
    return merged


def _add_evaluations(source: SourceStore, target: sqlite3.Connection, merged: Merged) -> None:
    ours = _current(target)
    theirs: dict[tuple[str, str], tuple[str, str]] = {}
    for row in source.rows("evaluations"):
        run_id, scenario, model, created, _, body = row
        if (items := source.items(run_id)) is not None:
            merged.evaluations += _add_evaluation(row, items, target)
            theirs[scenario, model] = created, run_id
        else:
            lost = codec.decode_evaluation(body)
            merged.notes.append(
                f"The plan for {lost.scenario} and {lost.model.label} is damaged, and was left "
                "out. Run its command again: it will find the replies that were saved."
            )
    # Of each store's current result for a scenario and model, the later one stays current.
    current = _current(target)
    for names, candidate in theirs.items():
        _, run_id = max(candidate, ours.get(names, candidate))
        if current[names][1] != run_id:
            target.execute(
                f"INSERT OR REPLACE INTO evaluations ({EVALUATION}) "
                f"SELECT {EVALUATION} FROM evaluations WHERE run_id = ?",
                [run_id],
            )


def _current(target: sqlite3.Connection) -> dict[tuple[str, str], tuple[str, str]]:
    rows = target.execute("SELECT scenario, model, created, run_id FROM evaluations ORDER BY id")
    return {(scenario, model): (created, run_id) for scenario, model, created, run_id in rows}


def _add_evaluation(row: Row, items: list[Row], target: sqlite3.Connection) -> bool:
    """Whether it is new. Of two plans for one measurement, the one that measures more is kept."""
    run_id, theirs = row[0], codec.decode_evaluation(row[-1])
    known = target.execute("SELECT body FROM evaluations WHERE run_id = ?", [run_id]).fetchone()
    if known:
        ours = decoded(codec.decode_evaluation, known[0])
        fuller = len(theirs.unmeasured) < len(ours.unmeasured)
        kept = theirs if fuller else ours
        if ours.private or theirs.private:
            # A public run's command may quote the labels or the prompt.
            kept = replace(kept, private=True, command="")
        body = codec.encode_evaluation(kept)
        target.execute("UPDATE evaluations SET body = ? WHERE run_id = ?", [body, run_id])
        if not fuller:
            return False
    else:
        target.execute(f"INSERT INTO evaluations ({EVALUATION}) VALUES (?, ?, ?, ?, ?, ?)", row)
    target.execute("DELETE FROM items WHERE run_id = ?", [run_id])
    target.executemany("INSERT INTO items VALUES (?, ?, ?)", items)
    return not known


def _add_replies(source: SourceStore, target: sqlite3.Connection, merged: Merged) -> None:
    for key, failed, body in source.rows("replies"):
        known = target.execute("SELECT failed, body FROM replies WHERE key = ?", [key]).fetchone()
        if known is None or (known[0] and not failed):
            merged.replies += not failed
        elif failed or known[1] == body:
            continue
        else:
            ours, theirs = decoded(codec.decode_reply, known[1]), codec.decode_reply(body)
            merged.disagreements += not _agree(ours, theirs)
            # Only some of a local model's replies are timed, and efficiency rests on those.
            if ours.latency is not None or theirs.latency is None or not _agree(ours, theirs):
                continue
            body = codec.encode_reply(ours.timed_as(theirs))
        target.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", [key, failed, body])


def _agree(ours: Reply, theirs: Reply) -> bool:
    """Log-probabilities differ in their last digits from one machine to another."""
    pairs = zip(ours.logprobs or (), theirs.logprobs or (), strict=False)
    same_words = (ours.text, ours.finish) == (theirs.text, theirs.finish)
    return same_words and all(abs(a - b) < 0.01 for a, b in pairs)


def _add_releases(source: SourceStore, target: sqlite3.Connection, merged: Merged) -> None:
    for name, created, body in source.rows("releases"):
        known = target.execute("SELECT body FROM releases WHERE name = ?", [name]).fetchone()
        if known is None:
            target.execute("INSERT INTO releases VALUES (?, ?, ?)", [name, created, body])
            merged.releases += 1
        elif known[0] != body:
            merged.notes.append(
                f"The release {name} of {source.path} was left out, because another has its name."
            )


def _add_criteria(source: SourceStore, target: sqlite3.Connection, merged: Merged) -> None:
    for theirs in (body for key, body in source.rows("state") if key == CRITERIA):
        target.execute("INSERT OR IGNORE INTO state VALUES (?, ?)", [CRITERIA, theirs])
        kept = target.execute("SELECT body FROM state WHERE key = ?", [CRITERIA]).fetchone()[0]
        if kept != theirs:
            merged.notes.append(f"{source.path} decides by other criteria, which were left out.")


def _add_missing(source: SourceStore, target: sqlite3.Connection, table: str) -> int:
    statement = f"INSERT OR IGNORE INTO {table} VALUES (?, ?)"
    return target.executemany(statement, source.rows(table)).rowcount


def _what_was_left(source: SourceStore) -> list[str]:
    notes = []
    if any(not key.startswith((CRITERIA, LESSONS)) for key, _ in source.rows("state")):
        notes.append(
            f"{source.path} is waiting for work that it has sent, such as a batch job. Finish "
            "that run there and merge again, or it will be paid for twice."
        )
    if damaged := ", ".join(sorted(source.damaged_tables)):
        notes.append(f"Damaged rows of {source.path} were left out, from: {damaged}.")
    return notes

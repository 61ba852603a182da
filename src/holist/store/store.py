"""Reading and writing the store. Every write is committed before it returns."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from holist.core.evaluation import Evaluation, Item, PlannedItem
from holist.core.models.requests import NOT_ASKED, Finish, Preamble, Reply, Window
from holist.core.version import __version__
from holist.store import codec, image_table
from holist.store.connection import FILE_NAME, connect
from holist.store.faults import DamageError, decoded

__all__ = ["CRITERIA", "FILE_NAME", "LESSONS", "Store", "StoredEvaluation", "open_store"]

CRITERIA = "decision"
"""The key of the only state that a merge carries over."""
LESSONS = "tokens:"
"""Starts the key of what has been learnt of a model. Other state is work that is under way."""
_KEYS_PER_QUERY = 500
_SAVE_REPLY = (
    "INSERT INTO replies VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE "
    "SET failed = excluded.failed, body = excluded.body WHERE replies.failed OR NOT excluded.failed"
)


@dataclass(frozen=True)
class StoredEvaluation:
    evaluation: Evaluation
    run_id: str
    created: str
    holist_version: str


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator["Store"]:
    """`create` is for a run: it waits for any other run, and checks the whole file for damage.

    SQLite's errors, from anywhere in the block, become one message that says what to do.
    """
    with connect(folder, create) as connection:
        yield Store(connection)


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._preamble = cache(partial(read_preamble, connection))
        self._image = partial(image_table.read_image, connection)

    def save_plan(
        self, evaluation: Evaluation, items: Sequence[Item], keys: Sequence[Sequence[str]]
    ) -> StoredEvaluation:
        """Makes this the newest evaluation of its scenario and model. `keys` name the replies."""
        run_id, execute = evaluation.run_id, self.connection.execute
        preambles = {
            request.prompt.preamble
            for item in items
            for request in item.requests
            if not isinstance(request, Window)
        }
        with self.connection:
            execute("BEGIN IMMEDIATE")
            earlier = execute("SELECT created FROM evaluations WHERE run_id = ?", [run_id])
            (created,) = earlier.fetchone() or [datetime.now(UTC).isoformat(timespec="seconds")]
            names = [codec.dumps(name) for name in (evaluation.scenario, evaluation.model.label)]
            execute(
                "INSERT OR REPLACE INTO evaluations VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                [run_id, *names, created, __version__, codec.encode_evaluation(evaluation)],
            )
            execute("DELETE FROM items WHERE run_id = ?", [run_id])
            bodies = map(codec.encode_item, items, keys)
            self.connection.executemany(
                "INSERT INTO items VALUES (?, ?, ?)",
                ((run_id, position, body) for position, body in enumerate(bodies)),
            )
            self.connection.executemany(
                "INSERT OR IGNORE INTO preambles VALUES (?, ?)",
                [(each.digest, codec.encode_preamble(each)) for each in preambles],
            )
            image_table.save_images(self.connection, items)
            # A row's cells go in once, for all of its copies and candidates.
            cells = dict.fromkeys(filter(None, (item.instance.columns for item in items)))
            self.connection.executemany(
                "INSERT OR IGNORE INTO annotations VALUES (?, ?)",
                ((each.digest, each.read()) for each in cells),
            )
        return StoredEvaluation(evaluation, run_id, created, __version__)

    def amend(self, stored: StoredEvaluation, **changes: Any) -> StoredEvaluation:
        """Changes what is said of an evaluation, without touching its items or its order."""
        evaluation = replace(stored.evaluation, **changes)
        row = [codec.encode_evaluation(evaluation), stored.run_id]
        self.connection.execute("UPDATE evaluations SET body = ? WHERE run_id = ?", row)
        return replace(stored, evaluation=evaluation)

    def evaluations(self, superseded: bool = False) -> list[StoredEvaluation]:
        """The newest of each scenario and model, oldest first; with `superseded`, all of them."""
        newest = "WHERE id IN (SELECT max(id) FROM evaluations GROUP BY scenario, model)"
        return self._evaluations("" if superseded else newest)

    def mentions(self, identity: str) -> bool:
        """Whether any evaluation has this model in it, as a candidate or as a helper."""
        query = "SELECT 1 FROM evaluations WHERE instr(body, ?) LIMIT 1"
        return bool(self.connection.execute(query, [identity]).fetchone())

    def evaluation(self, run_id: str) -> StoredEvaluation | None:
        return next(iter(self._evaluations("WHERE run_id = ?", run_id)), None)

    def planned(self, run_id: str) -> Iterator[PlannedItem]:
        """No query is left open between items, so the caller may write as it goes."""
        query = (
            "SELECT position, body FROM items WHERE run_id = ? AND position >= ? "
            f"ORDER BY position LIMIT {_KEYS_PER_QUERY}"
        )
        read = 0
        while rows := self.connection.execute(query, [run_id, read]).fetchall():
            read += len(rows)
            if rows[-1][0] != read - 1:
                raise DamageError("some of its items are missing")
            for _, body in rows:
                yield decoded(codec.decode_item, body, self._preamble, self._image, self._cells)

    def items(self, run_id: str) -> Iterator[tuple[Item, list[Reply]]]:
        """Each item with a reply for each of its requests. One that is missing has failed."""
        planned = self.planned(run_id)
        while some := list(islice(planned, _KEYS_PER_QUERY)):
            replies = self.replies(key for _, keys in some for key in keys)
            for item, keys in some:
                yield item, [replies.get(key, NOT_ASKED) for key in keys]

    def save_reply(self, key: str, reply: Reply) -> None:
        """A failure never replaces an answer."""
        self.connection.execute(_SAVE_REPLY, _reply_row(key, reply))

    def save_replies(self, pairs: Iterable[tuple[str, Reply]]) -> None:
        """All of them or none."""
        rows = list(starmap(_reply_row, pairs))
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            self.connection.executemany(_SAVE_REPLY, rows)

    def replies(self, keys: Iterable[str]) -> dict[str, Reply]:
        rows = self._select("SELECT key, body FROM replies WHERE", keys)
        return {key: decoded(codec.decode_reply, body) for key, body in rows}

    def answered(self, keys: Iterable[str]) -> set[str]:
        """The keys that need not be asked again."""
        return {
            key for (key,) in self._select("SELECT key FROM replies WHERE NOT failed AND", keys)
        }

    def save_annotation(self, key: str, value: object) -> None:
        self.connection.execute(
            "INSERT OR REPLACE INTO annotations VALUES (?, ?)", [key, codec.dumps(value)]
        )

    def annotations(self, keys: Iterable[str]) -> dict[str, Any]:
        rows = self._select("SELECT key, body FROM annotations WHERE", keys)
        return {key: decoded(json.loads, body) for key, body in rows}

    def save_state(self, key: str, value: object) -> None:
        """What a run needs in order to resume, such as its pending batch jobs. None deletes."""
        if value is None:
            self.connection.execute("DELETE FROM state WHERE key = ?", [key])
        else:
            row = [key, codec.dumps(value)]
            self.connection.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", row)

    def state(self, key: str) -> Any:
        row = self.connection.execute("SELECT body FROM state WHERE key = ?", [key]).fetchone()
        return decoded(json.loads, row[0]) if row else None

    def _cells(self, digest: str) -> str:
        """A salvaged store may have lost them."""
        rows = self._select("SELECT body FROM annotations WHERE", [digest])
        return next((body for (body,) in rows), "{}")

    def _evaluations(self, where: str, *values: str) -> list[StoredEvaluation]:
        rows = self.connection.execute(
            f"SELECT body, run_id, created, holist_version FROM evaluations {where} ORDER BY id",
            values,
        )
        return [
            StoredEvaluation(decoded(codec.decode_evaluation, body), *rest) for body, *rest in rows
        ]

    def _select(self, query: str, keys: Iterable[str]) -> Iterator[tuple[str, ...]]:
        remaining = iter(keys)
        while some := list(islice(remaining, _KEYS_PER_QUERY)):
            marks = ",".join("?" * len(some))
            yield from self.connection.execute(f"{query} key IN ({marks})", some).fetchall()


def _reply_row(key: str, reply: Reply) -> tuple[str, bool, str]:
    return key, reply.finish is Finish.FAILED, codec.encode_reply(reply)


def read_preamble(connection: sqlite3.Connection, digest: str) -> Preamble:
    rows = connection.execute("SELECT body FROM preambles WHERE digest = ?", [digest])
    return codec.decode_preamble(rows.fetchone()[0])

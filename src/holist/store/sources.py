"""A store's rows, read in order to be copied. Each is checked, so damage is never passed on."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from holist.store import codec, faults, image_table, schema
from holist.store.connection import connect, existing_store_file, open_untouched
from holist.store.faults import DamageError, decoded
from holist.store.store import read_preamble

Row = tuple[Any, ...]

EVALUATION = "run_id, scenario, model, created, holist_version, body"
_TABLES: dict[str, tuple[str, Callable[[str], object]]] = {
    "evaluations": (EVALUATION, codec.decode_evaluation),
    "preambles": ("digest, body", codec.decode_preamble),
    "replies": ("key, failed, body", codec.decode_reply),
    "annotations": ("key, body", json.loads),
    "votes": ("key, body", json.loads),
    "releases": ("name, created, body", json.loads),
    "state": ("key, body", json.loads),
}
_MORE_ROWS_THAN_ANY_STORE = 2**40


@contextmanager
def open_source(folder: Path, salvage: bool) -> Iterator["SourceStore"]:
    path = existing_store_file(folder)
    if not salvage:
        with connect(folder, create=False) as connection:
            # One snapshot, since a run may still be writing.
            connection.execute("BEGIN")
            faults.check_for_damage(connection)
            yield SourceStore(connection, path, salvage)
        return
    try:
        with open_untouched(path) as connection:
            # This makes SQLite read a file that is shorter than its header says.
            connection.execute("PRAGMA writable_schema = ON")
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            schema.version(connection, path)
            yield SourceStore(connection, path, salvage)
    except sqlite3.DatabaseError as error:
        raise faults.explain(error, path, salvageable=False) from error


class SourceStore:
    def __init__(self, connection: sqlite3.Connection, path: Path, salvage: bool) -> None:
        self.path, self._connection, self._salvage = path, connection, salvage
        self.damaged_tables: set[str] = set()
        self._preamble = lru_cache(maxsize=256)(partial(read_preamble, connection))
        self._image = partial(image_table.read_image, connection)
        self._sound_images: set[str] = set()

    def rows(self, table: str) -> Iterator[Row]:
        """In the order of writing."""
        columns, decode = _TABLES[table]
        query = f"SELECT rowid, {columns} FROM {table} WHERE rowid >= ? ORDER BY rowid"
        start, leap = 0, 1
        while leap < _MORE_ROWS_THAN_ANY_STORE:
            try:
                for rowid, *row in self._connection.execute(query, [start]):
                    if rowid < start:
                        raise DamageError("its rows are out of order")
                    start, leap = rowid, 1
                    _check(row, decode)
                    start += 1
                    yield tuple(row)
                return
            except sqlite3.DatabaseError as error:
                self._pass_over(error, table)
                # How many rows a damaged page held is unknown.
                start, leap = start + leap, leap * 2

    def items(self, run_id: str) -> list[Row] | None:
        """None if any is lost, since the rest would give a score that looks whole."""
        query = "SELECT run_id, position, body FROM items WHERE run_id = ? ORDER BY position"
        try:
            rows = self._connection.execute(query, [run_id]).fetchall()
            for expected, row in enumerate(rows):
                _check(row, self._decode_item)
                if row[1] != expected:
                    raise DamageError("some of its items are missing")
        except sqlite3.DatabaseError as error:
            self._pass_over(error, "items")
            return None
        return rows

    def images(self) -> Iterator[Row]:
        """Those of the items that have been read."""
        return ((digest, self._image(digest)) for digest in sorted(self._sound_images))

    def _decode_item(self, body: str) -> None:
        item, _ = codec.decode_item(body, self._preamble, self._image)
        for image in image_table.images_of([item]):
            if image.digest not in self._sound_images:
                image.read()
                self._sound_images.add(image.digest)

    def _pass_over(self, error: sqlite3.DatabaseError, table: str) -> None:
        if not (self._salvage and faults.is_damage(error)):
            raise faults.explain(error, self.path) from error
        self.damaged_tables.add(table)


def _check(row: list[Any], decode: Callable[[str], object]) -> None:
    if None in row or not (isinstance(row[-1], str) and row[-1].isascii()):
        raise DamageError("a record cannot be read")
    decoded(decode, row[-1])

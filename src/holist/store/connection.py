"""Connecting to a store's file: one run at a time, and any number of readers beside it."""

import errno
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from holist.core.errors import StoreError
from holist.store import faults, schema

FILE_NAME = "holist.db"
_SECONDS_TO_WAIT_FOR_A_WRITE = 120
_log = logging.getLogger("holist")


def store_file(folder: Path) -> Path:
    return folder if folder.name == FILE_NAME and folder.is_file() else folder / FILE_NAME


def existing_store_file(folder: Path) -> Path:
    if not (path := store_file(folder)).is_file():
        raise StoreError(f"There are no results in '{folder}'. Name the --out folder of a run.")
    return path


@contextmanager
def connect(folder: Path, create: bool) -> Iterator[sqlite3.Connection]:
    """SQLite's errors, from anywhere in the block, become one message that says what to do."""
    path = folder
    try:
        with ExitStack() as stack:
            try:
                path = store_file(folder) if create else existing_store_file(folder)
                connection = (_for_a_run if create else _for_reading)(path, stack)
            except OSError as error:
                kind = faults.DiskFullError if error.errno == errno.ENOSPC else StoreError
                problem = f"Cannot {'write to' if create else 'read'} the folder '{folder}'"
                fix = "Mend that, or choose another --out." if create else "Mend that first."
                raise kind(f"{problem}: {error.strerror or error}. {fix}") from error
            yield connection
    except sqlite3.DatabaseError as error:
        raise faults.explain(error, path) from error


def open_untouched(path: Path) -> closing[sqlite3.Connection]:
    """For a file that may prove damaged or foreign.

    Closing a connection that could write moves a killed run's log into the file. One that cannot
    write, though, leaves an empty log behind where there was none.
    """
    return _open(path, "mode=ro" if _log_file(path).exists() else "mode=rw")


def _for_a_run(path: Path, stack: ExitStack) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    _wait_for_other_runs(path, stack)
    if path.exists():
        with open_untouched(path) as connection:
            if schema.version(connection, path):
                faults.check_for_damage(connection)
    connection = stack.enter_context(_open(path, "mode=rwc"))
    # A commit then costs no disk flush, and still survives the process being killed.
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    schema.migrate(connection, path)
    return connection


def _wait_for_other_runs(path: Path, stack: ExitStack) -> None:
    """Two runs at once would both pay for the answers that neither has yet."""
    from filelock import FileLock, Timeout

    # The system releases the lock however its holder ends, so the file is never stale.
    lock = FileLock(path.with_name(f"{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _log.warning(
            "Another run is using '%s'. Waiting for it to finish, so that no answer is paid for "
            "twice. To run both at once, choose another --out and use `holist merge` afterwards.",
            path.parent,
        )
        lock.acquire(poll_interval=0.2)
    stack.callback(lock.release)


def _for_reading(path: Path, stack: ExitStack) -> sqlite3.Connection:
    try:
        with open_untouched(path) as connection:
            _require_tables(connection, path)
        connection = stack.enter_context(_open(path, "mode=rw"))
        schema.migrate(connection, path)
    except sqlite3.OperationalError as error:
        if not faults.is_unwritable(error):
            raise
        connection = _without_writing(path, stack)
        connection.execute("PRAGMA query_only = ON")
    return connection


def _without_writing(path: Path, stack: ExitStack) -> sqlite3.Connection:
    """Even a reader makes files beside the store, which a read-only or full disk refuses."""
    log = _log_file(path)
    if not log.exists() or not log.stat().st_size:
        connection = stack.enter_context(_open(path, "immutable=1"))
        if _require_tables(connection, path) == len(schema.MIGRATIONS):
            return connection
    elsewhere = Path(stack.enter_context(TemporaryDirectory(prefix="holist-")))
    for file in filter(Path.exists, (path, log)):
        shutil.copyfile(file, elsewhere / file.name)
    connection = stack.enter_context(_open(elsewhere / path.name, "mode=rw"))
    _require_tables(connection, path)
    schema.migrate(connection, path)
    return connection


def _require_tables(connection: sqlite3.Connection, path: Path) -> int:
    if not (version := schema.version(connection, path)):
        raise StoreError(f"There are no results in '{path.parent}' yet: {path.name} is empty.")
    return version


def _open(path: Path, options: str) -> closing[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?{options}"
    wait = _SECONDS_TO_WAIT_FOR_A_WRITE
    # In a notebook, a run hands its connection to another thread and waits for that to end.
    return closing(
        sqlite3.connect(uri, timeout=wait, isolation_level=None, uri=True, check_same_thread=False)
    )


def _log_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")

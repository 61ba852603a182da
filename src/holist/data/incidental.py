"""What differs from one process to the next, and leaves a function's replies as they are."""

import datetime
import re
import time
from pathlib import Path
from uuid import UUID

# A new key gives the same replies, and not even its digest belongs in a store.
_SECRET_NAME = re.compile(r"(?i)(api.?key|secret(_key)?|password|authorization)$")
_PERHAPS_SECRET_NAME = re.compile(r"(?i)(key|token)$")
_CREDENTIAL = re.compile(r"\S*?[a-zA-Z0-9]{16}\S*")
_SECRET_IN_TEXT = re.compile(r"\bsk-[\w-]{20,}|(?<=://)[^/@\s]{1,200}@")
_PROJECT_MARKS = (".git", "pyproject.toml")
_A_WEEK = 7 * 24 * 3600


def is_secret(name: str, value: object) -> bool:
    """The value has a say, as `STOP_TOKEN`, `MODEL_KEY` and `check_password` are no secrets."""
    text = value if type(value) is str else ""
    if _SECRET_NAME.search(name):
        return not callable(value) and text.count(" ") < 2
    return bool(_PERHAPS_SECRET_NAME.search(name) and _CREDENTIAL.fullmatch(text[:200]))


def is_a_stamp(value: object) -> bool:
    """A UUID, or a reading of the clock from the last week."""
    # A time that someone wrote has no microseconds.
    if type(value) is datetime.datetime and value.microsecond:
        value = value.timestamp()
    if type(value) is not int and type(value) is not float:
        return type(value) is UUID
    now = time.time()
    return value > 1e9 and any((now - _A_WEEK) * n < value <= now * n for n in (1, 1e3, 1e6, 1e9))


def project_of(file: str) -> str:
    """The folder that a function's file moves with, or "" for the root. A notebook's cell has no
    file, and goes by the working folder."""
    folder = Path(file).resolve().parent if Path(file).is_file() else Path.cwd()
    above = (folder, *folder.parents)
    marked = (each for each in above if any((each / mark).exists() for mark in _PROJECT_MARKS))
    project = next(marked, folder)
    return str(project) if project.name else ""


def essence(text: str, project: str) -> str:
    """Without keys and logins, and the same wherever the project is."""
    return _SECRET_IN_TEXT.sub("", text.removeprefix(project))

"""Giving the examples to someone who has no clone."""

import shutil
from pathlib import Path

from holist.core.errors import UsageError

_PACKAGE = Path(__file__).parents[1]
_IN_A_WHEEL, _IN_A_CLONE = _PACKAGE / "examples", _PACKAGE.parents[1] / "examples"


def copy_examples(folder: Path) -> None:
    """Nothing is ever written over, since the user may have edited it."""
    source = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CLONE
    if folder.exists():
        raise UsageError(f"'{folder}' is there already. Use it, or name a new folder.")
    try:
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__", "holist-*"))
    except OSError as error:
        problem = error.strerror or "some files could not be written"
        raise UsageError(f"Cannot create '{folder}': {problem}. Name another folder.") from error

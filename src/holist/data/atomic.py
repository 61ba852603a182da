"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A draft to write, which takes the target's place if nothing is raised."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".holist-{os.urandom(8).hex()}")
    try:
        if target.is_file():
            # What was private stays so.
            draft.touch()
            draft.chmod(target.stat().st_mode)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

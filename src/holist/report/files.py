"""Writing a document to a file or to standard output, as UTF-8 in any locale."""

import io
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from holist.core.errors import UsageError
from holist.data.atomic import replacing
from holist.store.store import FILE_NAME


def write_document(text: str, to: Path | None, inputs: Collection[Path] = ()) -> None:
    with open_document(to, inputs) as file:
        file.write(text)


@contextmanager
def open_document(to: Path | None, inputs: Collection[Path] = ()) -> Iterator[TextIO]:
    """`inputs` are files that the document is made from, and that it must not replace."""
    if to is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        yield sys.stdout
        return
    target = to.resolve()
    if target.name.startswith(FILE_NAME) or target in {each.resolve() for each in inputs}:
        raise UsageError(f"--to {to} would overwrite an input. Choose another name.")
    is_device = to.exists() and not to.is_file()
    try:
        with (
            nullcontext(to) if is_device else replacing(target) as path,
            path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            yield file
    except OSError as error:
        raise UsageError(f"Cannot write '{to}': {error.strerror}. Choose another --to.") from error

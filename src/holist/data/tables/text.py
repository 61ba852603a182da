"""A table's text, a block at a time, without what editors and old tools put around it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from holist.core.errors import UsageError
from holist.data.encodings import UNICODE, find_encoding, open_text
from holist.data.tables.table import MOST_BYTES, Scan, too_large

_BLOCK = 1 << 16
_FENCE = "```"


class TableText:
    def __init__(self, path: Path, scan: Scan, longest: float) -> None:
        self._path, self._name, self._longest = path, scan.name, longest
        encoding = scan.reading.encoding or find_encoding(path)
        if encoding is None:
            raise UsageError(
                f"{scan.name} is not a text file. Save it as CSV, JSON Lines, xlsx or Parquet."
            )
        self._encoding = encoding
        if not scan.reading.encoding and encoding not in UNICODE:
            scan.remarks.append(f"The encoding is taken to be {encoding}; encoding= sets it.")

    @cached_property
    def start(self) -> str:
        return next(self.blocks(), "")

    def blocks(self, whole_lines: bool = False) -> Iterator[str]:
        """Each call starts again from the top."""
        blocks = self._decoded(MOST_BYTES if whole_lines else _BLOCK)
        first = next(blocks, "").lstrip("\ufeff")
        # A table copied from a chat or a README. Its first line stays, to keep the numbering.
        if fenced := first.startswith(_FENCE):
            first = first.removeprefix(first.split(maxsplit=1)[0])
        for block, following in pairwise(chain([first], blocks, [""])):
            if not following:
                # Old tools pad a file with NULs, or end it with Ctrl-Z.
                block = block.rstrip("\0\x1a")
                block = re.sub(rf"(?m)^{_FENCE}\s*\Z", "", block) if fenced else block
            yield block

    def _decoded(self, rest_of_line: int) -> Iterator[str]:
        length = 0
        try:
            with open_text(self._path, self._encoding, newline="\n") as text:
                while block := text.read(_BLOCK) + text.readline(rest_of_line):
                    if (length := length + len(block)) > self._longest or len(block) > MOST_BYTES:
                        raise too_large(self._name)
                    yield block
        except LookupError as error:
            raise UsageError(
                f"Unknown encoding '{self._encoding}'. Try utf-8, cp1252 or utf-16."
            ) from error
        except UnicodeDecodeError as error:
            # The file may have replacement characters of its own.
            with (
                open_text(self._path, self._encoding, "replace") as marked,
                open_text(self._path, self._encoding, "ignore") as bare,
            ):
                number = next(n for n, (a, b) in enumerate(zip_longest(marked, bare), 1) if a != b)
            raise UsageError(
                f"{self._name}, line {number}: a character is not valid {self._encoding}. Retype "
                "it and save the file as UTF-8, or name the encoding, as in "
                f"{self._name}:encoding=cp1252."
            ) from error

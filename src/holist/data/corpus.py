"""Streaming the text of a corpus that may be far larger than memory."""

import io
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from holist.core.errors import DataError, UsageError, first_line, unknown
from holist.core.progress import Progress
from holist.data.archives import DAMAGED
from holist.data.encodings import UNICODE, find_encoding, open_text

_LONGEST_PASSAGE = 1 << 18
_LONGEST_RECORD = 1 << 27
"""In characters. A JSON record has to be held whole."""
_ROWS_AT_A_TIME = 64


class Passage(NamedTuple):
    text: str
    file: Path
    line: int
    """Or the row of a Parquet file. From 1."""
    continues: bool
    """Whether it belongs to the same document as the passage before it."""


class Corpus:
    """Making one lists the files. With `fields`, only those of each record are read."""

    def __init__(self, paths: Sequence[Path], fields: Sequence[str] = ()) -> None:
        self._files = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
        self._fields = fields
        self._fields_seen: dict[str, None] = {}
        self._binary: list[Path] = []
        self._guessed: dict[str, list[Path]] = {}
        self._not_json: Counter[Path] = Counter()

    def passages(self, progress: Progress) -> Iterator[Passage]:
        with progress.task("Reading the corpus", len(self._files)) as advance:
            for file in self._files:
                try:
                    yield from self._read(file)
                except (*DAMAGED, ValueError) as error:
                    raise DataError(
                        f"Cannot read '{file}' ({first_line(error)}). Mend it, or leave it out "
                        "of --corpus."
                    ) from error
                advance(1)
        if missing := [name for name in self._fields if name not in self._fields_seen]:
            raise unknown("field", missing[0], self._fields_seen)

    @property
    def notes(self) -> list[str]:
        """What could not be read as it was meant to be."""
        notes = [
            f"{count:,} lines of {file} are not JSON, and were searched as plain text."
            for file, count in self._not_json.items()
        ]
        notes += [
            f"The encoding is taken to be {encoding} in {len(files):,} files, such as {files[0]}."
            for encoding, files in self._guessed.items()
        ]
        if self._binary:
            count, example = len(self._binary), self._binary[0]
            notes.append(f"Not searched, for not being text: {count:,} files, such as {example}.")
        return notes

    def _read(self, file: Path) -> Iterator[Passage]:
        if file.suffix.lower() == ".parquet":
            yield from self._parquet(file)
            return
        if (encoding := find_encoding(file)) is None:
            self._binary.append(file)
            return
        if encoding not in UNICODE:
            self._guessed.setdefault(encoding, []).append(file)
        suffixes = {suffix.lower() for suffix in file.suffixes}
        # A damaged character must not end the search of a whole corpus.
        with open_text(file, encoding, errors="replace") as text:
            if suffixes & {".jsonl", ".ndjson", ".json"}:
                yield from self._json(file, text, may_be_one_value=".json" in suffixes)
            else:
                yield from _lines(file, text)

    def _json(self, file: Path, text: IO[str], may_be_one_value: bool) -> Iterator[Passage]:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_RECORD), ""), 1):
            record = _parsed(line)
            if record is None and may_be_one_value and number == 1:
                line += text.read(_LONGEST_RECORD - len(line))
                record = _parsed(line)
            if len(line) >= _LONGEST_RECORD:
                raise ValueError(f"line {number} starts a record too large to hold; use JSON Lines")
            if record is None and line.strip():
                self._not_json[file] += 1
                record = line
            yield from self._passages(record, file, number)

    def _parquet(self, file: Path) -> Iterator[Passage]:
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as table:
            names = table.schema_arrow.names
            self._fields_seen |= dict.fromkeys(names)
            columns = [name for name in names if name in self._fields or not self._fields]
            batches = table.iter_batches(_ROWS_AT_A_TIME, columns=columns, use_threads=False)
            for number, row in enumerate((row for rows in batches for row in rows.to_pylist()), 1):
                yield from self._passages(row, file, number)

    def _passages(self, record: Any, file: Path, line: int) -> Iterator[Passage]:
        """Every string in a record, however deep, is a document."""
        pending = [(record, bool(self._fields))]
        while pending:
            value, choosing = pending.pop()
            if isinstance(value, str) and len(value) <= _LONGEST_PASSAGE:
                yield Passage(value, file, line, False)
            elif isinstance(value, str):
                yield from (part._replace(line=line) for part in _lines(file, io.StringIO(value)))
            elif isinstance(value, dict):
                if choosing and len(self._fields_seen) < 1000:
                    self._fields_seen |= dict.fromkeys(value)
                pending += [
                    (v, False) for k, v in value.items() if not choosing or k in self._fields
                ]
            elif isinstance(value, list | tuple):
                pending += [(each, choosing) for each in value]


def _files_in(path: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise DataError(f"Cannot list '{error.filename}': {error.strerror}. Check --corpus.")

    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise UsageError(f"There is no file or folder '{path}'. Check --corpus.")
    visited = set()
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.is_file() or file.is_symlink())


def _lines(file: Path, text: IO[str]) -> Iterator[Passage]:
    """One document. A line that is too long to hold is cut between words."""
    number, continues, carried = 1, False, ""
    while piece := text.readline(_LONGEST_PASSAGE):
        line, carried = carried + piece, ""
        if not line.endswith("\n") and " " in line:
            line, _, carried = line.rpartition(" ")
        yield Passage(line, file, number, continues)
        number, continues = number + line.endswith("\n"), True
    yield Passage(carried, file, number, continues)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None

"""Readers for the formats in which benchmarks are published.

Each reads a file, perhaps compressed, or one `member` of an archive or a folder.
"""

import codecs
import csv
import io
import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from holist.data.archives import Member, open_member
from holist.data.json_values import json_values

Record = dict[str, Any]

_PARQUET_MARK = b"PAR1"
_BLOCK = 1 << 16
_LONGEST_CELL = 2**31 - 1


def stream_records(path: Path, member: Member | None = None) -> Iterator[Record]:
    """The rows of a Parquet or JSON Lines file, for one that is too large to hold."""
    with open_member(path, member) as stream:
        yield from records_in(stream)


def records_in(stream: IO[bytes]) -> Iterator[Record]:
    first = stream.read(len(_PARQUET_MARK))
    if first == _PARQUET_MARK:
        import pyarrow.parquet

        stream.seek(0)
        for batch in pyarrow.parquet.ParquetFile(stream).iter_batches(256):
            yield from batch.to_pylist()
        return
    blocks = itertools.chain([first], iter(partial(stream.read, _BLOCK), b""))
    for _, record in json_values(codecs.iterdecode(blocks, "utf-8"), json.JSONDecoder()):
        yield record


def read_records(path: Path, member: Member | None = None) -> list[Record]:
    return list(stream_records(path, member))


def stream_csv_rows(
    path: Path, member: Member | None = None, delimiter: str = ",", quoted: bool = True
) -> Iterator[list[str]]:
    csv.field_size_limit(_LONGEST_CELL)
    with open_member(path, member) as stream:
        # Line ends inside cells are translated too, as they are when HELM reads these files.
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        rows = csv.reader(
            text, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        )
        yield from filter(None, rows)


def read_csv_rows(
    path: Path, member: Member | None = None, delimiter: str = ",", quoted: bool = True
) -> list[list[str]]:
    return list(stream_csv_rows(path, member, delimiter, quoted))


def stream_csv_records(
    path: Path, member: Member | None = None, delimiter: str = ",", quoted: bool = True
) -> Iterator[dict[str, str]]:
    """The rows under a header, by column name."""
    rows = stream_csv_rows(path, member, delimiter, quoted)
    header = next(rows, [])
    for number, row in enumerate(rows, start=1):
        if len(row) != len(header):
            raise ValueError(f"row {number} has {len(row)} cells under {len(header)} headings")
        yield dict(zip(header, row, strict=True))


def read_text(path: Path, member: Member | None = None, encoding: str = "utf-8-sig") -> str:
    with open_member(path, member) as stream:
        return io.TextIOWrapper(stream, encoding=encoding).read()


def read_json(path: Path, member: Member | None = None) -> Any:
    with open_member(path, member) as stream:
        return json.load(stream)

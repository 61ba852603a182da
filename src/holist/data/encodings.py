"""The one place where a user's bytes become text."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

import chardet

from holist.data.archives import open_decompressed

UNICODE = tuple(
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be".split()
)
"""These show in the bytes. Any other encoding is a guess, which the user must be told."""
_LEGACY = tuple(
    """cp1252 mac_roman cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp874 gb18030 big5 cp949 cp932
    euc_jp""".split()
)
"""What spreadsheets save. With rarer ones to choose from, short files are misread more often."""
_BLOCK = 1 << 14
_PIECE = 64
"""Bytes. A multiple of four, so that pieces of UTF-16 or UTF-32 still line up when joined."""
_PIECES_SAMPLED = 256


def find_encoding(path: Path, among: Sequence[str] = UNICODE + _LEGACY) -> str | None:
    """None if the file is not text."""
    with open_decompressed(path) as stream:
        sample = b"".join(islice(_telling_pieces(stream), _PIECES_SAMPLED))
    return chardet.detect(
        sample,
        # A piece short of a full sample, so that a character cut in two is not held against it.
        max_bytes=(_PIECES_SAMPLED - 1) * _PIECE,
        include_encodings=among,
        exclude_encodings=_LEGACY if _is_mostly_utf8(sample) else None,
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]


@contextmanager
def open_text(
    path: Path, encoding: str, errors: str = "strict", newline: str | None = None
) -> Iterator[TextIO]:
    with open_decompressed(path) as stream:
        yield io.TextIOWrapper(stream, encoding, errors, newline)


def read_text_file(path: Path, among: Sequence[str] = UNICODE) -> str:
    if (encoding := find_encoding(path, among)) is None:
        raise ValueError("it is not text")
    with open_text(path, encoding) as text:
        return text.read()


def _is_mostly_utf8(sample: bytes) -> bool:
    """chardet rules UTF-8 out at one bad byte, and has no setting for it. Any other encoding would
    garble all the good characters to save the bad ones."""
    good = sample.decode("utf-8", "ignore")
    bad = len(sample.decode("utf-8", "replace")) - len(good)
    return len(good) - len(good.encode("ascii", "ignore")) >= bad


def _telling_pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """What is not plain ASCII, with some text on either side. chardet weighs only the first 16 KB
    that it is given, and a file's first accent may lie far beyond that."""
    before = stream.read(_PIECE)
    if follows_one := not before.isascii() or b"\0" in before:
        yield before
        before = b""
    while block := stream.read(_BLOCK):
        for start in range(0, _PIECE if block.isascii() else len(block), _PIECE):
            piece = block[start : start + _PIECE]
            if shown := follows_one or not piece.isascii():
                yield from filter(None, (before, piece))
            before, follows_one = b"" if shown else piece, not piece.isascii()

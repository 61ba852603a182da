"""The files inside an archive or a folder, read as streams. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

Member = str | tuple[str, ...]
"""How a file's path ends, as in `data/train.jsonl` or `train/pos/*.txt`. A tuple gives
alternatives. The file may have a further `.gz` or `.zst`, and is then decompressed."""

DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError)
"""What reading a file, perhaps compressed, may raise."""

_COMPRESSED = (".gz", ".zst")
_TAR = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


def members(path: Path, member: Member = "*") -> Generator[tuple[PurePosixPath, IO[bytes]]]:
    """The matching files of a zip, a tar or a folder, in one pass and in no set order.

    Any other file counts as an archive of itself. A stream is valid until the next is asked for.
    """
    patterns = [PurePosixPath(each).parts for each in _alternatives(member)]
    for name, opener in _listing(path):
        hidden = name.name.startswith(".") or "__MACOSX" in name.parts
        if not hidden and any(_matches(name, pattern) for pattern in patterns):
            with opener() as raw, _decompressed(raw) as stream:
                yield name, stream


@contextmanager
def open_member(path: Path, member: Member | None = None) -> Iterator[IO[bytes]]:
    """The one file that matches. With no `member`, the only file there is."""
    wanted = " or ".join(_alternatives(member)) if member else "data file"
    with closing(members(path, member or "*")) as found:
        if (first := next(found, None)) is None:
            raise FileNotFoundError(f"found no {wanted}")
        name, stream = first
        yield stream
        if second := next(found, None):
            raise ValueError(f"found more than one {wanted}: {name} and {second[0]}")


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw, _decompressed(raw) as stream:
        yield stream


def _alternatives(member: Member) -> tuple[str, ...]:
    return (member,) if isinstance(member, str) else member


def _matches(name: PurePosixPath, pattern: tuple[str, ...]) -> bool:
    names = [name, name.with_suffix("")] if name.suffix in _COMPRESSED else [name]
    return len(name.parts) >= len(pattern) and any(
        all(map(fnmatchcase, each.parts[-len(pattern) :], pattern)) for each in names
    )


def _listing(path: Path) -> Iterator[tuple[PurePosixPath, Callable[[], Any]]]:
    if path.name.endswith(_TAR) and path.is_file():
        import tarfile

        with tarfile.open(path) as tar:
            for entry in tar:
                if entry.isfile():
                    yield PurePosixPath(entry.name), partial(tar.extractfile, entry)
    elif path.is_file() and (path.suffix == ".zip" or _starts_as_zip(path)):
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield PurePosixPath(info.filename), partial(archive.open, info)
    else:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if not file.is_dir():
                yield PurePosixPath(file.absolute().as_posix()), partial(file.open, "rb")


def _starts_as_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _decompressed(raw: io.BufferedReader) -> Any:
    """By the first bytes, since a browser may unpack a file and keep its suffix."""
    start = raw.peek(4)
    if start.startswith((b"\x28\xb5\x2f\xfd", b"P*M\x18")):
        import pyarrow

        return io.BufferedReader(pyarrow.input_stream(raw, compression="zstd"), 2**20)
    openers: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
    return next((opener(raw) for mark, opener in openers.items() if start.startswith(mark)), raw)

"""Sequences that need not fit in memory.

Each function gives a plain list where its input is small, and a `Stream` where it is not. So the
code that reads a file is written once, for any size.
"""

import hashlib
import marshal
import tempfile
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain, compress, count, islice
from typing import Any, TypeVar

from holist.core.errors import UsageError

T = TypeVar("T")

MOST_BYTES_IN_MEMORY = 4 << 20
_BLOCK_BYTES = 1 << 17
_PARTITIONS = 16


class Stream(Sequence[T]):
    """Its items are made anew at each pass, and are quickest to reach in order."""

    def __init__(
        self, length: int, item: Callable[[int], T], items: Callable[[], Iterator[T]]
    ) -> None:
        self._length, self._item, self._items = length, item, items

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        return self._items()

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._length)[index]
        return self._item(chosen) if isinstance(chosen, int) else list(map(self._item, chosen))


class Generated(Stream[T]):
    """Items that are alike in kind and costly to make, so that the first stands for them all."""

    def __init__(self, length: int, item: Callable[[int], T], origin: str) -> None:
        super().__init__(length, item, lambda: map(item, range(length)))
        self.origin = origin
        """A digest of what they are made from."""


def stored(items: Iterable[T]) -> Sequence[T]:
    """Goes through the items once, now. They must be made of Python's built-in types."""
    blocks, head, size = _blocks(iter(items)), [], 0
    for block, packed in blocks:
        head.append((block, packed))
        if (size := size + len(packed)) > MOST_BYTES_IN_MEMORY:
            return _on_disk(chain(head, blocks))
    return [item for block, _ in head for item in block]


def mapped(function: Callable[..., T], *columns: Sequence[Any]) -> Sequence[T]:
    """For a stream, the function is called at each pass, and only then can it raise."""
    if not any(isinstance(column, Stream) for column in columns):
        return list(map(function, *columns))
    return Stream(
        len(columns[0]),
        lambda position: function(*(column[position] for column in columns)),
        lambda: map(function, *columns),
    )


def selected(items: Sequence[T], wanted: Iterable[int]) -> Sequence[T]:
    """`wanted` is true or false for each item."""
    if not isinstance(items, Stream):
        return list(compress(items, wanted))
    if all(flags := bytes(wanted)):
        return items
    positions = array("I", compress(count(), flags))
    return Stream(len(positions), lambda n: items[positions[n]], lambda: compress(items, flags))


def joined(first: Sequence[T], second: Sequence[T]) -> Sequence[T]:
    if not isinstance(first, Stream) and not isinstance(second, Stream):
        return [*first, *second]
    return Stream(
        len(first) + len(second),
        lambda n: first[n] if n < len(first) else second[n - len(first)],
        lambda: chain(first, second),
    )


def picked(items: Sequence[T], positions: Sequence[int]) -> list[T]:
    found = {position: items[position] for position in sorted(positions)}
    return [found[position] for position in positions]


def fingerprint(value: object) -> int:
    """64 bits of its `repr`. That any two of ten million share one has a chance of 3 in 10⁶."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def are_first(fingerprints: Iterable[int]) -> bytes:
    """For each, 1 if it is the first of its value, and otherwise 0."""
    import numpy as np

    packed = fingerprints if isinstance(fingerprints, array) else array("Q", fingerprints)
    values = np.frombuffer(packed, np.uint64)
    first = np.zeros(len(values), bool)
    # Sorting them all at once would take five times their memory.
    partitions = values.astype(np.uint8) % _PARTITIONS
    for partition in range(_PARTITIONS):
        positions = np.flatnonzero(partitions == partition)
        first[positions[np.unique(values[positions], return_index=True)[1]]] = True
    return first.tobytes()


def _blocks(items: Iterator[Any]) -> Iterator[tuple[list[Any], bytes]]:
    length = 1
    while block := list(islice(items, length)):
        yield block, (packed := marshal.dumps(block))
        length = min(2 * length, 1 + length * _BLOCK_BYTES // len(packed))


def _on_disk(blocks: Iterable[tuple[list[T], bytes]]) -> Stream[T]:
    starts, offsets = [0], [0]

    @lru_cache(maxsize=1)
    def read(number: int) -> Any:
        file.seek(offsets[number])
        return marshal.loads(file.read(offsets[number + 1] - offsets[number]))

    def item(position: int) -> Any:
        number = bisect_right(starts, position) - 1
        return read(number)[position - starts[number]]

    try:
        with ExitStack() as closing:
            # It has no name, so that it cannot outlast the process.
            file = closing.enter_context(tempfile.TemporaryFile())
            for block, packed in blocks:
                offsets.append(offsets[-1] + file.write(packed))
                starts.append(starts[-1] + len(block))
            file.flush()
            weakref.finalize(read, closing.pop_all().close)
    except OSError as error:
        raise UsageError(
            f"A large file's rows cannot be kept in a temporary file: {error.strerror}. Free some "
            "space, or set TMPDIR to another folder."
        ) from error
    return Stream(starts[-1], item, lambda: chain.from_iterable(map(read, range(len(starts) - 1))))

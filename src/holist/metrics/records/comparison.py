"""A record beside its key, value by value."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from holist.metrics.records.pairing import comparable, pair_items
from holist.text.records.trees import Leaf, Tree, tree_of
from holist.text.records.values import Conventions, Scalar

_LONGEST_NAME = 100
_NEEDS_QUOTES = re.compile(r'[.\[\]"]|^$')


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    MISSING = "missing"
    EXTRA = "extra"


class Place(NamedTuple):
    field: str = ""
    """Such as `items[].price`. A list of plain values is one field, with no brackets."""
    path: str = ""
    """Such as `items[2].price`, numbered as in the key."""
    within: tuple[str, ...] = ()
    """The fields that hold it."""

    def named(self, name: str) -> "Place":
        name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
        step = json.dumps(name, ensure_ascii=False) if _NEEDS_QUOTES.search(name) else name
        return self._below(f".{step}", f".{step}") if self.path else Place(step, step)

    def numbered(self, number: int) -> "Place":
        return self._below("[]", f"[{number}]")

    def _below(self, field: str, path: str) -> "Place":
        return Place(self.field + field, self.path + path, (*self.within, self.field))


_TOP = Place()


class Finding(NamedTuple):
    place: Place
    expected: Scalar | None
    given: Scalar | None
    verdict: Verdict


class Tally(NamedTuple):
    """Of the values in one record."""

    right: int
    wrong: int
    missing: int
    extra: int
    faulty: tuple[str, ...]
    """The fields that are not right, and those that hold them."""

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Tally":
        verdicts = Counter(each.verdict for each in findings)
        faults = (each.place for each in findings if each.verdict is not Verdict.RIGHT)
        faulty = {name for place in faults for name in (place.field, *place.within)}
        right, wrong, missing, extra = (verdicts[each] for each in Verdict)
        return cls(right, wrong, missing, extra, tuple(faulty))

    @property
    def counts(self) -> tuple[int, int, int]:
        """The right, the given and the expected. A wrong value is both given and expected."""
        paired = self.right + self.wrong
        return self.right, paired + self.extra, paired + self.missing

    @property
    def f1(self) -> float:
        """Nothing, where nothing was to be found, is right."""
        right, given, expected = self.counts
        return 2 * right / (given + expected) if given + expected else 1.0


def compare_records(
    keys: Sequence[str], record: str | None, conventions: Conventions, tolerance: str = ""
) -> list[Finding]:
    """Against the accepted key that suits it best. With no record, the first key is all missing."""
    given = tree_of(json.loads(record), conventions) if record else None
    trees = (tree_of(json.loads(key), conventions) for key in keys[: None if record else 1])
    found = [list(_findings(each, given, _TOP, tolerance)) for each in trees]
    return max(found, key=lambda each: Tally.of(each).f1) if found[1:] else found[0]


def _findings(
    expected: Tree | None, given: Tree | None, place: Place, tolerance: str
) -> Iterator[Finding]:
    expected, given = comparable(expected, given)
    if isinstance(expected, Leaf) and isinstance(given, Leaf):
        verdict = Verdict.RIGHT if expected.value.accepts(given.value, tolerance) else Verdict.WRONG
        yield Finding(place, expected.written, given.written, verdict)
    elif expected and given and type(expected) is not type(given):
        yield from _findings(expected, None, place, tolerance)
        yield from _findings(None, given, place, tolerance)
    elif isinstance(expected, Leaf):
        yield Finding(place, expected.written, None, Verdict.MISSING)
    elif isinstance(given, Leaf):
        yield Finding(place, None, given.written, Verdict.EXTRA)
    elif isinstance(expected, list) or isinstance(given, list):
        ours, theirs = (each if isinstance(each, list) else [] for each in (expected, given))
        for number, pair in enumerate(_side_by_side(ours, theirs, tolerance)):
            plain = isinstance(pair[0] or pair[1], Leaf)
            yield from _findings(*pair, place if plain else place.numbered(number), tolerance)
    else:
        wanted, found = expected or {}, given or {}
        for name in wanted | found:
            yield from _findings(wanted.get(name), found.get(name), place.named(name), tolerance)


def _side_by_side(
    expected: Sequence[Tree], given: Sequence[Tree], tolerance: str
) -> Iterator[tuple[Tree | None, Tree | None]]:
    pairs = pair_items(expected, given, tolerance) if expected and given else {}
    for row, each in enumerate(expected):
        yield each, given[pairs[row]] if row in pairs else None
    taken = set(pairs.values())
    yield from ((None, each) for column, each in enumerate(given) if column not in taken)


def places_in(written: Any, place: Place = _TOP) -> Iterator[tuple[Place, bool]]:
    """Each field of a key, and whether it has a value. Those that are null are fields too."""
    if not (written and isinstance(written, dict | list)):
        yield place, written not in (None, "", [], {})
    elif isinstance(written, dict):
        for name, each in written.items():
            yield from places_in(each, place.named(name))
    else:
        for each in written:
            yield from places_in(
                each, place.numbered(0) if isinstance(each, dict | list) else place
            )

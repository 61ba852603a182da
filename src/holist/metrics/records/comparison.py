"""A record beside its key, value by value."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from holist.metrics.records.pairing import comparable, pair_items
from holist.text.records.trees import Leaf, Tree, tree_of
from holist.text.records.values import Conventions, Scalar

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

    def named(self, name: str) -> "Place":
        step = json.dumps(name, ensure_ascii=False) if _NEEDS_QUOTES.search(name) else name
        return (
            Place(f"{self.field}.{step}", f"{self.path}.{step}") if self.path else Place(step, step)
        )

    def numbered(self, number: int) -> "Place":
        return Place(f"{self.field}[]", f"{self.path}[{number}]")


class Finding(NamedTuple):
    place: Place
    expected: Scalar | None
    given: Scalar | None
    verdict: Verdict


class Counts(NamedTuple):
    """Of values. A wrong one is among both the given and the expected."""

    right: int
    given: int
    expected: int

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Counts":
        verdicts, total = Counter(each.verdict for each in findings), len(findings)
        missing, extra = verdicts[Verdict.MISSING], verdicts[Verdict.EXTRA]
        return cls(verdicts[Verdict.RIGHT], total - missing, total - extra)

    @property
    def f1(self) -> float:
        """Nothing, where nothing was to be found, is right."""
        return 2 * self.right / total if (total := self.given + self.expected) else 1.0


def compare_records(
    keys: Sequence[str], record: str | None, conventions: Conventions, tolerance: str = ""
) -> list[Finding]:
    """Against the accepted key that suits it best. With no record, the first key is all missing."""
    given = tree_of(json.loads(record), conventions) if record else None
    trees = (tree_of(json.loads(key), conventions) for key in keys[: None if record else 1])
    found = [list(_findings(each, given, Place(), tolerance)) for each in trees]
    return max(found, key=lambda each: Counts.of(each).f1) if found[1:] else found[0]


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

"""Which item of a list in a reply stands for which in the key."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from holist.stats.assignment import best_pairs
from holist.text.records.trees import Leaf, Tree, gist_of, leaves
from holist.text.records.values import Value

MOST_COMPARISONS = 250_000
"""The values of one list times those of the other. Past this, pairing is greedy."""
_HOLDERS_TRIED = 8

Pairs = dict[int, int]
"""From places in the key to places in the reply."""


def comparable(expected: Tree | None, given: Tree | None) -> tuple[Tree | None, Tree | None]:
    """A lone value is as good as a list of one. Several guesses are not one answer."""
    if isinstance(expected, list) and given and not isinstance(given, list):
        return expected, [given]
    if expected and not isinstance(expected, list) and isinstance(given, list) and not given[1:]:
        return expected, given[0]
    return expected, given


def pair_items(expected: Sequence[Tree], given: Sequence[Tree], tolerance: str) -> Pairs:
    """One to one, so that the most values are right."""
    if len(expected) == len(given) == 1:
        return {0: 0}
    # Within a tolerance, an item's twin may be of more use to another.
    pairs = {} if tolerance and _are_few(expected, given) else _twins(expected, given)
    rows, columns = _unpaired(pairs, len(expected), len(given))
    if rows and columns:
        left, right = [expected[row] for row in rows], [given[column] for column in columns]
        found = (_best if _are_few(left, right) else _greedy)(left, right, tolerance)
        pairs |= {rows[row]: columns[column] for row, column in found.items()}
    return pairs


def _unpaired(pairs: Pairs, rows: int, columns: int) -> tuple[list[int], list[int]]:
    return sorted(set(range(rows)) - pairs.keys()), sorted(set(range(columns)) - {*pairs.values()})


def _are_few(expected: Sequence[Tree], given: Sequence[Tree]) -> bool:
    ours, theirs = (sum(1 for _ in leaves(list(each))) for each in (expected, given))
    return ours * theirs <= MOST_COMPARISONS


def _twins(expected: Sequence[Tree], given: Sequence[Tree]) -> Pairs:
    places = defaultdict(list)
    for column in reversed(range(len(given))):
        places[gist_of(given[column])].append(column)
    return {row: free.pop() for row, each in enumerate(expected) if (free := places[gist_of(each)])}


def _best(expected: Sequence[Tree], given: Sequence[Tree], tolerance: str) -> Pairs:
    return dict(best_pairs(np.array(_gains(expected, given, tolerance), float)))


def _gains(expected: Sequence[Tree], given: Sequence[Tree], tolerance: str) -> list[list[int]]:
    return [[_right(ours, theirs, tolerance) for theirs in given] for ours in expected]


def _right(expected: Tree | None, given: Tree | None, tolerance: str) -> int:
    """How many values would be right, were these two paired."""
    if type(expected) is not type(given):
        expected, given = comparable(expected, given)
    if isinstance(expected, Leaf) and isinstance(given, Leaf):
        return expected.value.accepts(given.value, tolerance)
    if isinstance(expected, dict) and isinstance(given, dict):
        return sum(_right(each, given.get(name), tolerance) for name, each in expected.items())
    if isinstance(expected, list) and isinstance(given, list):
        gains = _gains(expected, given, tolerance)
        return sum(gains[row][column] for row, column in best_pairs(np.array(gains, float)))
    return 0


def _greedy(expected: Sequence[Tree], given: Sequence[Tree], tolerance: str) -> Pairs:
    """Each item takes the free one that shares most with it, where a rare value counts for more.
    The rest pair by their first numbers, or else in order."""
    # A plain dict would step over every deleted entry to find its first.
    holders: defaultdict[Hashable, OrderedDict[int, None]] = defaultdict(OrderedDict)
    for column, each in enumerate(given):
        for mark in _marks(each):
            holders[mark][column] = None
    pairs = {}
    for row, each in enumerate(expected):
        votes: Counter[int] = Counter()
        for free in filter(None, map(holders.get, _marks(each))):
            votes.update(dict.fromkeys(islice(free, _HOLDERS_TRIED), 1 + 1 / len(free)))
        for column, _ in votes.most_common(1):
            pairs[row] = column
            for mark in _marks(given[column]):
                del holders[mark][column]
    rows, columns = _unpaired(pairs, len(expected), len(given))
    ours, theirs = _by_size(expected, rows), _by_size(given, columns)
    while ours and theirs:
        if ours[-1].value.accepts(theirs[-1].value, tolerance):
            pairs[ours.pop().place] = theirs.pop().place
        else:
            (ours if ours[-1].size > theirs[-1].size else theirs).pop()
    return pairs | dict(zip(*_unpaired(pairs, len(expected), len(given)), strict=False))


class _Sized(NamedTuple):
    size: Fraction
    place: int
    value: Value


def _by_size(items: Sequence[Tree], places: Sequence[int]) -> list[_Sized]:
    found = []
    for place in places:
        # By name, since a reply may have an object's fields in any order.
        values = (leaf.value for _, leaf in sorted(leaves(items[place]), key=itemgetter(0)))
        numbers = (_Sized(v.gist, place, v) for v in values if isinstance(v.gist, Fraction))
        found += list(islice(numbers, 1))
    return sorted(found)


def _marks(item: Tree) -> list[Hashable]:
    return list(dict.fromkeys((name, leaf.value.gist) for name, leaf in leaves(item)))

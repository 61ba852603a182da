"""A record with its values read, and without what is absent: null, "", [] and {}."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from holist.text.records.values import Conventions, Scalar, Value, value_of


@dataclass(frozen=True, slots=True)
class Leaf:
    written: Scalar
    value: Value


Tree = Leaf | list["Tree"] | dict[str, "Tree"]


def tree_of(written: Any, conventions: Conventions, name: str = "") -> Tree | None:
    if isinstance(written, dict):
        fields = {key: tree_of(each, conventions, key) for key, each in written.items()}
        return {key: each for key, each in fields.items() if each} or None
    if isinstance(written, list):
        return [tree for each in written if (tree := tree_of(each, conventions, name))] or None
    value = None if written is None else value_of(written, name, conventions)
    return value and Leaf(written, value)


def gist_of(tree: Tree | None, with_units: bool = True) -> Hashable:
    """Equal for trees that say the same, whatever the order of their lists."""
    if isinstance(tree, dict):
        return "{}", frozenset((name, gist_of(each, with_units)) for name, each in tree.items())
    if isinstance(tree, list):
        return "[]", frozenset(Counter(gist_of(each, with_units) for each in tree).items())
    return tree and (tree.value.gist, tree.value.units if with_units else None)


def leaves(tree: Tree, name: str = "") -> Iterator[tuple[str, Leaf]]:
    """Each with the name of its field."""
    if isinstance(tree, Leaf):
        yield name, tree
    else:
        for key, each in tree.items() if isinstance(tree, dict) else ((name, x) for x in tree):
            yield from leaves(each, key)

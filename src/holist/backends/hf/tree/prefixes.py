"""A prefix tree over token sequences, and its division into forward passes.

Nodes are numbered depth first. In that order, all that a pass needs from earlier passes is one
path from the root, so the cache holds one sequence's worth however many sequences there are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from holist.backends.hf.jobs import Tokens, common_prefix


class Recalled(NamedTuple):
    """A stretch of a sequence that an earlier run computed."""

    sequence: int
    depths: range
    first_slot: int


@dataclass(frozen=True, slots=True)
class Pack:
    """Consecutive nodes for one pass. Cache slots hold their cached ancestors, then the nodes."""

    nodes: range
    kept: list[int]
    """For each cached ancestor, its slot in the previous pack."""
    ends: list[int]
    """For each slot, the first later slot that is not its descendant."""
    depths: list[int]
    fed: list[int]
    """The nodes that go through the model. The others are recalled."""
    recalled: list[Recalled]
    trunk: int
    """How many of the cached ancestors are those of every node."""

    def slot(self, node: int) -> int:
        return len(self.kept) + node - self.nodes.start

    def path(self, node: int) -> list[int]:
        """The slots of a node's ancestors and of the node itself: all that it may attend to."""
        slot = self.slot(node)
        return [earlier for earlier in range(slot + 1) if self.ends[earlier] > slot]


class PrefixTree:
    def __init__(
        self,
        sequences: Sequence[Tokens],
        tail_lengths: Sequence[int],
        known: Mapping[int, int] | None = None,
    ) -> None:
        """`tail_lengths` says how many of each sequence's last nodes to list in `tails`, and
        `known` how many of a sequence's first tokens can be recalled."""
        self.order = sorted(range(len(sequences)), key=lambda index: list(sequences[index]))
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self.tails: list[list[int]] = [[] for _ in sequences]
        self._recalled_from: dict[int, int] = {}
        previous: Tokens = ()
        path: list[int] = []
        for index in self.order:
            sequence = sequences[index]
            shared = common_prefix(previous, sequence)
            path[shared:] = range(len(self.tokens), len(self.tokens) + len(sequence) - shared)
            self.tokens += sequence[shared:]
            self.depths += range(shared, len(sequence))
            self.tails[index] = path[len(path) - tail_lengths[index] :]
            if known:
                self._recalled_from |= dict.fromkeys(path[shared : known.get(index, 0)], index)
                # Logits are read at the tails, and only keys and values can be recalled.
                for node in self.tails[index]:
                    self._recalled_from.pop(node, None)
            previous = sequence

    def packs(self, most_fed: int, most_nodes: int) -> Iterator[Pack]:
        path: list[int] = []
        start = 0
        while start < len(self.tokens):
            reachable = range(start, min(start + most_nodes, len(self.tokens)))
            fed = [node for node in reachable if node not in self._recalled_from]
            nodes = range(start, fed[most_fed]) if fed[most_fed:] else reachable
            kept = path[: self.depths[start]]
            size = len(kept) + len(nodes)
            ends, path = [size] * size, list(range(len(kept)))
            depths = path + self.depths[start : nodes.stop]
            for slot in range(len(kept), size):
                while len(path) > depths[slot]:
                    ends[path.pop()] = slot
                path.append(slot)
            recalled, trunk = self._recalled(nodes, len(kept)), ends[: len(kept)].count(size)
            yield Pack(nodes, kept, ends, depths, fed[:most_fed], recalled, trunk)
            start = nodes.stop

    def _recalled(self, nodes: range, slot: int) -> list[Recalled]:
        stretches = []
        for sequence, run in groupby(nodes, self._recalled_from.get):
            first, *rest = (self.depths[node] for node in run)
            if sequence is not None:
                stretches.append(Recalled(sequence, range(first, first + 1 + len(rest)), slot))
            slot += 1 + len(rest)
        return stretches


@dataclass(frozen=True, slots=True)
class Group:
    """Prompts that generate over one copy of their common prefix."""

    members: range
    shared: int
    reach: int
    """The most tokens that any of them can come to hold."""

    def rows(self, max_rows: int, max_slots: int) -> int:
        """How many could generate at once."""
        return max(1, min(max_rows, (max_slots - self.shared) // (self.reach - self.shared)))


def group_for_decoding(
    prompts: Sequence[Tokens], new_tokens: Sequence[int], max_rows: int, max_slots: int
) -> list[Group]:
    """Runs of neighbours among sorted prompts. One joins unless it would slow the others."""
    groups: list[Group] = []
    for index, prompt in enumerate(prompts):
        alone = Group(range(index, index + 1), len(prompt), len(prompt) + new_tokens[index])
        if groups:
            last = groups[-1]
            shared = min(last.shared, common_prefix(prompts[index - 1], prompt))
            grown = Group(range(last.members[0], index + 1), shared, max(last.reach, alone.reach))
            # A stranger would make every row attend over its own copy of a long prefix.
            estranged = len(last.members) > 4 and last.shared > 2 * shared + 64
            running = min(len(last.members), last.rows(max_rows, max_slots))
            crowded = grown.rows(max_rows, max_slots) < 0.75 * running
            if not (estranged or crowded):
                groups[-1] = grown
                continue
        groups.append(alone)
    return groups

"""Attention for rows that generate from one shared prefix."""

from collections.abc import Sequence

import torch
from torch import Tensor

from holist.backends.hf.tree.attention import Reach, Rules, as_mask
from holist.backends.hf.tree.cache import Cache
from holist.backends.hf.tree.prefixes import Group

_CLEARED_AT_ONCE = 32


class RowAttention:
    """One copy of a group's common prefix, and each row's own keys and values.

    Rows come and go at any step, so each has its own length.
    """

    def __init__(self, group: Group, rows: int, tree: Cache, path: Sequence[int]) -> None:
        self._shared = Cache.of(tree.select(path[: group.shared]))
        self._own = tree.resized(group.reach - group.shared, rows)
        self._lengths: list[int] = []
        self._cleared = 0
        """Masked entries are still multiplied by zero, so up to here rows hold no stray NaNs.
        Beyond it memory is untouched, and on a CPU takes no room."""

    def admit(self, tree: Cache, path: Sequence[int]) -> None:
        row, own = len(self._lengths), path[self._shared.slots :]
        self._clear_up_to(len(own))
        for held, new in zip(self._own, tree.select(own), strict=True):
            held[row, :, : len(own)] = new
            held[row, :, len(own) : self._cleared] = 0
        self._lengths.append(len(own))

    def parts_of(self, row: int) -> tuple[Cache, Cache]:
        length = self._lengths[row]
        return self._shared, Cache.of(held[row, :, :length].clone() for held in self._own)

    def drop(self, row: int) -> None:
        """The last row takes the dropped one's place."""
        length, last = self._lengths.pop(), len(self._lengths)
        if row != last:
            self._lengths[row] = length
            for held in self._own:
                held[row, :, : self._cleared] = held[last, :, : self._cleared]

    def begin(self) -> None:
        self._columns = torch.tensor(self._lengths, device=self._own.layers[0].keys.device)
        self._rows = torch.arange(len(self._lengths), device=self._columns.device)
        self._lengths = [length + 1 for length in self._lengths]
        self._width = max(self._lengths)
        self._clear_up_to(self._width)
        self._masks: dict[object, Tensor] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, rules: Rules) -> Tensor:
        heads, rows, size = key.shape
        own_keys, own_values = (held[:rows, :, : self._width] for held in self._own.layers[layer])
        newest = self._rows.to(key.device), slice(None), self._columns.to(key.device)
        own_keys[newest] = key.transpose(0, 1).to(own_keys.dtype)
        own_values[newest] = value.transpose(0, 1).to(own_values.dtype)
        mask = self._mask(rules.reach, query)
        in_reach = mask.shape[-1] - self._width
        shared_keys, shared_values = (
            held[:, self._shared.slots - in_reach :] for held in self._shared.layers[layer]
        )

        # Query heads that share a key head are grouped: (key heads, group, rows, size).
        grouped = (query * rules.scale).reshape(heads, -1, rows, size)
        on_shared = (grouped.flatten(1, 2) @ shared_keys.mT).unflatten(1, (-1, rows))
        on_own = grouped.permute(2, 0, 1, 3) @ own_keys.mT
        weights = rules.weights(torch.cat([on_shared, on_own.permute(1, 2, 0, 3)], dim=-1), mask)
        to_shared, to_own = weights.split([in_reach, self._width], dim=-1)

        from_shared = (to_shared.flatten(1, 2) @ shared_values).unflatten(1, (-1, rows))
        output: Tensor = from_shared.permute(2, 0, 1, 3) + to_own.permute(2, 0, 1, 3) @ own_values
        return output.flatten(1, 2)

    def _mask(self, reach: Reach | None, query: Tensor) -> Tensor:
        """(rows, keys), without the shared keys that are out of every row's reach."""
        if (kind := (reach, query.device)) not in self._masks:
            shared = self._shared.slots
            first = min(shared, max(0, shared + min(self._lengths) - reach.size)) if reach else 0
            seen = torch.arange(first, shared + self._width, device=self._columns.device)
            asking = shared + self._columns[:, None]
            visible = reach.sees(asking, seen) & (seen <= asking) if reach else seen <= asking
            self._masks[kind] = as_mask(visible, query)
        return self._masks[kind]

    def _clear_up_to(self, column: int) -> None:
        if column > self._cleared:
            start, self._cleared = self._cleared, column + _CLEARED_AT_ONCE
            for held in self._own:
                held[: len(self._lengths), :, start : self._cleared] = 0

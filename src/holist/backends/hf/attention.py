"""Attention over a packed prefix tree, and over rows that generate from one shared prefix.

The model runs its own code for everything else. It is given one row of tokens with explicit
positions, and transformers calls back here for each layer's attention.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

import torch
import transformers
from torch import Tensor
from torch.nn.functional import pad

from holist.backends.hf.cpu.kernels import Kernel, add_trunk, partial_attention, torch_attention
from holist.backends.hf.tree import Group, Pack

_IMPLEMENTATION = "holist_shared_prefix"
_FEW_READS = 128


class Attention(Protocol):
    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Takes (heads, tokens, size) and returns (tokens, heads, size)."""


class _Block(NamedTuple):
    queries: Tensor | slice
    """Positions in the pack."""
    keys: Tensor
    """The slots that any of them sees."""
    mask: Tensor


class TreeAttention:
    """Holds the keys and values of the current path and pack."""

    _block_size = 128
    _keys_per_step = 32
    """oneDNN compiles a kernel for each shape, so padding keeps the shapes few."""

    def __init__(
        self, layers: int, slots: int, device: torch.device, kernel: Kernel = torch_attention
    ) -> None:
        self._layers, self._slots, self._device, self._kernel = layers, slots, device, kernel
        self.cache = torch.empty(0)
        """Shaped (layers, key or value, heads, slots, size) from the first pass on."""

    def begin(self, pack: Pack, read: Sequence[int]) -> None:
        """`read` has the positions in the pack whose logits are wanted."""
        self._first, self._end = first, end = len(pack.kept), len(pack.ends)
        in_place = sum(slot == position for position, slot in enumerate(pack.kept))
        if in_place < first:
            self.cache[:, :, :, in_place:first] = self.cache[:, :, :, pack.kept[in_place:]]
        self._ends = torch.tensor(pack.ends, device=self._device)
        self._plan(range(first, end))
        # Nothing attends to the last layer's output, so it is needed only where it is read.
        self._last_blocks = None
        if len(read) <= _FEW_READS:
            self._last_blocks = [self._block([first + each for each in read])] if read else []

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        if not self.cache.numel():
            self.cache = key.new_empty(self._layers, 2, len(key), self._slots, key.shape[-1])
        cache = self.cache[layer]
        cache[0, :, self._first : self._end] = key
        cache[1, :, self._first : self._end] = value
        if layer == self._layers - 1 and self._last_blocks is not None:
            return self._by_block(self._last_blocks, query, cache, scale)
        return self._everywhere(query, cache, scale)

    def _plan(self, slots: range) -> None:
        self._blocks = self._blocks_of(slots)

    def _everywhere(self, query: Tensor, cache: Tensor, scale: float) -> Tensor:
        return self._by_block(self._blocks, query, cache, scale)

    def _blocks_of(self, slots: range, skipped: range = range(0)) -> list[_Block]:
        """A block of queries sees only its own ancestors, so the work between branches is small."""
        starts = range(0, len(slots), self._block_size)
        return [self._block(slots[start : start + self._block_size], skipped) for start in starts]

    def _block(self, slots: Sequence[int], skipped: range = range(0)) -> _Block:
        wanted = self._ends[: slots[-1] + 1] > slots[0]
        wanted[skipped.start : skipped.stop] = False
        keys, queries = wanted.nonzero()[:, 0], torch.tensor(slots, device=self._device)
        visible = (keys <= queries[:, None]) & (queries[:, None] < self._ends[keys])
        padding = (0, -len(keys) % self._keys_per_step)
        mask = torch.where(pad(visible, padding), 0.0, -torch.inf)
        positions: Tensor | slice = queries - self._first
        if isinstance(slots, range):
            positions = slice(slots.start - self._first, slots.stop - self._first)
        return _Block(positions, pad(keys, padding), mask)

    def _by_block(self, blocks: list[_Block], query: Tensor, cache: Tensor, scale: float) -> Tensor:
        output = query.new_zeros(query.shape[1], len(query), query.shape[2])
        for queries, keys, mask in blocks:
            seen, mask = cache.index_select(2, keys), mask.to(query.dtype)
            attended = self._kernel(query[:, queries], seen[0], seen[1], mask, scale)
            output[queries] = attended.transpose(0, 1)
        return output


class SplitTreeAttention(TreeAttention):
    """Attends to a pack's trunk, the prefix that all its queries see, apart from its branches.

    The trunk then needs no mask and no copy, and takes all the queries at once.
    """

    _block_size = 64
    _keys_per_step = 1

    def _plan(self, slots: range) -> None:
        self._trunk = int((self._ends[: slots.start] == slots.stop).sum())
        self._blocks = self._blocks_of(slots, skipped=range(self._trunk))

    def _everywhere(self, query: Tensor, cache: Tensor, scale: float) -> Tensor:
        if not self._trunk:
            return self._by_block(self._blocks, query, cache, scale)
        parts = []
        for queries, keys, mask in self._blocks:
            seen = cache.index_select(2, keys)
            parts.append(partial_attention(query[:, queries], seen[0], seen[1], mask, scale))
        output = torch.cat([part.transpose(0, 1) for part, _ in parts])
        weight = torch.cat([each for _, each in parts], dim=1)
        trunk = cache[:, :, : self._trunk]
        add_trunk(output.transpose(0, 1), weight, query, trunk[0], trunk[1], scale)
        return output


TreeAttentionFactory = Callable[[int, int, torch.device], TreeAttention]


class DecodingAttention:
    """One copy of a group's common prefix, and each row's own keys and values.

    Rows' prompts are aligned on the right, so that every step writes one column.
    """

    def __init__(self, group: Group, tree_cache: Tensor, path: Sequence[int]) -> None:
        layers, _, heads, _, size = tree_cache.shape
        self._shared = tree_cache[:, :, :, list(path[: group.shared])]
        self._shared_length = group.shared
        self._width = group.longest - group.shared
        rows, capacity = len(group.members), self._width + group.new_tokens
        self._own = tree_cache.new_empty(layers, 2, rows, heads, capacity, size)
        self._unused = torch.zeros(rows, capacity, dtype=torch.bool, device=tree_cache.device)
        self._rows = 0

    def admit(self, tree_cache: Tensor, path: Sequence[int]) -> None:
        own = list(path[self._shared_length :])
        gap = self._width - len(own)
        # Masked entries are still multiplied by zero, so they must not hold NaNs.
        self._own[:, :, self._rows, :, :gap] = 0
        self._own[:, :, self._rows, :, gap : self._width] = tree_cache[:, :, :, own]
        self._unused[self._rows, :gap] = True
        self._rows += 1

    def drop(self, row: int) -> None:
        """The last row takes the dropped one's place."""
        self._rows -= 1
        if row != self._rows:
            last = self._own[:, :, self._rows, :, : self._width]
            self._own[:, :, row, :, : self._width] = last
            self._unused[row] = self._unused[self._rows]

    def begin(self) -> None:
        self._width += 1

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        heads, rows, size = key.shape
        shared_keys, shared_values = self._shared[layer]
        own_keys, own_values = self._own[layer, :, :rows, :, : self._width]
        own_keys[:, :, -1] = key.transpose(0, 1)
        own_values[:, :, -1] = value.transpose(0, 1)

        # Query heads that share a key head are grouped: (key heads, group, rows, size).
        grouped = (query * scale).reshape(heads, -1, rows, size)
        on_shared = (grouped.flatten(1, 2) @ shared_keys.mT).unflatten(1, (-1, rows))
        on_own = grouped.permute(2, 0, 1, 3) @ own_keys.mT
        on_own.masked_fill_(self._unused[:rows, None, None, : self._width], -torch.inf)
        scores = torch.cat([on_shared, on_own.permute(1, 2, 0, 3)], dim=-1)
        weights = scores.softmax(dim=-1, dtype=torch.float32).to(query.dtype)
        to_shared, to_own = weights.split([self._shared_length, self._width], dim=-1)

        from_shared = (to_shared.flatten(1, 2) @ shared_values).unflatten(1, (-1, rows))
        output: Tensor = from_shared.permute(2, 0, 1, 3) + to_own.permute(2, 0, 1, 3) @ own_values
        return output.flatten(1, 2)


_current: ContextVar[Attention] = ContextVar("attention")


def _attention_interface(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, **settings: Any
) -> tuple[Tensor, None]:
    scale = settings.get("scaling") or query.shape[-1] ** -0.5
    return _current.get().attend(module.layer_idx, query[0], key[0], value[0], scale)[None], None


transformers.AttentionInterface.register(_IMPLEMENTATION, _attention_interface)


@contextmanager
def attending(model: Any, attention: Attention) -> Iterator[None]:
    """Makes the model's layers use `attention` instead of their own."""
    original, token = model.config._attn_implementation, _current.set(attention)
    model.config._attn_implementation = _IMPLEMENTATION
    try:
        yield
    finally:
        model.config._attn_implementation = original
        _current.reset(token)

"""Attention over a pack of the prefix tree.

Queries go in blocks. A block sees only its own ancestors, so the work between branches is small.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from holist.backends.hf.tree.attention import Reach, Rules, as_mask
from holist.backends.hf.tree.cache import Cache
from holist.backends.hf.tree.prefixes import Pack

_SPARE = 16
"""Fused kernels need sizes that are multiples of this."""
_MOST_SCORES = 1 << 27
Kernel = Callable[[Tensor, Tensor, Tensor, Tensor, float], Tensor]
"""Takes queries, keys and values as (blocks, key heads, tokens, size), a mask and a scale. The
query heads that share a key head come one after another, as if they were further tokens."""


def torch_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float
) -> Tensor:
    return scaled_dot_product_attention(query, key, value, mask, scale=scale)


class Blocks(NamedTuple):
    queries: Tensor
    """(blocks, queries): places in the row. The last block is filled with its last query."""
    keys: Tensor
    """(blocks, keys): the slots that any of a block's queries sees, and then padding."""
    widths: list[int]
    """How many of each block's keys are needed."""
    mask: Tensor
    """(blocks, 1, queries of all the heads that share a key head, keys)."""

    def one_by_one(self) -> Iterator["Blocks"]:
        for at, width in enumerate(self.widths):
            keys, mask = self.keys[at, None, :width], self.mask[at, None, ..., :width]
            yield Blocks(self.queries[at, None], keys, [width], mask)


class TreeAttention:
    """Attends to all blocks in one call, as suits a device on which each call is costly."""

    _keys_per_step = 32
    """Kernels are compiled for each shape, and need aligned rows."""

    def __init__(self, cache: Cache, kernel: Kernel = torch_attention) -> None:
        self._cache, self._kernel = cache, kernel

    def begin(self, pack: Pack, read: Sequence[int]) -> None:
        """`read` has the places in the row whose logits are wanted."""
        device = self._cache.layers[0].keys.device
        self._pack, self._deepest = pack, max(pack.depths)
        self._ends, self._depths, self._slots, self._read = (
            torch.tensor(values, dtype=torch.long, device=device)
            for values in (pack.ends, pack.depths, list(map(pack.slot, pack.fed)), read)
        )
        self._plans: dict[object, Blocks] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, rules: Rules) -> Tensor:
        slots = self._slots.to(key.device)
        for held, new in zip(self._cache.layers[layer], (key, value), strict=True):
            held.index_copy_(1, slots, new.to(held.dtype))
        if rules.reach and rules.reach.size > self._deepest:
            rules = replace(rules, reach=None)
        grouped = query.unflatten(0, (len(key), -1))
        # Nothing attends to the last layer's output, so it is needed only where it is read.
        if layer < len(self._cache.layers) - 1 or 2 * len(self._read) > len(slots):
            return self._everywhere(layer, grouped, rules)
        output = query.new_zeros(len(slots), len(query), value.shape[-1])
        if len(self._read):
            blocks = self._blocks(grouped, rules.reach, only_read=True)
            attended = self._by_block(blocks, layer, grouped, rules)
            output[self._read.to(key.device)] = attended[: len(self._read)]
        return output

    def _everywhere(self, layer: int, query: Tensor, rules: Rules) -> Tensor:
        blocks = self._blocks(query, rules.reach)
        return self._by_block(blocks, layer, query, rules)[: len(self._slots)]

    def _block_size(self) -> int:
        """Each block has a copy of its ancestors, so long prompts get fewer and larger ones."""
        return 128 * (1 + self._deepest // 2048)

    def _blocks(
        self, query: Tensor, reach: Reach | None, only_read: bool = False, skipped: int = 0
    ) -> Blocks:
        """Layers of one kind share them. The first `skipped` slots are left out."""
        sharing = query.shape[1]
        kind = sharing, query.device, reach, only_read, skipped
        if kind not in self._plans:
            queries, keys, widths, visible = self._plan(reach, only_read, skipped)
            mask = as_mask(visible, query).repeat(1, sharing, 1)[:, None]
            self._plans[kind] = Blocks(queries.to(mask.device), keys.to(mask.device), widths, mask)
        return self._plans[kind]

    def _plan(
        self, reach: Reach | None, only_read: bool, skipped: int
    ) -> tuple[Tensor, Tensor, list[int], Tensor]:
        ends, depths, step = self._ends, self._depths, self._keys_per_step
        every = torch.arange(len(ends), device=ends.device)
        places = self._read if only_read else every[: len(self._slots)]
        size = min(self._block_size(), len(places))
        queries = torch.cat([places, places[-1].expand(-len(places) % size)]).view(-1, size)
        slots = self._slots[queries]

        wanted = (every >= skipped) & (every <= slots[:, -1:]) & (ends > slots[:, :1])
        if reach:
            wanted &= depths > depths[slots].amin(dim=1, keepdim=True) - reach.size
        widths = [count + -count % step for count in wanted.sum(dim=1).tolist()]
        real, order = pad(wanted, (0, step)).byte().sort(descending=True, stable=True)
        real = real[:, : max(widths)].bool()
        keys = order[:, : max(widths)] * real

        seen, asking = keys[:, None], slots[..., None]
        visible = real[:, None] & (seen <= asking) & (asking < ends[seen])
        if reach:
            visible &= reach.sees(depths[asking], depths[seen])
        return queries, keys, widths, visible

    def _by_block(self, blocks: Blocks, layer: int, query: Tensor, rules: Rules) -> Tensor:
        """Takes (key heads, query heads for each, tokens, size). Gives (queries, heads, size)."""
        asked = query.permute(2, 0, 1, 3)[blocks.queries].permute(0, 2, 3, 1, 4)
        keys, values = (
            held.index_select(1, blocks.keys.flatten()).unflatten(1, blocks.keys.shape)
            for held in self._cache.layers[layer]
        )
        given = asked.flatten(2, 3), keys.transpose(0, 1), values.transpose(0, 1), blocks.mask
        if rules.cap is not None:
            output = _capped(*given, rules, query.shape[1])
        elif rules.sinks is not None:
            sunk = _with_sinks(*given, rules.sinks / rules.scale)
            output = self._kernel(*sunk, rules.scale)[..., :-_SPARE]
        else:
            output = self._kernel(*given, rules.scale)
        by_query: Tensor = output.unflatten(2, asked.shape[2:4]).permute(0, 3, 1, 2, 4)
        return by_query.flatten(2, 3).flatten(0, 1)


def _with_sinks(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, sinks: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A fused kernel has no sinks, so they become one more key, scored in one more dimension."""
    query, mask = pad(query, (0, _SPARE)), pad(mask, (0, _SPARE), value=-torch.inf)
    key, value = (pad(each, (0, _SPARE, 0, _SPARE)) for each in (key, value))
    by_head = sinks.view(key.shape[1], -1, 1)
    query[..., -1].unflatten(2, (by_head.shape[1], -1))[:] = by_head
    key[..., -1, -1], mask[..., -1] = 1, 0
    return query, key, value, mask


def _capped(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, rules: Rules, sharing: int
) -> Tensor:
    """No fused kernel caps scores, so they are held in memory, for some queries at a time."""
    parts = 1 + query.shape[:-1].numel() * key.shape[2] // _MOST_SCORES
    asked, masks = (each.unflatten(2, (sharing, -1)).chunk(parts, dim=3) for each in (query, mask))
    outputs = [
        rules.weights((some * rules.scale) @ key[:, :, None].mT, its_mask) @ value[:, :, None]
        for some, its_mask in zip(asked, masks, strict=True)
    ]
    return torch.cat(outputs, dim=3).flatten(2, 3)


TreeAttentionFactory = Callable[[Cache], TreeAttention]

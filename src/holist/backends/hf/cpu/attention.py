"""Attention over a pack, arranged for a CPU: a block at a time, while it fits in the caches."""

import torch
from torch import Tensor

from holist.backends.hf.cpu.kernels import add_trunk, partial_attention
from holist.backends.hf.tree.attention import Rules
from holist.backends.hf.tree.packs import Blocks, TreeAttention


class BlockAttention(TreeAttention):
    def _block_size(self) -> int:
        return 128

    def _by_block(self, blocks: Blocks, layer: int, query: Tensor, rules: Rules) -> Tensor:
        attend = super()._by_block
        return torch.cat([attend(each, layer, query, rules) for each in blocks.one_by_one()])


class SplitAttention(BlockAttention):
    """Attends to a pack's trunk, the prefix that all its queries see, apart from its branches.

    The trunk then needs no mask and no copy, and takes all the queries at once.
    """

    _keys_per_step = 1

    def _block_size(self) -> int:
        return 64

    def _everywhere(self, layer: int, query: Tensor, rules: Rules) -> Tensor:
        keys, values = self._cache.layers[layer]
        trunk = self._pack.trunk
        if not trunk or rules.reach or rules.cap or keys.shape != values.shape:
            return super()._everywhere(layer, query, rules)
        heads, sharing, tokens, size = query.shape
        outputs, weights = [], []
        for block in self._blocks(query, None, skipped=trunk).one_by_one():
            asked = query.index_select(2, block.queries[0]).view(1, heads, -1, size)
            key, value = (held.index_select(1, block.keys[0])[None] for held in (keys, values))
            output, weight = partial_attention(asked, key, value, block.mask, rules.scale)
            outputs.append(output.reshape(heads, sharing, -1, size).permute(2, 0, 1, 3))
            weights.append(weight.reshape(heads, sharing, -1))
        output, weight = torch.cat(outputs)[:tokens], torch.cat(weights, dim=2)[..., :tokens]
        by_head = output.permute(1, 2, 0, 3)
        weight = add_trunk(by_head, weight, query, keys[:, :trunk], values[:, :trunk], rules.scale)
        if rules.sinks is not None:
            by_head *= (weight - rules.sinks.view(heads, sharing, 1)).sigmoid_()[..., None]
        return output.flatten(1, 2)

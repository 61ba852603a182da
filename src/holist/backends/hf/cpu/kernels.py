"""Float32 operators for a CPU. Each computes the same function as the one that it replaces."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

Kernel = Callable[[Tensor, Tensor, Tensor, Tensor, float], Tensor]

_MOST_SCORES = 400_000
_GELU_SLOPE = 2 * math.sqrt(2 / math.pi)


class PackedLinear(nn.Module):
    """A linear layer on oneDNN, with its weights laid out once in the order that it reads them."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), None)
        self._bias = None if bias is None else bias.clone()
        self._activation = ("none", "")

    def followed_by(self, activation: str, variant: str) -> "PackedLinear":
        """A layer on the same weights that also applies one of oneDNN's activations."""
        fused = copy.copy(self)
        fused._activation = (activation, variant)
        return fused

    def forward(self, inputs: Tensor) -> Tensor:
        name, variant = self._activation
        linear = torch.ops.mkldnn._linear_pointwise
        outputs: Tensor = linear(inputs, self._packed, self._bias, name, [], variant)
        return outputs


class SigmoidGelu(nn.Module):
    """GPT-2's activation, written with a sigmoid, which torch computes far faster than tanh."""

    def forward(self, inputs: Tensor) -> Tensor:
        slope = inputs.new_full(inputs.shape[-1:], _GELU_SLOPE)
        gate = torch.addcmul(slope, inputs, inputs, value=0.044715 * _GELU_SLOPE)
        return gate.mul_(inputs).sigmoid_().mul_(inputs)


def torch_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float
) -> Tensor:
    """Each is (heads, tokens, size). The mask is added to the scores."""
    return scaled_dot_product_attention(
        query[None], key[None], value[None], mask, scale=scale, enable_gqa=len(query) != len(key)
    )[0]


def partial_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float
) -> tuple[Tensor, Tensor]:
    """Attention over some of the keys, and the logarithm of the weight that they have together."""
    heads, tokens, size = query.shape
    if mask is None:
        # The kernel works in larger tiles when it has more queries for each key.
        query = query.reshape(len(key), -1, size)
    output, weight = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        query[None], key[None], value[None], attn_mask=mask, scale=scale
    )
    return output.reshape(heads, tokens, size), weight.reshape(heads, tokens)


def add_trunk(
    output: Tensor, weight: Tensor, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> None:
    """Completes a partial attention's output in place, with keys that every query sees."""
    from_trunk, trunk_weight = partial_attention(query, key, value, None, scale)
    output.lerp_(from_trunk, (trunk_weight - weight).sigmoid_()[..., None])


def onednn_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float
) -> Tensor:
    """The same, a key head at a time, while that head's scores fit in a core's cache."""
    sharing = len(query) // len(key)
    if sharing * mask.numel() > _MOST_SCORES:
        return torch_attention(query, key, value, mask, scale)
    linear = torch.ops.mkldnn._linear_pointwise
    masks = mask.repeat(sharing, 1) if sharing > 1 else mask
    queries = (query * scale).reshape(len(key), -1, query.shape[-1])
    outputs = [
        linear(
            linear.binary(asked, masks, keys, None, "add").softmax(-1),
            values.T,
            None,
            "none",
            [],
            "",
        )
        for asked, keys, values in zip(queries, key, value, strict=True)
    ]
    return torch.stack(outputs).view(*query.shape[:2], -1)

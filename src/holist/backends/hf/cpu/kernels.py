"""Float32 operators for a CPU. Each computes the same function as the one that it replaces."""

import copy
import math

import torch
from torch import Tensor, nn

from holist.backends.hf.tree.packs import torch_attention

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


def partial_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float
) -> tuple[Tensor, Tensor]:
    """Attention over some of the keys, and the logarithm of the weight that they have together."""
    flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    output, weight = flash(query, key, value, attn_mask=mask, scale=scale)
    return output, weight


def add_trunk(
    output: Tensor, weight: Tensor, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    """Completes a partial attention's output in place, with keys that every query sees.

    Each has the key heads first. Gives the logarithm of the whole weight.
    """
    asked = query.reshape(1, len(key), -1, query.shape[-1])
    from_trunk, trunk_weight = partial_attention(asked, key[None], value[None], None, scale)
    trunk_weight = trunk_weight.reshape(weight.shape)
    output.lerp_(from_trunk.reshape(output.shape), (trunk_weight - weight).sigmoid_()[..., None])
    return torch.logaddexp(weight, trunk_weight)


def onednn_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float
) -> Tensor:
    """One block's attention, a key head at a time, while its scores fit in a core's cache."""
    if mask.numel() > _MOST_SCORES:
        return torch_attention(query, key, value, mask, scale)
    linear, added = torch.ops.mkldnn._linear_pointwise, mask[0, 0].contiguous()
    outputs = [
        linear(
            linear.binary(asked, added, keys, None, "add").softmax(-1),
            values.T,
            None,
            "none",
            [],
            "",
        )
        for asked, keys, values in zip(query[0] * scale, key[0], value[0], strict=True)
    ]
    return torch.stack(outputs)[None]

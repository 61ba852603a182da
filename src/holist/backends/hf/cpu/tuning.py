"""Choosing a CPU's kernels by measuring them, since the fastest differ between processors.

Several are private to torch, so each is also checked for presence and for correctness.
"""

import ctypes
import math
import mmap
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from holist.backends.hf.cpu.attention import BlockAttention, SplitAttention
from holist.backends.hf.cpu.kernels import (
    PackedLinear,
    SigmoidGelu,
    add_trunk,
    onednn_attention,
    partial_attention,
)
from holist.backends.hf.tree.packs import Kernel, TreeAttentionFactory, torch_attention

_ROWS, _REPEATS = 256, 5
_SPEEDUP_FOR_PACKING = 0.7
"""Below 1, since packed weights that are about level here are far faster on a few rows: in a
generation step, and in the output layer."""
_SPEEDUP_FOR_ATTENTION = 1.5
_SCAN_CHUNK = 32
"""Mamba's scan pads to whole chunks, each of which costs the square of its size."""
_FIRST_LINEARS = {"GPT2MLP": ("c_fc", "act"), "LlamaMLP": ("gate_proj", "act_fn")}
"""In these, a linear layer's output goes straight to an activation, and nowhere else."""
_FUSIBLE = {"SigmoidGelu": ("gelu", "tanh"), "SiLUActivation": ("swish", "")}
_UNAVAILABLE = (AttributeError, RuntimeError, TypeError, ValueError)
_Operator = Callable[[Tensor], Tensor]


def speed_up(model: Any) -> TreeAttentionFactory:
    """Swaps layers for faster ones, and chooses the attention."""
    if model.dtype != torch.float32:
        return BlockAttention
    _replace(model.get_decoder(), (NewGELUActivation,), lambda _: SigmoidGelu())
    for layer in model.modules():
        if type(layer).__name__.endswith("MambaLayer"):
            layer.chunk_size = min(layer.chunk_size, _SCAN_CHUNK)
    speedup = _packing_speedup(model)
    if speedup > _SPEEDUP_FOR_PACKING:
        pack_linear_layers(model)
        fuse_activations(model, where_faster=True)
    # torch's attention is built on the same library as its linear layer, and is as slow or as fast.
    if speedup > _SPEEDUP_FOR_ATTENTION and _attends_rightly(onednn_attention):
        return partial(BlockAttention, kernel=onednn_attention)
    return SplitAttention if _attends_rightly(_in_two_parts) else BlockAttention


def pack_linear_layers(model: Any) -> None:
    uses = Counter(each.data_ptr() for _, each in model.named_parameters(remove_duplicate=False))
    output_layer, config = model.get_output_embeddings(), model.config.get_text_config()

    def packed(layer: Any) -> PackedLinear:
        weight = _weight(layer)
        if layer is output_layer and not getattr(config, "final_logit_softcapping", None):
            # What all logits share changes no probability, but GPT-2's -100 or so would magnify
            # the rounding in oneDNN's long sums.
            weight = weight - weight.mean(dim=0)
        replacement = PackedLinear(weight, layer.bias)
        if uses[layer.weight.data_ptr()] == 1:
            _give_back(layer.weight)
        return replacement

    model.set_output_embeddings(packed(output_layer))
    # An image encoder may read its layers' weights directly.
    _replace(model.get_decoder(), (nn.Linear, Conv1D), packed)


def fuse_activations(model: Any, where_faster: bool = False) -> None:
    """Has packed layers apply the activations that follow them."""
    decoder = model.get_decoder()
    for block in [each for each in decoder.modules() if type(each).__name__ in _FIRST_LINEARS]:
        first, second = _FIRST_LINEARS[type(block).__name__]
        linear, activation = getattr(block, first), getattr(block, second)
        name = _FUSIBLE.get(type(activation).__name__)
        if name is None:
            continue
        fused = linear.followed_by(*name)
        if where_faster:
            inputs = _inputs(_ROWS, decoder.config.hidden_size)
            if _speedup(nn.Sequential(linear, activation), fused, inputs) <= 1:
                return
            where_faster = False
        setattr(block, first, fused)
        setattr(block, second, nn.Identity())


def _in_two_parts(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor:
    output, weight = partial_attention(query, key[:, :, 2:], value[:, :, 2:], mask[..., 2:], scale)
    add_trunk(output[0], weight[0], query[0], key[0, :, :2], value[0, :, :2], scale)
    return output


def _attends_rightly(kernel: Kernel) -> bool:
    query, key, value = _inputs(3, 1, 2, 8, 16)
    given = (query[:, :, :6], key, value, torch.full((1, 1, 6, 8), -torch.inf).triu(3), 0.25)
    with suppress(*_UNAVAILABLE):
        return torch.allclose(kernel(*given), torch_attention(*given), atol=1e-4)
    return False


def _packing_speedup(model: Any) -> float:
    linears = [each for each in model.get_decoder().modules() if type(each) in (nn.Linear, Conv1D)]
    weight = max(map(_weight, linears), key=Tensor.numel)
    with suppress(*_UNAVAILABLE):
        inputs = _inputs(_ROWS, weight.shape[1])
        return _speedup(lambda given: given @ weight.T, PackedLinear(weight, None), inputs)
    return 0


def _speedup(old: _Operator, new: _Operator, inputs: Tensor) -> float:
    """0 if the new one is wrong. They take turns, so that a busy moment cannot favour either."""
    with suppress(*_UNAVAILABLE):
        if torch.allclose(new(inputs), old(inputs), rtol=1e-3, atol=1e-3):
            least = [math.inf, math.inf]
            for turn in [0, 1] * _REPEATS:
                started = time.perf_counter()
                (old, new)[turn](inputs)
                least[turn] = min(least[turn], time.perf_counter() - started)
            return least[0] / least[1]
    return 0


def _inputs(*shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def _give_back(unused: Tensor) -> None:
    """Weights that are mapped from a file would stay in memory for as long as any of them did."""
    if sys.platform == "linux" and unused.is_contiguous():
        page = mmap.PAGESIZE
        start, end = -(-unused.data_ptr() // page), (unused.data_ptr() + unused.nbytes) // page
        if end > start:
            span = ctypes.c_void_p(start * page), ctypes.c_size_t((end - start) * page)
            ctypes.CDLL(None).madvise(*span, mmap.MADV_DONTNEED)


def _replace(model: Any, kinds: tuple[type, ...], make: Callable[[Any], nn.Module]) -> None:
    for parent in [module for module in model.modules() if any(module.children())]:
        for name in [name for name, child in parent.named_children() if type(child) in kinds]:
            setattr(parent, name, make(getattr(parent, name)))


def _weight(layer: Any) -> Tensor:
    """Shaped (outputs, inputs), which GPT-2's layers have the other way round."""
    weight: Tensor = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
    return weight

"""Half precision on a processor that has no instructions for it.

There torch's products are 7 to 140 times as slow as in float32. Widening their operands costs
little, keeps the weights at half the size, and rounds as the instructions would: once, at the end.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, linear, scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

_PRODUCTS = frozenset(
    {linear, conv2d, scaled_dot_product_attention, Tensor.matmul, Tensor.__matmul__}
    | {torch.addmm, torch.baddbmm, torch.bmm, torch.matmul}
)
_HALVES = {torch.bfloat16: "_is_mkldnn_bf16_supported", torch.float16: "_is_mkldnn_fp16_supported"}
_OUTPUTS_AT_ONCE = 2048


def arithmetic_for(model: Any) -> AbstractContextManager[object]:
    """The context in which to run the model."""
    if model.device.type != "cpu" or model.dtype not in _HALVES:
        return nullcontext()
    is_native = getattr(torch.ops.mkldnn, _HALVES[model.dtype], None)
    return nullcontext() if is_native and is_native() else WidenedProducts()


class WidenedProducts(TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        arguments: Sequence[Any] = (),
        named: Mapping[str, Any] | None = None,
    ) -> Any:
        named = named or {}
        if function not in _PRODUCTS or not arguments or not _is_half(arguments[0]):
            return function(*arguments, **named)
        if function is linear and len(arguments) == 3:
            return _linear_in_parts(*arguments)
        widened = {name: _widen(value) for name, value in named.items()}
        return function(*map(_widen, arguments), **widened).to(arguments[0].dtype)


def _linear_in_parts(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A wide copy of a whole output layer can take gigabytes."""
    wide, outputs = inputs.float(), inputs.new_empty(*inputs.shape[:-1], len(weight))
    for start in range(0, len(weight), _OUTPUTS_AT_ONCE):
        part = slice(start, start + _OUTPUTS_AT_ONCE)
        offset = None if bias is None else bias[part].float()
        outputs[..., part] = linear(wide, weight[part].float(), offset)
    return outputs


def _is_half(value: object) -> bool:
    return isinstance(value, Tensor) and value.dtype in _HALVES


def _widen(value: Any) -> Any:
    return value.float() if _is_half(value) else value

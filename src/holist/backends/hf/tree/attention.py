"""Taking over a model's attention.

The model runs its own code for everything else. It is given one row of tokens with explicit
positions, and transformers calls back here for each mask and for each layer's attention.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

import torch
import transformers
from torch import Tensor
from transformers.masking_utils import causal_mask_function

_IMPLEMENTATION = "holist_shared_prefix"


@dataclass(frozen=True, eq=False)
class Reach:
    """A sliding or chunked window, as the model's own rule on positions."""

    size: int
    rule: Callable[[int, int, Tensor, Tensor], Tensor]

    def sees(self, queries: Tensor, keys: Tensor) -> Tensor:
        return self.rule(0, 0, queries, keys)


@dataclass(frozen=True, slots=True)
class Rules:
    """How a layer weighs its keys."""

    scale: float
    reach: Reach | None = None
    cap: float | None = None
    sinks: Tensor | None = None
    """For each head, a score that takes a share of the weight and has no value."""

    def weights(self, scores: Tensor, mask: Tensor) -> Tensor:
        """`scores` is (..., key heads, query heads for each, queries, keys), already scaled."""
        wide = scores.to(torch.promote_types(scores.dtype, torch.float32))
        if self.cap is not None:
            wide = wide.div_(self.cap).tanh_().mul_(self.cap)
        weights = wide.add_(mask).softmax(dim=-1)
        if self.sinks is not None:
            total = wide.amax(dim=-1, keepdim=True) - weights.amax(dim=-1, keepdim=True).log()
            weights *= (total - self.sinks.view(*scores.shape[-4:-2], 1, 1)).sigmoid()
        return weights.to(scores.dtype)


class Attention(Protocol):
    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, rules: Rules) -> Tensor:
        """Takes (heads, tokens, size) and returns (tokens, heads, size)."""


def as_mask(visible: Tensor, like: Tensor) -> Tensor:
    """To add to scores."""
    return like.new_zeros(visible.shape).masked_fill_(~visible.to(like.device), -torch.inf)


@dataclass(slots=True)
class _Pass:
    attention: Attention
    positions: Tensor
    tempered: list[Any]
    layer: int = 0


_current: ContextVar[_Pass] = ContextVar("pass")


def _reach(mask_function: Any, local_size: int | None = None, **_: object) -> Reach | None:
    """The model hands this to its layers in place of a mask."""
    if local_size is None and mask_function is not causal_mask_function:
        raise ValueError("The model's mask is not causal.")
    return Reach(local_size, mask_function) if local_size else None


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, reach: Reach | None, **settings: Any
) -> tuple[Tensor, None]:
    now = _current.get()
    if module in now.tempered:
        steps = ((now.positions.to(query.device) + 1) // module.floor_scale).float()
        query = (query * (steps.log1p() * module.attn_scale + 1)[:, None]).to(query.dtype)
    scale = settings.get("scaling") or query.shape[-1] ** -0.5
    rules = Rules(scale, reach, settings.get("softcap"), settings.get("s_aux"))
    now.layer += 1
    return now.attention.attend(now.layer - 1, query[0], key[0], value[0], rules)[None], None


transformers.AttentionInterface.register(_IMPLEMENTATION, _attend)
transformers.AttentionMaskInterface.register(_IMPLEMENTATION, _reach)


class Takeover:
    def __init__(self, model: Any) -> None:
        self._configs = [model.config.get_text_config(), model.get_decoder().config]
        # Llama 4 scales queries by their place in the row, which here is not their position.
        self._tempered = [
            module
            for module in model.modules()
            if getattr(module, "attn_temperature_tuning", False) and not module.use_rope
        ]

    @contextmanager
    def attending(self, attention: Attention, positions: Tensor) -> Iterator[None]:
        """Makes the model's layers use `attention` instead of their own, for one pass."""
        changes = [(each, "_attn_implementation", _IMPLEMENTATION) for each in self._configs]
        with ExitStack() as undo:
            for owner, name, value in [
                *changes,
                *((each, "attn_temperature_tuning", False) for each in self._tempered),
            ]:
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
            undo.callback(_current.reset, _current.set(_Pass(attention, positions, self._tempered)))
            yield

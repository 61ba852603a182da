"""A model's own cache, with what forking needs beyond transformers' methods."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

_FOR_EACH_TOKEN = ("keys", "values")
"""Shaped (rows, heads, tokens, size). A layer's other tensors are of a fixed size."""


@dataclass(frozen=True, eq=False)
class State:
    """A cache after `length` tokens. It never changes, so that it can be forked again."""

    cache: Any = None
    length: int = 0

    def forked(self, rows: int) -> Any:
        cache = copy.deepcopy(self.cache)
        if cache is not None and rows > 1:
            cache.reorder_cache(torch.zeros(rows, dtype=torch.long))
        return cache

    @cached_property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for _, tensor in self._tensors())

    @cached_property
    def bytes_a_token(self) -> int:
        growing = (tensor for name, tensor in self._tensors() if name in _FOR_EACH_TOKEN)
        return sum(tensor.nbytes // tensor.shape[-2] for tensor in growing)

    def _tensors(self) -> Iterator[tuple[str, Tensor]]:
        for layer in self.cache.layers if self.cache is not None else ():
            for name, held in vars(layer).items():
                parts = held.values() if isinstance(held, dict) else [held]
                yield from ((name, part) for part in parts if _has_rows(part))


def side_by_side(states: Sequence[State]) -> Any:
    """One cache with all their rows. Shorter rows are padded on the left."""
    merged = max(states, key=lambda state: state.length).forked(1)
    for index, layer in enumerate(merged.layers):
        for name, longest in vars(layer).items():
            parts = [getattr(state.cache.layers[index], name) for state in states]
            setattr(layer, name, _joined(name, longest, parts))
    return merged


def _joined(name: str, longest: Any, parts: list[Any]) -> Any:
    if isinstance(longest, dict):
        return {k: _joined(name, v, [part[k] for part in parts]) for k, v in longest.items()}
    if not _has_rows(longest):
        return longest
    if name in _FOR_EACH_TOKEN:
        parts = [pad(part, (0, 0, longest.shape[-2] - part.shape[-2], 0)) for part in parts]
    return torch.cat(parts)


def _has_rows(held: object) -> bool:
    return isinstance(held, Tensor) and held.ndim > 1 and held.numel() > 0

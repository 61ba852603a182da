"""Keys and values for some tokens, in every layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor


class Layer(NamedTuple):
    """Each is (..., heads, slots, size). Layers may differ in shape, and in device."""

    keys: Tensor
    values: Tensor


@dataclass(frozen=True, eq=False)
class Cache:
    layers: list[Layer]

    def __iter__(self) -> Iterator[Tensor]:
        return (held for layer in self.layers for held in layer)

    @classmethod
    def of(cls, tensors: Iterator[Tensor]) -> "Cache":
        return cls([Layer(keys, next(tensors)) for keys in tensors])

    @property
    def slots(self) -> int:
        return self.layers[0].keys.shape[-2]

    @property
    def nbytes(self) -> int:
        return sum(held.nbytes for held in self)

    def resized(self, slots: int, *rows: int) -> "Cache":
        """An empty one of the same form."""
        return Cache.of(held.new_empty(*rows, len(held), slots, held.shape[-1]) for held in self)

    def select(self, slots: Sequence[int]) -> Iterator[Tensor]:
        """A copy of each tensor's slots."""
        on = cache(torch.tensor(slots, dtype=torch.long).to)
        return (held.index_select(1, on(held.device)) for held in self)

    def write(self, first_slot: int, tensors: Iterator[Tensor]) -> None:
        for held, new in zip(self, tensors, strict=True):
            held[:, first_slot : first_slot + new.shape[1]] = new

    def move_to_front(self, slots: Sequence[int]) -> None:
        """They are in rising order."""
        in_place = sum(slot == position for position, slot in enumerate(slots))
        if moved := slots[in_place:]:
            self.write(in_place, self.select(moved))

    def copy_from(self, parts: Sequence["Cache"], wanted: range, first_slot: int) -> None:
        """`wanted` counts through the slots of all the parts."""
        start, stop = wanted.start, wanted.stop
        for part in parts:
            if span := range(max(start, 0), min(stop, part.slots)):
                stretch = (held[:, span.start : span.stop] for held in part)
                self.write(first_slot + span.start - start, stretch)
            start, stop = start - part.slots, stop - part.slots

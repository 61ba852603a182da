"""Records of which a run makes several for each item."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value_class(cls: type[_T]) -> type[_T]:
    """A dataclass that is frozen for the type checker alone, and so is several times as quick to
    make. It is not for what users' code is handed."""
    return dataclass(slots=True, unsafe_hash=True)(cls)

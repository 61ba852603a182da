"""What a function model returns when it has more to report than its text."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from holist.core.models.tools import Call


@dataclass(frozen=True)
class Output:
    """What a Python model returns when it has more to report than its text."""

    text: str = ""
    context: str | Sequence[str] | None = None
    """The passages that it retrieved, against which faithfulness is measured."""
    calls: Sequence[Mapping[str, Any]] | None = None
    """The tool calls that it made, each `{"name", "arguments"}` or a dict in OpenAI's form."""
    cost_usd: float | None = None
    """What this reply cost, in US dollars."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | None):
            raise TypeError(f"An Output's text must be a string, not {type(self.text).__name__}.")
        passages, cost = self.context, self.cost_usd
        if not isinstance(passages, str | None) and not (
            isinstance(passages, Sequence) and all(isinstance(each, str) for each in passages)
        ):
            raise TypeError("An Output's context must be a list of the passages' texts.")
        if cost is not None and not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            raise ValueError(f"An Output's cost_usd must be a number from 0 up, not {cost!r}.")

    @property
    def passages(self) -> tuple[str, ...] | None:
        if self.context is None:
            return None
        return (self.context,) if isinstance(self.context, str) else tuple(self.context)

    @property
    def made_calls(self) -> tuple[Call, ...]:
        return tuple(map(_call, self.calls or ()))


def _call(given: object) -> Call:
    own = given.get("function", given) if isinstance(given, Mapping) else None
    if not (isinstance(own, Mapping) and isinstance(own.get("name"), str)):
        raise TypeError('An Output\'s calls must be a list of {"name": ..., "arguments": ...}.')
    arguments = own.get("arguments") or {}
    return Call(own["name"], arguments if isinstance(arguments, str) else json.dumps(arguments))

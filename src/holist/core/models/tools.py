"""Tools that a model is offered, and its calls to them."""

import json
import math
from dataclasses import dataclass
from typing import Any

NO_PARAMETERS = '{"type": "object", "properties": {}}'
_MOST_NESTING = 64
_Pairs = list[tuple[str, Any]]


class _Ambiguous(dict[str, Any]):
    """An object that gives one name two values. `json.dumps` writes both again."""

    def __init__(self, pairs: _Pairs) -> None:
        super().__init__(pairs)
        self._pairs = pairs

    def items(self) -> Any:
        return self._pairs


def _object(pairs: _Pairs) -> dict[str, Any]:
    last = dict(pairs)
    agree = len(last) == len(pairs) or all(last[name] == value for name, value in pairs)
    return last if agree else _Ambiguous(pairs)


AS_WRITTEN = json.JSONDecoder(object_pairs_hook=_object)
"""For JSON that holds calls, so that their arguments stay as ambiguous as they were."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""
    parameters: str = NO_PARAMETERS
    """A JSON Schema. It is text, to keep this hashable."""

    def to_dict(self) -> dict[str, Any]:
        """In OpenAI's format, which chat templates take too."""
        about = {"name": self.name, "description": self.description}
        return {"type": "function", "function": about | {"parameters": json.loads(self.parameters)}}


@dataclass(frozen=True, slots=True, order=True)
class Call:
    name: str
    arguments: str = "{}"
    """As the model wrote them, so they may not be JSON."""
    id: str = ""
    """The provider's, by which a result refers to it. Empty if it gave none."""

    @property
    def parsed(self) -> dict[str, Any] | None:
        """None unless the arguments are a JSON object. Some servers write none at all for `{}`."""
        try:
            value = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) and _is_plain(value) else None

    @property
    def is_ambiguous(self) -> bool:
        """Whether a name has two values in its arguments. `parsed` has the last."""
        if not (parsed := self.parsed):
            return False
        try:
            return json.dumps(AS_WRITTEN.decode(self.arguments.strip())) != json.dumps(parsed)
        except RecursionError:
            return True

    def to_dict(self) -> dict[str, Any]:
        parsed = None if self.is_ambiguous else self.parsed
        return {"name": self.name, "arguments": self.arguments if parsed is None else parsed}


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether it can be written as JSON again, and walked without running out of stack."""
    if not isinstance(value, dict | list):
        return not isinstance(value, float) or math.isfinite(value)
    inner = value.values() if isinstance(value, dict) else value
    return depth < _MOST_NESTING and all(_is_plain(each, depth + 1) for each in inner)

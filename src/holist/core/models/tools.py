"""Tools that a model is offered, and its calls to them."""

import json
from dataclasses import dataclass
from typing import Any

NO_PARAMETERS = '{"type": "object", "properties": {}}'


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
            value = json.loads(self.arguments.strip() or "{}", parse_constant=_refuse)
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def to_dict(self) -> dict[str, Any]:
        parsed = self.parsed
        return {"name": self.name, "arguments": self.arguments if parsed is None else parsed}


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")

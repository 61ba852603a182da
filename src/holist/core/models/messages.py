"""One turn of a conversation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from holist.core.models.tools import Call

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"


@dataclass(frozen=True, slots=True, order=True)
class Message:
    role: str
    text: str
    calls: tuple[Call, ...] = ()
    """Those that the assistant makes. A tool's message has the one call that it answers."""
    is_error: bool = False
    """For a tool's message."""
    raw: str = ""
    """For the assistant's, the `Reply.raw` that it came as."""

    def to_dict(self) -> dict[str, Any]:
        said: dict[str, Any] = {"role": self.role, "content": self.text}
        if self.role == TOOL and self.calls:
            return said | {"name": self.calls[0].name, "is_error": self.is_error}
        return said | {"calls": [each.to_dict() for each in self.calls]} if self.calls else said


def with_system(system: str, messages: Iterable[Message]) -> list[Message]:
    return [Message(SYSTEM, system), *messages] if system else list(messages)


def as_pairs(messages: Iterable[Message]) -> tuple[tuple[str, str], ...]:
    """The form in which messages of text alone are stored and hashed."""
    return tuple((each.role, each.text) for each in messages)


def in_full(message: Message) -> list[object]:
    """The form in which any other is hashed."""
    calls = [(each.name, each.arguments, each.id) for each in message.calls]
    return [message.role, message.text, calls, message.is_error, message.raw]

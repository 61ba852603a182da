"""One turn of a conversation."""

from collections.abc import Iterable
from dataclasses import dataclass

SYSTEM, USER, ASSISTANT = "system", "user", "assistant"


@dataclass(frozen=True, slots=True, order=True)
class Message:
    role: str
    text: str

    def to_dict(self) -> dict[str, str]:
        return {"role": self.role, "content": self.text}


def with_system(system: str, messages: Iterable[Message]) -> list[Message]:
    return [Message(SYSTEM, system), *messages] if system else list(messages)


def as_pairs(messages: Iterable[Message]) -> tuple[tuple[str, str], ...]:
    """The form in which messages are stored and hashed."""
    return tuple((each.role, each.text) for each in messages)

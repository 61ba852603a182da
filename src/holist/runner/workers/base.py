"""What the driver and its workers know of one another."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from holist.core.progress import Progress
from holist.core.results import Usage
from holist.store.store import Store


@dataclass(frozen=True)
class Desk:
    """What the workers of one invocation have in common."""

    store: Store
    usage: Usage
    progress: Progress
    arrived: Callable[[str], None]
    """Takes the key of an answer that was just stored. It may submit more needs, to any worker."""


def new_sitting() -> str:
    return uuid.uuid4().hex[:8]


class Worker(Protocol):
    @property
    def backlog(self) -> int:
        """The needs that it could start on."""

    def serve(self) -> None:
        """Works until it has no backlog. It may give up on needs, which then never arrive."""

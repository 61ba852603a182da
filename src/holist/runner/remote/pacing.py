"""Deciding when the next request may go to an endpoint."""

import asyncio
import time
from contextlib import suppress

from holist.core.models.endpoint import Limits

_AFTER_THE_FIRST = 8
_SECONDS_ALONE = 2.0
"""The others wait no longer than this for the first reply."""


class Concurrency:
    """How many requests may be in flight.

    One goes first, alone: it shows a bad key, and warms the prompt cache. The window then doubles
    with each round of replies until the endpoint pushes back. Each refusal takes one away, so a
    round's refusals leave just the number that the endpoint took, and a stray one costs little.
    After that the nth round without a refusal adds n.
    """

    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._size = 1.0
        self._clean_rounds = 0.0
        self.pushed_back = False

    @property
    def size(self) -> int:
        return int(self._size)

    def open(self) -> None:
        if not self.pushed_back:
            self._size = min(max(self._size, _AFTER_THE_FIRST), self._ceiling)

    def grow(self) -> None:
        self._clean_rounds += 1 / self._size
        step = min(max(self._clean_rounds, 1) / self._size, 1) if self.pushed_back else 1
        self._size = min(self._size + step, self._ceiling)
        self.open()

    def shrink(self) -> bool:
        """False if it was already down to one request."""
        could = self._size > 1
        self._size, self._clean_rounds, self.pushed_back = max(self._size - 1, 1), 0.0, True
        return could


class Gate:
    """Lets requests through in the order they came, within the window and the limits per minute."""

    def __init__(self, limits: Limits) -> None:
        self.window = Concurrency(limits.concurrency)
        self._limits = limits
        self._in_flight = 0
        self._not_before = 0.0
        self._opening: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()
        self._closed = asyncio.Event()

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    async def enter(self, tokens: int) -> bool:
        """False if the gate closed first. Otherwise `leave` must follow."""
        if self._opening is None:
            self._opening = asyncio.get_running_loop().call_later(_SECONDS_ALONE, self._open)
        async with self._turn:
            while not self.closed:
                delay = self._not_before - time.monotonic()
                if delay <= 0 and self._in_flight < self.window.size:
                    self._in_flight += 1
                    self.pause(self._spacing(tokens))
                    return True
                self._changed.clear()
                await (_wait(self._changed, delay) if delay > 0 else self._changed.wait())
            return False

    def leave(self) -> None:
        self._in_flight -= 1
        self._changed.set()

    def _open(self) -> None:
        self.window.open()
        self._changed.set()

    def pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def close(self) -> None:
        self._closed.set()
        self._changed.set()

    async def sleep(self, seconds: float) -> None:
        """Ends early if the gate closes."""
        await _wait(self._closed, seconds)

    def _spacing(self, tokens: int) -> float:
        """Requests are spread evenly, since providers enforce a minute's limit by the second."""
        requests, per_minute = self._limits.requests_per_minute, self._limits.tokens_per_minute
        return 60 * max(1 / requests if requests else 0, tokens / per_minute if per_minute else 0)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()

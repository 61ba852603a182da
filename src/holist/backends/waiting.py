"""Running coroutines from plain code, also in a notebook, whose own loop has the main thread."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_T = TypeVar("_T")


class EventLoop:
    """One loop for many calls, so that what they leave behind stays usable."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def run(self, coroutine: Coroutine[Any, Any, _T]) -> _T:
        if not _inside_a_loop():
            return self._runner.run(coroutine)
        loop = self._runner.get_loop()
        task = loop.create_task(coroutine)
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                # After an interrupt, the thread would otherwise be waited for to the end.
                loop.call_soon_threadsafe(task.cancel)

    def close(self) -> None:
        if not _inside_a_loop():
            return self._runner.close()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._runner.close).result()


def _inside_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

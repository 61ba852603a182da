"""Running coroutines from plain code, also in a notebook, whose own loop has the main thread."""

import asyncio
import atexit
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

_T = TypeVar("_T")
_STARTING = threading.Lock()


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


def on_a_lasting_loop(coroutine: Coroutine[Any, Any, _T], shared: bool) -> _T:
    """For users' coroutines, whose clients and locks are tied to the first loop that uses them.

    It runs on the caller's thread, unless that has a running loop or the loop must be `shared`.
    """
    if not (shared or _inside_a_loop()):
        return _loop_of(threading.current_thread()).run(coroutine)
    with _STARTING:
        future = asyncio.run_coroutine_threadsafe(coroutine, _background_loop())
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop_of(thread: threading.Thread) -> EventLoop:
    loop = EventLoop()
    atexit.register(loop.close)
    return loop


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            # A coroutine that raises one of these stops its loop, with the caller still waiting.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=serve, name="holist functions", daemon=True).start()
    return loop


def _inside_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

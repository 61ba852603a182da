"""Asking remote models, all at once. Each keeps its sender, and so its pace, for the invocation."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from holist.backends.waiting import EventLoop
from holist.core.errors import UsageError
from holist.core.models.endpoint import Endpoint
from holist.core.models.requests import Reply
from holist.episodes.needs import ModelCall
from holist.runner.remote.batch import BatchRun, pending_jobs
from holist.runner.remote.sender import Sender, Shared
from holist.runner.workers.base import Worker

_SECONDS_TO_FINISH = 5
"""What the requests in flight are given, once the run is doomed."""
_SECONDS_LEFT_OPEN = 2
"""Many servers close an idle connection after five."""


class Lane:
    """One endpoint's requests, sorted by the way in which they will go."""

    def __init__(self, endpoint: Endpoint, shared: Shared, use_batches: bool) -> None:
        self.sender = Sender(endpoint, shared)
        self.batched: deque[ModelCall] = deque()
        self._use_batches = use_batches and endpoint.batches is not None
        jobs = pending_jobs(self.sender) if endpoint.batches else ()
        self._in_a_job = {key for job in jobs for key in job["fits"]}

    def submit(self, call: ModelCall) -> None:
        if self._use_batches or call.key in self._in_a_job:
            self.batched.append(call)
        else:
            self.sender.submit(call)

    async def send_batched(self) -> None:
        calls = {call.key: call for call in self.batched}
        self.batched.clear()
        jobs = BatchRun(self.sender, {key: call.asked for key, call in calls.items()})
        for key in await jobs.run(submit=self._use_batches):
            self.sender.submit(calls[key])


@dataclass(frozen=True)
class Way:
    queue: Callable[[Lane], deque[ModelCall]]
    send: Callable[[Lane, asyncio.TaskGroup], Coroutine[Any, Any, None]]
    takes_more: bool = False
    """What is submitted meanwhile goes at once, and does not wait for the next turn to serve."""


STREAMED = Way(lambda lane: lane.sender.queue, lambda lane, tasks: lane.sender.stream(tasks), True)
BATCHED = Way(lambda lane: lane.batched, lambda lane, _: lane.send_batched())


class EndpointWorker:
    """Some lanes' requests of one way."""

    def __init__(
        self, lanes: Sequence[Lane], way: Way, shared: Shared, loop: EventLoop, tools: Worker
    ) -> None:
        self._lanes, self._way, self._shared, self._loop = lanes, way, shared, loop
        self._tools = tools

    @property
    def backlog(self) -> int:
        return sum(len(self._way.queue(lane)) for lane in self._busy())

    def serve(self) -> None:
        labels = ", ".join(lane.sender.endpoint.info.label for lane in self._busy())
        with self._shared.desk.progress.task(labels, self.backlog) as self._shared.advance:
            try:
                while self.backlog:
                    self._loop.run(self._serve())
                    self._run_tools()
            finally:
                self._loop.run(self._rest())

    def _run_tools(self) -> None:
        """With nothing in flight, so that a slow tool adds to no request's time. Connections stay
        open if they can, since opening them at each step would add to it too."""
        started = time.monotonic()
        self._tools.serve()
        if time.monotonic() - started > _SECONDS_LEFT_OPEN:
            self._loop.run(self._rest())
        self._shared.advance(0, more=self.backlog)

    def _busy(self) -> list[Lane]:
        return [each for each in self._lanes if self._way.queue(each) and not each.sender.stopped]

    async def _serve(self) -> None:
        try:
            async with _until_doomed(self._lanes, self._shared) as tasks:
                for lane in self._lanes if self._way.takes_more else self._busy():
                    tasks.create_task(self._way.send(lane, tasks))
        finally:
            for lane in self._lanes:
                lane.sender.pause()

    async def _rest(self) -> None:
        for lane in self._lanes:
            await lane.sender.rest()


class EndpointClock:
    """Keeps its connection between laps, so that only the first pays for opening it."""

    def __init__(self, lane: Lane, shared: Shared, loop: EventLoop) -> None:
        self._lane, self._shared, self._loop = lane, shared, loop

    def time(self, calls: Sequence[ModelCall]) -> dict[str, Reply]:
        return {} if self._lane.sender.stopped else self._loop.run(self._time(calls))

    def rest(self) -> None:
        self._loop.run(self._lane.sender.rest())

    async def _time(self, calls: Sequence[ModelCall]) -> dict[str, Reply]:
        async with _until_doomed([self._lane], self._shared) as tasks:
            return await self._lane.sender.time(calls, tasks)


@asynccontextmanager
async def _until_doomed(lanes: Sequence[Lane], shared: Shared) -> AsyncIterator[asyncio.TaskGroup]:
    dooms: list[UsageError] = []
    deadline = asyncio.timeout(None)

    def doom(error: UsageError) -> None:
        if not dooms:
            deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_FINISH)
        dooms.append(error)
        for lane in lanes:
            lane.sender.gate.close()

    shared.doom = doom
    try:
        async with deadline, asyncio.TaskGroup() as tasks:
            yield tasks
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    except TimeoutError:
        assert dooms
    if dooms:
        raise dooms[0]

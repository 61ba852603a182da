"""Asking every remote model of a run, all at once."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from holist.core.endpoint import Endpoint
from holist.core.errors import UsageError
from holist.core.requests import Generate, Request, Score, Window
from holist.core.results import Usage
from holist.runner.engine import Pending
from holist.runner.remote.batch import BatchRun, pending_jobs
from holist.runner.remote.sender import Requests, Sender, Shared, together
from holist.runner.remote.spending import Budget
from holist.runner.settings import Settings
from holist.store.store import Store, open_store

_SECONDS_TO_FINISH = 5
"""What the requests in flight are given, once the run is doomed."""


@dataclass(frozen=True)
class RemoteRun:
    work: Sequence[tuple[Endpoint, Pending]]
    budget: Budget
    settings: Settings
    usage: Usage

    def run(self, store: Store) -> dict[str, str]:
        """Gives the reason for each endpoint that was stopped early, by its identity."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            return _in_a_thread(self._run, self.settings.out)
        return asyncio.run(self._run(store))

    async def _run(self, store: Store) -> dict[str, str]:
        self.budget.begin_round()
        dooms: list[UsageError] = []
        deadline = asyncio.timeout(None)

        def doom(error: UsageError) -> None:
            if not dooms:
                deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_FINISH)
            dooms.append(error)
            for sender in senders:
                sender.gate.close()

        labels = ", ".join(endpoint.info.label for endpoint, _ in self.work)
        progress, private = self.settings.progress, self.settings.private
        with progress.task(labels, sum(len(pending) for _, pending in self.work)) as advance:
            shared = Shared(store, self.budget, self.usage, progress, advance, doom, private)
            senders = [Sender(each, shared, bool(pending.answered)) for each, pending in self.work]
            try:
                async with deadline:
                    await together(map(self._ask, senders, (pending for _, pending in self.work)))
            except TimeoutError:
                if not dooms:
                    raise
        if dooms:
            raise dooms[0]
        return {each.endpoint.info.identity: each.stopped for each in senders if each.stopped}

    async def _ask(self, sender: Sender, pending: Pending) -> None:
        endpoint = sender.endpoint
        requests, alone = _grouped(pending.together), _grouped(pending.alone)
        try:
            if endpoint.batches and (self.settings.batch or pending_jobs(sender)):
                jobs = BatchRun(sender, endpoint.batches, {**requests, **alone})
                left = await jobs.run(submit=self.settings.batch)
                requests = {key: request for key, request in requests.items() if key in left}
                alone = {key: request for key, request in alone.items() if key in left}
            await sender.send(requests)
            await sender.send(alone, alone=True)
        finally:
            await endpoint.close()


def _grouped(requests: dict[str, Request]) -> Requests:
    """Those that open alike go one after another, while the provider has their opening cached."""
    groups: dict[tuple[str, str], dict[str, Generate | Score]] = {}
    for key, request in requests.items():
        assert not isinstance(request, Window)
        prompt = request.prompt
        groups.setdefault((prompt.system, prompt.preamble.digest), {})[key] = request
    return {key: request for group in groups.values() for key, request in group.items()}


def _in_a_thread(
    run: Callable[[Store], Coroutine[None, None, dict[str, str]]], folder: Path
) -> dict[str, str]:
    """For a notebook, whose own event loop has the main thread. An interrupt still ends it."""
    interrupted = Event()

    async def watched() -> dict[str, str]:
        with open_store(folder) as store:
            task = asyncio.create_task(run(store))
            while not task.done():
                await asyncio.wait([task], timeout=0.1)
                if interrupted.is_set():
                    task.cancel()
            with suppress(asyncio.CancelledError):
                return task.result()
            return {}

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, watched()).result()
        finally:
            interrupted.set()

"""Asking through a provider's batch interface. A job is kept in the store until it is read."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any, TypedDict, TypeVar

from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Fit, Generate, Reply, Score
from holist.runner.remote.sender import (
    ATTEMPTS,
    RETRIED,
    Sender,
    amend,
    final_reply,
    seconds_to_wait,
)

FIRST_POLL, LONGEST_POLL = 1.0, 60.0
_SECONDS_FOR_A_FILE = 900
_BYTES_PER_REQUEST, _BYTES_PER_IMAGE = 600, 150
_JSON_GROWTH = 3
"""Escaping makes text other than ASCII up to so many times longer."""
_NO_RESULT = EndpointError(Fault.REJECTED, "The batch job ended before it got to this request.")
_T = TypeVar("_T")


class Job(TypedDict):
    id: str
    fits: dict[str, dict[str, Any] | None]
    """The key of each reply that is still to be read, and how its prompt was shortened."""
    refused: list[str]


def pending_jobs(sender: Sender) -> list[Job]:
    return sender.shared.desk.store.state(_state_key(sender)) or []


def _state_key(sender: Sender) -> str:
    return f"batches:{sender.endpoint.info.identity}"


class BatchRun:
    def __init__(self, sender: Sender, requests: Mapping[str, Generate | Score]) -> None:
        assert sender.endpoint.batches
        self._sender, self._batches = sender, sender.endpoint.batches
        self._endpoint, self._budget = sender.endpoint, sender.shared.budget
        self._jobs = pending_jobs(sender)
        self._waiting = {key: Ask(request) for key, request in requests.items()}
        self._sent: dict[str, Ask] = {}
        self._held: dict[str, float] = {}
        for job in self._jobs:
            for key, fit in job["fits"].items():
                if self._waiting.pop(key, None):
                    self._sent[key] = Ask(requests[key], Fit(**fit) if fit else None)
                    self._held[key] = self._worst_case(self._sent[key])
                    self._budget.hold_anyway(self._held[key])

    async def run(self, submit: bool) -> Collection[str]:
        """Earlier jobs are read in any case. Gives the keys that are still to be asked for."""
        gate, capped = self._sender.gate, False
        while not gate.closed and (self._sent or (submit and self._waiting and not capped)):
            if submit and not capped:
                capped = not await self._submit_all()
            await self._collect_all()
        if capped and self._waiting:
            self._sender.stop(self._budget.reason)
        for held in self._held.values():
            self._budget.settle(held, None)
        return self._waiting.keys()

    async def _submit_all(self) -> bool:
        """False if the spending cap left some out."""
        affordable = {}
        for key, ask in self._waiting.items():
            if self._budget.try_to_hold(held := self._worst_case(ask)):
                affordable[key], self._held[key] = ask, held
        everything = len(affordable) == len(self._waiting)
        # A job has one route, and requests with tools may take another.
        with_tools = {key: ask for key, ask in affordable.items() if ask.request.prompt.tools}
        others = {key: ask for key, ask in affordable.items() if key not in with_tools}
        for asks in chain(self._split(others), self._split(with_tools)):
            refused = sorted(self._endpoint.refused)
            # After any other fault the job may exist, and a second one would be paid for too.
            safe = (Fault.THROTTLED, Fault.UNREACHABLE)
            try:
                job = await self._persist(partial(self._batches.submit, asks), safe)
            except EndpointError as error:
                self._give_up(error, "its batch job could not be started")
                break
            fits = {key: asdict(ask.fit) if ask.fit else None for key, ask in asks.items()}
            self._jobs.append(Job(id=job, fits=fits, refused=refused))
            self._save_jobs()
            self._sent |= {key: self._waiting.pop(key) for key in asks}
        return everything

    async def _collect_all(self) -> None:
        gate, seconds = self._sender.gate, FIRST_POLL
        jobs = [job for job in self._jobs if not self._sent.keys().isdisjoint(job["fits"])]
        if jobs:
            self._sender.shared.desk.progress.note(
                f"{self._endpoint.info.label}: waiting for {', '.join(job['id'] for job in jobs)}, "
                "which may take a day. You can stop now, and run the same command later."
            )
        while jobs and not gate.closed:
            jobs = [job for job in jobs if not await self._collect(job)]
            if jobs:
                await gate.sleep(seconds)
                seconds = min(seconds * 1.5, LONGEST_POLL)

    async def _collect(self, job: Job) -> bool:
        """False if the job has still to be read."""
        asks = {key: self._sent[key] for key in job["fits"] if key in self._sent}
        collect = partial(self._batches.collect, job["id"], asks, frozenset(job["refused"]))
        try:
            results = await self._persist(collect, RETRIED)
        except EndpointError as error:
            if error.status != 404:
                self._give_up(error, f"its batch job {job['id']} could not be read, and is kept")
                return False
            results = dict.fromkeys(asks, EndpointError(Fault.REJECTED, str(error)))
        if results is None:
            return False

        replies: dict[str, Reply] = {}
        for key, ask in asks.items():
            result = results.get(key, _NO_RESULT)
            if isinstance(result, Reply):
                replies[key] = result
            elif amended := amend(ask, result):
                self._waiting[key] = amended
                self._budget.settle(self._held.pop(key), None if result.billed else 0.0)
            else:
                replies[key] = final_reply(result)
            del self._sent[key], job["fits"][key]
        for key, cost in zip(replies, self._sender.save(replies), strict=True):
            self._budget.settle(self._held.pop(key), cost)
        self._save_jobs()
        return True

    async def _persist(self, call: Callable[[], Awaitable[_T]], retried: Collection[Fault]) -> _T:
        attempts = 0
        while True:
            try:
                async with asyncio.timeout(_SECONDS_FOR_A_FILE):
                    return await call()
            except TimeoutError:
                error = EndpointError(Fault.STALLED, "The provider did not answer.")
            except EndpointError as raised:
                error = raised
            attempts += 1
            if error.fault not in retried or attempts == ATTEMPTS or self._sender.gate.closed:
                raise error
            await self._sender.gate.sleep(seconds_to_wait(error, attempts))

    def _give_up(self, error: EndpointError, what: str) -> None:
        if error.fault is Fault.MISCONFIGURED:
            self._sender.doom(error)
        self._sender.stop(what, error)

    def _split(self, asks: dict[str, Ask]) -> Iterator[dict[str, Ask]]:
        part: dict[str, Ask] = {}
        size = 0
        for key, ask in asks.items():
            more = _JSON_GROWTH * self._endpoint.prompt_bytes(ask.request) + _BYTES_PER_REQUEST
            more += sum(
                len(image.read()) * 4 // 3 + _BYTES_PER_IMAGE for image in ask.request.prompt.images
            )
            full = len(part) == self._batches.most_requests
            if part and (full or size + more > self._batches.most_bytes):
                yield part
                part, size = {}, 0
            part[key] = ask
            size += more
        if part:
            yield part

    def _worst_case(self, ask: Ask) -> float:
        return self._budget.worst_case(self._endpoint, ask.request, batched=True)

    def _save_jobs(self) -> None:
        self._jobs = [job for job in self._jobs if job["fits"]]
        self._sender.shared.desk.store.save_state(_state_key(self._sender), self._jobs or None)

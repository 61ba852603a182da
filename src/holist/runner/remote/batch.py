"""Asking through a provider's batch interface. A job is kept in the store until it is read."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NotRequired, TypedDict, TypeVar

from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Fit, Generate, Reply, Score
from holist.runner.remote.allowance import is_sampled, with_latest_limit, with_limit
from holist.runner.remote.amending import amend, final_reply
from holist.runner.remote.sender import ATTEMPTS, RETRIED, Sender, seconds_to_wait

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
    limits: NotRequired[dict[str, int]]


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
        self._at_once = self._queued = len(requests)
        """How many the provider will queue, as far as is known, and how many were last tried."""
        for job in self._jobs:
            for key, fit in job["fits"].items():
                if self._waiting.pop(key, None):
                    request = requests[key]
                    assert isinstance(request, Generate)
                    request = replace(request, limit=job.get("limits", {}).get(key))
                    ask = Ask(request, Fit(**fit) if fit else None)
                    self._sent[key] = with_limit(self._endpoint, ask)
                    self._held[key] = self._worst_case(self._sent[key])
                    self._budget.hold_anyway(self._held[key])

    async def run(self, submit: bool) -> Collection[str]:
        """Earlier jobs are read in any case. Gives the keys that are still to be asked for."""
        gate, capped = self._sender.gate, False
        while not gate.closed and (self._sent or (submit and self._waiting and not capped)):
            at_once = self._at_once
            if submit and not capped:
                capped = not await self._submit_all()
            await self._collect_all()
            # A job that was too large spent none of what was held for it.
            capped &= self._at_once == at_once
        if capped and self._waiting:
            cheapest = min(self._waiting.values(), key=self._worst_case).request
            self._sender.stop(self._budget.reason(self._endpoint, cheapest, batched=True))
        for held in self._held.values():
            self._budget.settle(held, None)
        return self._waiting.keys()

    async def _submit_all(self) -> bool:
        """False if the spending cap left some out."""
        affordable = {}
        due = dict(islice(self._waiting.items(), self._at_once))
        for key, ask in due.items():
            if self._budget.try_to_hold(held := self._worst_case(ask)):
                affordable[key], self._held[key] = with_limit(self._endpoint, ask), held
        self._queued = len(affordable) + len(self._sent)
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
                if error.fault is not Fault.QUEUE_FULL:
                    self._give_up(error, "its batch job could not be started")
                    break
                self._halve(asks, error)
                continue
            fits = {key: asdict(ask.fit) if ask.fit else None for key, ask in asks.items()}
            limits = {key: self._endpoint.output_limit(ask.request) for key, ask in asks.items()}
            self._jobs.append(Job(id=job, fits=fits, refused=refused, limits=limits))
            self._save_jobs()
            self._sent |= asks
            for key in asks:
                del self._waiting[key]
        return len(affordable) == len(due)

    def _halve(self, asks: Mapping[str, Ask], error: EndpointError) -> None:
        """The limit is on all jobs together, so the parts go in turn."""
        for key in asks:
            self._budget.settle(self._held.pop(key), 0.0)
        self._at_once = self._queued // 2
        if not self._at_once:
            self._sender.stop("its provider's batch queue has no room", error)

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

        first = next(iter(results.values()), None)
        if isinstance(first, EndpointError) and first.fault is Fault.QUEUE_FULL:
            self._halve(asks, first)
            self._waiting |= {key: with_latest_limit(ask) for key, ask in asks.items()}
        else:
            self._take(asks, results)
        for key in asks:
            del self._sent[key], job["fits"][key]
        self._save_jobs()
        return True

    def _take(self, asks: Mapping[str, Ask], results: Mapping[str, Reply | EndpointError]) -> None:
        starved = self._starved(asks, results)
        replies: dict[str, Reply] = {}
        for key, ask in asks.items():
            if isinstance(result := results.get(key, _NO_RESULT), EndpointError):
                self._budget.settle(self._held.pop(key), None if result.billed else 0.0)
                if again := amend(self._endpoint, ask, result):
                    self._waiting[key] = with_latest_limit(again)
                else:
                    replies[key] = final_reply(result)
            elif key in starved:
                cost = self._budget.record(self._endpoint, result)
                self._budget.settle(self._held.pop(key), cost)
                self._waiting[key] = with_latest_limit(ask)
            else:
                replies[key] = result
        for key, cost in zip(replies, self._sender.save(replies), strict=True):
            self._budget.settle(self._held.pop(key, 0.0), cost)

    def _starved(
        self, asks: Mapping[str, Ask], results: Mapping[str, Reply | EndpointError]
    ) -> set[str]:
        """If one sample is drawn again, so are all that thought, or short ones would gain."""
        replies = {key: r for key in asks if isinstance(r := results.get(key), Reply)}
        starved = {key for key in replies if self._sender.learn_from(asks[key], replies[key])}
        sampled = {
            k for k in replies if replies[k].thinking and is_sampled(self._endpoint, asks[k])
        }
        return starved | sampled if starved & sampled else starved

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

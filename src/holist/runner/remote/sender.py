"""Getting one endpoint's replies: retrying what may succeed, and stopping when nothing will."""

import asyncio
import math
import random
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from holist.core.errors import UsageError
from holist.core.models.endpoint import Ask, Endpoint, EndpointError, Fault
from holist.core.models.requests import Generate, Reply, Score
from holist.core.progress import Advance, ignore
from holist.episodes.needs import ModelCall
from holist.runner.remote.allowance import needs_more_room, with_limit
from holist.runner.remote.amending import amend, final_reply
from holist.runner.remote.lessons import lessons_of, remember
from holist.runner.remote.pacing import Gate
from holist.runner.remote.spending import Budget, estimated_tokens, widen_margins
from holist.runner.workers.base import Desk, new_sitting

ATTEMPTS = 12
"""With a fifth of all attempts failing, one request in 200 million runs out of them."""
FIRST_WAIT, LONGEST_WAIT = 0.1, 4.0
PATIENCE, PATIENCE_AT_FIRST = 120.0, 30.0
"""Seconds of nothing but faults after which an endpoint is left for a later run."""
_LONGEST_RETRY_AFTER = 300.0
_ATTEMPTS_PER_STALL = 4
_TIMEOUT, _TIMEOUT_AT_FIRST, _TIMEOUT_PER_TOKEN = 30.0, 60.0, 0.1
_STREAK = 3
"""So many faults in a row are about the endpoint, and not about one prompt."""
_GIVEN_UP_IN_A_ROW = 32
_SPARE_WORKERS = 64
"""A request that waits to be retried keeps its worker, but not its place in the window."""
_LAST_ROUNDS = 8
_LONGEST_PAUSE = 6
"""In steps of the backoff. One request tries after each pause, to see if the limit has lifted."""
_Keep = Callable[[str, Reply, float | None], float | None]
"""Takes a key, its reply and the seconds that a successful attempt took. Gives the cost."""


class _StarvedError(Exception):
    """The reply was paid for, but thinking left no room for its answer."""


@dataclass
class Shared:
    """What the senders of one invocation have in common."""

    desk: Desk
    budget: Budget
    private: bool
    advance: Advance = ignore
    sitting: str = field(default_factory=new_sitting)
    """Hosted services are timed side by side, as they answer."""
    doom: Callable[[UsageError], None] = field(init=False)
    """Ends the whole run."""


class Sender:
    """A reply is saved before its place is given up, so a kill loses only those in flight."""

    def __init__(self, endpoint: Endpoint, shared: Shared) -> None:
        self.endpoint, self.shared = endpoint, shared
        self.gate = Gate(endpoint.limits)
        self.queue: deque[ModelCall] = deque()
        self.stopped: str | None = None
        self.proven = False
        """The store holds replies from this endpoint, so its address was once right."""
        self._tasks: asyncio.TaskGroup | None = None
        self._refilled = False
        self._workers = self._waiting = self._answers = 0
        self._faults_in_a_row = self._given_up_in_a_row = self._misconfigured_in_a_row = 0
        self._pauses_in_a_row, self._failing_since = 0, 0.0
        self._fastest, self._slowest = math.inf, 0.0

    def submit(self, call: ModelCall) -> None:
        if not self.gate.closed:
            self.queue.append(call)
            if self._tasks:
                self._refilled = True
                self.shared.advance(0, more=1)
                self._add_worker(self._tasks)

    async def stream(self, tasks: asyncio.TaskGroup) -> None:
        """Sends the queue, and whatever joins it before `pause`."""
        self._tasks, self._refilled = tasks, False
        for _ in range(len(self.queue)):
            self._add_worker(tasks)

    async def time(self, calls: Sequence[ModelCall], tasks: asyncio.TaskGroup) -> dict[str, Reply]:
        """Asks them at once, and stores nothing. The first reply has the time for them all."""
        replies: dict[str, Reply] = {}
        spans: list[tuple[float, float]] = []

        def keep(key: str, reply: Reply, seconds: float | None) -> float | None:
            replies[key] = reply
            if seconds is not None:
                spans.append(((now := time.perf_counter()) - seconds, now))
            return self.shared.budget.record(self.endpoint, reply)

        answers = (self._answer(call.key, Ask(call.asked), keep) for call in calls)
        await asyncio.wait(list(map(tasks.create_task, answers)))
        if len(spans) == len(calls):
            first = calls[0].key
            replies[first] = replace(replies[first], latency=_seconds_covered(spans))
        return replies

    def pause(self) -> None:
        self._tasks, self._faults_in_a_row = None, 0

    async def rest(self) -> None:
        """Connections would go stale while others work. What was learnt of the pace is kept."""
        self.pause()
        await self.endpoint.close()

    def save(self, replies: Mapping[str, Reply]) -> list[float | None]:
        """Gives what each cost."""
        self.shared.desk.store.save_replies(replies.items())
        return self._announce(replies)

    def _announce(self, replies: Mapping[str, Reply]) -> list[float | None]:
        costs = [self.shared.budget.record(self.endpoint, reply) for reply in replies.values()]
        for key in replies:
            self.shared.desk.arrived(key)
        self.shared.advance(len(replies))
        return costs

    def learn_from(self, ask: Ask, reply: Reply) -> bool:
        """Whether it is to be asked for again, with more room to think."""
        endpoint, desk, before = self.endpoint, self.shared.desk, lessons_of(self.endpoint)
        widen_margins(endpoint, ask.request, reply)
        affordable = partial(self.shared.budget.could_afford, endpoint, batched=reply.batched)
        again = needs_more_room(endpoint, ask, reply, affordable)
        if lessons_of(endpoint) != before:
            remember(endpoint, desk.store)
        if endpoint.thinking_tokens > before["thinking_tokens"]:
            desk.progress.note(
                f"{endpoint.info.label} thinks before it answers, so each reply may now take "
                f"{endpoint.thinking_tokens:,} more tokens. thinking_tokens= sets another number."
            )
        return again

    def stop(self, reason: str, error: EndpointError | None = None) -> None:
        """Leaves the rest for a later run. Requests in flight still finish."""
        if not self.gate.closed:
            # A server's message may quote the prompt.
            quoted = f" {error}" if error and not self.shared.private else ""
            self.stopped = f"{self.endpoint.info.label} was stopped: {reason}.{quoted}"
        self.gate.close()

    def doom(self, error: EndpointError) -> None:
        self.shared.doom(UsageError(f"{self.endpoint.info.label}: {error}"))

    def _add_worker(self, tasks: asyncio.TaskGroup) -> None:
        async def work() -> None:
            while self.queue and not self.gate.closed:
                call = self.queue.popleft()
                await self._answer(call.key, Ask(call.asked), self._save_one)
            self._workers -= 1

        if self._workers < self.endpoint.limits.concurrency + min(self._waiting, _SPARE_WORKERS):
            self._workers += 1
            tasks.create_task(work())

    def _save_one(self, key: str, reply: Reply, seconds: float | None) -> float | None:
        if seconds is not None and not self.endpoint.info.capabilities.batches:
            reply = replace(reply, latency=seconds, sitting=self.shared.sitting)
        self.shared.desk.store.save_reply(key, reply)
        return self._announce({key: reply})[0]

    async def _answer(self, key: str, ask: Ask, keep: _Keep) -> None:
        attempts = stalls = 0
        answers_seen, error = self._answers, None
        while attempts < ATTEMPTS:
            try:
                if await self._attempt(key, ask, stalls, keep):
                    return
                break
            except _StarvedError:
                error = None
                continue
            except EndpointError as raised:
                error = raised
            fault = error.fault
            self._take_note(error)
            if amended := amend(self.endpoint, ask, error):
                ask = amended
            elif fault in (Fault.TRANSIENT, Fault.UNREACHABLE):
                attempts += 1
            elif fault is Fault.STALLED:
                attempts, stalls = attempts + _ATTEMPTS_PER_STALL, stalls + 1
            elif fault is Fault.THROTTLED:
                # Being told to wait is no failure while others are being answered.
                attempts += self._answers == answers_seen
                answers_seen = self._answers
            else:
                break
            if attempts < ATTEMPTS and fault not in (Fault.ADAPTED, Fault.OVERFLOW):
                await self._wait(seconds_to_wait(error, attempts))
                self.shared.desk.usage.retries += not self.gate.closed
        if error:
            keep(key, final_reply(error), None)
            self._given_up_in_a_row += attempts >= ATTEMPTS
            if self._given_up_in_a_row >= _GIVEN_UP_IN_A_ROW:
                self.stop("its requests keep failing", error)

    async def _wait(self, seconds: float) -> None:
        """Spare workers start only now, since each would queue at the gate for every request."""
        self._waiting += 1
        if self._tasks and self.queue:
            self._add_worker(self._tasks)
        try:
            await self.gate.sleep(seconds)
        finally:
            self._waiting -= 1

    async def _attempt(self, key: str, ask: Ask, stalls: int, keep: _Keep) -> bool:
        """False if the endpoint was stopped before the request could go."""
        endpoint, budget, request = self.endpoint, self.shared.budget, ask.request
        tokens = 0
        if endpoint.limits.tokens_per_minute:
            tokens = estimated_tokens(endpoint, request) + endpoint.output_limit(request)
        if not await self.gate.enter(tokens):
            return False
        held = await budget.hold(endpoint, request)
        if held is None:
            self.stop(budget.reason(endpoint, request, batched=False))
        costs: list[float | None] = []
        try:
            if self.gate.closed:
                return False
            sent = with_limit(endpoint, ask)
            reply, seconds = await self._exchange(sent, stalls)
            if self.learn_from(sent, reply):
                costs.append(budget.record(endpoint, reply))
                raise _StarvedError
            costs.append(keep(key, reply, seconds))
            self._succeeded(sent.request, seconds)
            return True
        except EndpointError as error:
            costs.append(None if error.billed else 0.0)
            raise
        finally:
            costs += [budget.record(endpoint, each) for each in endpoint.take_checked()]
            budget.settle(held or 0.0, None if None in costs else sum(filter(None, costs)))
            self.gate.leave()

    async def _exchange(self, ask: Ask, stalls: int) -> tuple[Reply, float]:
        timeout = self.endpoint.limits.timeout or (
            max(self._usual_timeout(ask.request), 4 * self._slowest) * 2**stalls
        )
        started = time.perf_counter()
        try:
            async with asyncio.timeout(timeout):
                reply = await self.endpoint.ask(ask)
        except TimeoutError:
            message = f"No reply came in {timeout:.3g} s. For a slow model, raise timeout=."
            raise EndpointError(Fault.STALLED, message, billed=True) from None
        if reply.latency is None:
            return reply, time.perf_counter() - started
        return replace(reply, latency=None), reply.latency

    def _usual_timeout(self, request: Generate | Score) -> float:
        return self.endpoint.limits.timeout or (
            (_TIMEOUT if self._answers else _TIMEOUT_AT_FIRST)
            + _TIMEOUT_PER_TOKEN * self.endpoint.output_limit(request)
        )

    def _succeeded(self, request: Generate | Score, seconds: float) -> None:
        self._answers, self._pauses_in_a_row = self._answers + 1, 0
        self._faults_in_a_row = self._given_up_in_a_row = self._misconfigured_in_a_row = 0
        self._fastest, self._slowest = min(self._fastest, seconds), max(self._slowest, seconds)
        window = self.gate.window
        # A server that queues requests never pushes back. It only gets slower.
        queueing = seconds > max(self._usual_timeout(request) / 4, 3 * self._fastest)
        # Near the end, the wait after one more refusal would outlast all the other requests.
        few_left = len(self.queue) < min(_LAST_ROUNDS * window.size, self._answers)
        ending = window.pushed_back and few_left and not self._refilled
        if not queueing and not ending:
            window.grow()

    def _take_note(self, error: EndpointError) -> None:
        """What a fault says about the endpoint as a whole."""
        fault, proven = error.fault, self.proven or self._answers
        if fault is Fault.NO_CREDIT:
            self.stop("it has no credit or quota left", error)
        elif fault is Fault.MISCONFIGURED:
            self._misconfigured_in_a_row += 1
            if not proven or self._misconfigured_in_a_row >= _STREAK:
                self.doom(error)
        elif fault in RETRIED:
            if not self._faults_in_a_row:
                self._failing_since = time.monotonic()
            self._faults_in_a_row += 1
            self._slow_down(error)
            if self._faults_in_a_row >= _STREAK:
                self._check_for_an_outage(error)

    def _slow_down(self, error: EndpointError) -> None:
        if (error.wait or 0) > _LONGEST_RETRY_AFTER:
            self.stop(f"it asked for a wait of {error.wait:,.0f} s", error)
        elif error.fault is Fault.STALLED:
            self.gate.window.shrink()
        elif error.fault is Fault.THROTTLED and not self.gate.window.shrink():
            self._pauses_in_a_row += 1
            self.gate.pause(seconds_to_wait(error, min(self._pauses_in_a_row, _LONGEST_PAUSE)))

    def _check_for_an_outage(self, error: EndpointError) -> None:
        seconds = time.monotonic() - self._failing_since
        if error.fault is Fault.UNREACHABLE and not self._answers:
            self.doom(EndpointError(error.fault, f"{error}. Check base_url= and the network."))
        elif seconds > (PATIENCE if self._answers or error.wait else PATIENCE_AT_FIRST):
            self.stop(f"it has given no answer for {seconds:.0f} s", error)


RETRIED = (Fault.TRANSIENT, Fault.THROTTLED, Fault.STALLED, Fault.UNREACHABLE)


def _seconds_covered(spans: Sequence[tuple[float, float]]) -> float:
    """The time in which any was under way, which leaves out pacing and the waits to retry."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0.0)
        reached = max(reached, end)
    return total


def seconds_to_wait(error: EndpointError, attempts: int) -> float:
    """At least what the server asked for. The jitter keeps retries from arriving together."""
    # A rate limit may last for the rest of the minute.
    longest = LONGEST_WAIT * (8 if error.status == 429 else 1)
    backoff = min(FIRST_WAIT * 2.0 ** min(max(attempts - 1, 0), ATTEMPTS), longest)
    return max((error.wait or 0) * random.uniform(1, 1.1), backoff * random.uniform(0.5, 1))

"""Asking a model that runs in this process, or on a Ray cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from holist.core.models.backend import Backend
from holist.core.models.requests import Reply, Request
from holist.core.progress import Advance, ignore
from holist.episodes.needs import ModelCall
from holist.runner.remote.spending import count_reply
from holist.runner.workers.base import Desk, Worker


class LocalWorker:
    def __init__(self, backend: Backend, desk: Desk, stays_loaded: bool, tools: Worker) -> None:
        self._tools = tools
        self._backend, self._desk, self._stays_loaded = backend, desk, stays_loaded
        self._keys: list[str] = []
        self._requests: list[Request] = []
        self.to_be_timed = False
        self._advance: Advance = ignore

    @property
    def backlog(self) -> int:
        return len(self._keys)

    def submit(self, call: ModelCall) -> None:
        self._keys.append(call.key)
        self._requests.append(call.request)
        self._advance(0, more=1)

    def serve(self) -> None:
        label = self._backend.info.label
        with self._counting(), self._desk.progress.task(label, self.backlog) as self._advance:
            while self.backlog:
                self._run_together()
                # While the model is loaded, since each result leads to another request.
                self._tools.serve()
        self._advance = ignore
        self._free()

    def time(self, calls: Sequence[ModelCall]) -> dict[str, Reply]:
        backend, requests = self._backend, [call.request for call in calls]
        with self._counting():
            replies = backend.run_as_one(requests) if calls[1:] else [backend.run_alone(*requests)]
        for reply in replies:
            count_reply(self._desk.usage, reply)
        return {call.key: reply for call, reply in zip(calls, replies, strict=True)}

    def rest(self) -> None:
        self.to_be_timed = False
        self._free()

    def _free(self) -> None:
        if not (self._stays_loaded or self.to_be_timed or self.backlog):
            self._backend.close()

    @contextmanager
    def _counting(self) -> Iterator[None]:
        before = self._backend.computed_tokens
        yield
        self._desk.usage.computed_tokens += self._backend.computed_tokens - before

    def _run_together(self) -> None:
        """A backend that does not batch is handed the queue itself, and takes what joins it."""
        batches = self._backend.info.capabilities.batches
        requests = self._requests.copy() if batches else self._requests
        done = len(requests)
        for position, reply in self._backend.run(requests):
            self._save(self._keys[position], reply)
            done = max(done, position + 1)
        del self._keys[:done], self._requests[:done]

    def _save(self, key: str, reply: Reply) -> None:
        self._desk.store.save_reply(key, reply)
        count_reply(self._desk.usage, reply)
        self._advance(1)
        self._desk.arrived(key)

"""Asking a model that runs in this process, or on a Ray cluster."""

from contextlib import closing, nullcontext

from holist.core.models.backend import Backend
from holist.core.models.requests import Finish, Reply, Request
from holist.core.progress import Advance, ignore
from holist.episodes.needs import ModelCall
from holist.runner.remote.spending import count_reply
from holist.runner.workers.base import Desk


class LocalWorker:
    def __init__(self, backend: Backend, desk: Desk, stays_loaded: bool) -> None:
        self._backend, self._desk, self._stays_loaded = backend, desk, stays_loaded
        self._keys: list[str] = []
        self._requests: list[Request] = []
        self._timed: list[ModelCall] = []
        self._advance: Advance = ignore

    @property
    def backlog(self) -> int:
        return len(self._keys) + len(self._timed)

    def submit(self, call: ModelCall, timed: bool = False) -> None:
        if timed:
            self._timed.append(call)
        else:
            self._keys.append(call.key)
            self._requests.append(call.request)
        self._advance(0, more=1)

    def serve(self) -> None:
        backend, desk = self._backend, self._desk
        computed_before = backend.computed_tokens
        with (
            nullcontext() if self._stays_loaded else closing(backend),
            desk.progress.task(backend.info.label, self.backlog) as self._advance,
        ):
            while self.backlog:
                # Timed requests go last: being far slower, they would mislead the estimate of the
                # time left, and by then the model is warm.
                (self._run_together if self._keys else self._run_alone)()
            desk.usage.computed_tokens += backend.computed_tokens - computed_before
        self._advance = ignore

    def _run_together(self) -> None:
        """A backend that does not batch is handed the queue itself, and takes what joins it."""
        batches = self._backend.info.capabilities.batches
        requests = self._requests.copy() if batches else self._requests
        done = len(requests)
        for position, reply in self._backend.run(requests):
            self._save(self._keys[position], reply)
            done = max(done, position + 1)
        del self._keys[:done], self._requests[:done]

    def _run_alone(self) -> None:
        timed, self._timed = self._timed, []
        stored = self._desk.store.replies(call.key for call in timed)
        for call in timed:
            reply, earlier = self._backend.run_alone(call.request), stored.get(call.key)
            if earlier and Finish.FAILED not in (earlier.finish, reply.finish):
                reply = earlier.timed_as(reply)
            self._save(call.key, reply)

    def _save(self, key: str, reply: Reply) -> None:
        self._desk.store.save_reply(key, reply)
        count_reply(self._desk.usage, reply)
        self._advance(1)
        self._desk.arrived(key)

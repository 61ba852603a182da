"""Workers that each keep a model loaded. Ray places them, and restarts those that die."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import ObjectLostError, OutOfMemoryError, RayActorError, RayError, RayTaskError

from holist.core.errors import HolistError, UsageError, first_line
from holist.core.models.requests import Reply, Request, failure
from holist.runner.ray.cluster import live_nodes, plan_workers
from holist.runner.ray.shards import Shard
from holist.runner.ray.worker import Blueprint, Parcel, Worker

_DEATHS_FOR_A_SHARD = 3
"""After that many with no reply between them, its requests fail, and wait for the next run."""
_KEPT_DYING = failure("Ray workers kept dying on this work. Check the nodes' memory and logs.")
_SECONDS_BETWEEN_LOOKS = 20
_log = logging.getLogger("holist")


@dataclass
class _Work:
    shard: Shard
    deaths: int = 0
    answered: set[int] = field(default_factory=set)

    @property
    def rest(self) -> Shard:
        return [position for position in self.shard if position not in self.answered]


class Pool:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._layout = plan_workers(live_nodes(), blueprint.options.device)
        if not self._layout.workers:
            kind = "GPU" if self._layout.gpus else "CPU"
            raise UsageError(
                f"The Ray cluster has no {kind} for {blueprint.label}. Add a node that has one."
            )
        self.size = self._layout.workers
        self.computed_tokens = 0
        self._actors: list[Any] = []
        self._idle: list[Any] = []
        self._starting: dict[Any, Any] = {}
        """Each worker that has no place yet, by the call that returns once it has."""

    def run(
        self, requests: Sequence[Request], shards: Sequence[Shard], alone: bool = False
    ) -> Iterator[tuple[int, Reply]]:
        waiting = deque(map(_Work, shards))
        busy: dict[Any, tuple[Any, _Work]] = {}
        self._hire(len(waiting))
        warned = False
        while waiting or busy:
            while waiting and self._idle:
                actor, work = self._idle.pop(), waiting.popleft()
                stream = actor.answer.remote([requests[each] for each in work.shard], alone)
                busy[stream] = actor, work
            ready, _ = ray.wait([*self._starting, *busy], timeout=_SECONDS_BETWEEN_LOOKS)
            if not ready and not busy and not warned:
                _log.warning("Waiting for Ray to find room for a worker. See `ray status`.")
                warned = True
            for event in ready:
                if event in self._starting:
                    self._admit(event)
                else:
                    yield from self._receive(event, busy, waiting)

    def close(self) -> None:
        while self._actors:
            ray.kill(self._actors.pop())

    def _hire(self, shards: int) -> None:
        cpus, gpus = self._layout.cpus, self._layout.gpus
        remote: Any = ray.remote(num_cpus=cpus, num_gpus=gpus, max_restarts=-1)(Worker)
        while len(self._actors) < min(shards, self.size):
            self._actors.append(remote.remote(self._blueprint))
            self._expect(self._actors[-1])

    def _expect(self, actor: Any) -> None:
        """No shard goes to a worker that has no place, since its node may never come back."""
        self._starting[actor.ready.options(max_task_retries=-1).remote()] = actor

    def _admit(self, call: Any) -> None:
        try:
            ray.get(call)
        except RayError as error:
            raise UsageError(
                f"A Ray worker could not start ({str(error).strip().splitlines()[-1]}). Check "
                "that the cluster is up, and that every node has holist[local,ray] installed."
            ) from error
        self._idle.append(self._starting.pop(call))

    def _receive(
        self, stream: Any, busy: dict[Any, tuple[Any, _Work]], waiting: deque[_Work]
    ) -> Iterator[tuple[int, Reply]]:
        actor, work = busy[stream]
        try:
            parcel: Parcel = ray.get(next(stream))
        except StopIteration:
            del busy[stream]
            self._idle.append(actor)
        except RayTaskError as error:
            if isinstance(cause := error.cause, HolistError):
                raise UsageError(f"A Ray worker cannot run the model. {cause}") from error
            raise RuntimeError(f"on a Ray worker: {first_line(cause)}") from error
        except (RayActorError, ObjectLostError, OutOfMemoryError) as error:
            _log.warning("A Ray worker was lost (%s). The run goes on.", type(error).__name__)
            del busy[stream]
            self._expect(actor)
            # Ray's own retry would wait for this worker, and repeat what has been answered.
            rest = _Work(work.rest, deaths=1 if work.answered else work.deaths + 1)
            if rest.deaths >= _DEATHS_FOR_A_SHARD:
                yield from ((position, _KEPT_DYING) for position in rest.shard)
            elif rest.shard:
                waiting.appendleft(rest)
        else:
            self.computed_tokens += parcel.computed_tokens
            for index, reply in parcel.replies:
                work.answered.add(work.shard[index])
                yield work.shard[index], reply

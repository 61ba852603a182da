"""An invocation's workers: who meets each need, and whose turn it is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from holist.annotators.base import Annotator
from holist.backends.waiting import EventLoop
from holist.core.agents import Toolbox
from holist.core.models.backend import Backend
from holist.core.models.endpoint import Endpoint, Model
from holist.episodes.needs import (
    ANNOTATOR,
    MODEL,
    SIMULATED_USER,
    Address,
    ModelCall,
    Need,
    ToolUse,
)
from holist.metrics.functions import FunctionMetric
from holist.runner.remote.sender import Shared
from holist.runner.remote.spending import Budget
from holist.runner.settings import Settings
from holist.runner.timing import Lap
from holist.runner.workers.annotations import AnnotationWorker
from holist.runner.workers.base import Desk, Worker
from holist.runner.workers.endpoints import BATCHED, STREAMED, EndpointClock, EndpointWorker, Lane
from holist.runner.workers.local import LocalWorker
from holist.runner.workers.timer import Clock, Timer
from holist.runner.workers.tools import ToolWorker

_MOST_PARAMETERS_KEPT = 2e9
"""Loaded at once, for timing or between rounds. Larger models may not fit in memory together."""
_IN_EPISODES = (MODEL, SIMULATED_USER)


class Staff:
    def __init__(
        self,
        models: Sequence[Model],
        scorers: Mapping[str, tuple[str, Annotator | FunctionMetric]],
        toolboxes: Iterable[Toolbox],
        desk: Desk,
        settings: Settings,
    ) -> None:
        """`scorers` has the name and the program behind each annotator's identity."""
        roles = {MODEL: models, **settings.panel.by_role}.items()
        everyone = {(role, each.info.identity): each for role, group in roles for each in group}
        self._backends = {at: m for at, m in everyone.items() if not isinstance(m, Endpoint)}
        size = sum(each.info.parameters or 0 for each in self._backends.values())
        take_turns = bool(settings.rule or settings.panel.user)
        stay = take_turns and (len(self._backends) < 2 or size <= _MOST_PARAMETERS_KEPT)
        shared = Shared(desk, Budget(settings.max_cost, desk.usage), settings.private)

        self._loop = EventLoop()
        self._unchecked = {at: m for at, m in everyone.items() if isinstance(m, Endpoint)}
        self._lanes = {at: Lane(m, shared, settings.batch) for at, m in self._unchecked.items()}
        self._tools = tools = ToolWorker({each.identity: each for each in toolboxes}, desk)
        self._local = {at: LocalWorker(m, desk, stay, tools) for at, m in self._backends.items()}
        self._annotators = {
            (ANNOTATOR, identity): AnnotationWorker.of(name, scorer, desk)
            for identity, (name, scorer) in scorers.items()
        }

        clocks: dict[Address, Clock] = {
            at: EndpointClock(lane, shared, self._loop) for at, lane in self._lanes.items()
        }
        clocks |= self._local
        together = Timer(clocks, tools, desk)
        apart = {at: Timer(clocks, tools, desk) for at in _timed_apart(self._backends, settings)}
        self._timers = dict.fromkeys(clocks, together) | apart

        # Endpoints go first, so that a bad key shows in seconds. A worker that is slow to start,
        # as a batch job or a model to load is, goes after all that could add to its backlog.
        # Timing follows the models' other work, when they are warm and still loaded.
        # Under a cap judges wait, or their spending leaves no room for a model's longest reply.
        worker = partial(EndpointWorker, shared=shared, loop=self._loop, tools=tools)
        uncapped = settings.max_cost is None
        lanes = [lane for at, lane in self._lanes.items() if at[0] in _IN_EPISODES or uncapped]
        self._in_turn: list[Worker] = [worker(lanes, STREAMED), tools]
        for role, _ in roles:
            lanes = [lane for at, lane in self._lanes.items() if at[0] == role]
            self._in_turn += [worker(lanes, way) for way in (STREAMED, BATCHED)]
            for at in (at for at in self._local if at[0] == role):
                self._in_turn += [self._local[at], apart[at]] if at in apart else [self._local[at]]
            self._in_turn += [together] if role == MODEL else []
        self._in_turn += self._annotators.values()

    @property
    def stopped(self) -> tuple[str, ...]:
        """Why each endpoint that was stopped was."""
        return tuple(filter(None, (lane.sender.stopped for lane in self._lanes.values())))

    def submit(self, need: Need) -> None:
        if isinstance(need, ToolUse):
            return self._tools.submit(need)
        if not isinstance(need, ModelCall):
            return self._annotators[need.to].submit(need)
        if self._unchecked:
            self._check_keys(need.to)
        return (self._lanes.get(need.to) or self._local[need.to]).submit(need)

    def time(self, lap: Lap) -> None:
        self._check_keys(lap.address)
        self._timers[lap.address].laps.append(lap)
        if worker := self._local.get(lap.address):
            worker.to_be_timed = True

    def found(self, call: ModelCall) -> None:
        if lane := self._lanes.get(call.to):
            lane.sender.proven = True

    def next_worker(self) -> Worker | None:
        return next((worker for worker in self._in_turn if worker.backlog), None)

    def close(self) -> None:
        self._tools.close()
        self._loop.close()
        for backend in self._backends.values():
            backend.close()

    def _check_keys(self, asked: Address) -> None:
        """Any new reply may need its reader and judges. A finished run needs no key."""
        for address in [at for at in self._unchecked if at == asked or at[0] != MODEL]:
            self._unchecked.pop(address).check_key()


def _timed_apart(backends: Mapping[Address, Backend], settings: Settings) -> list[Address]:
    """The local models, if they cannot be loaded together. On Ray each takes the whole cluster."""
    local = {
        at: m.info for at, m in backends.items() if at[0] == MODEL and m.info.capabilities.batches
    }
    size = sum(info.parameters or math.inf for info in local.values())
    fit = len(local) < 2 or (size <= _MOST_PARAMETERS_KEPT and settings.executor == "local")
    return [] if fit else list(local)

"""Timing instances one at a time, while no other worker is at work."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Protocol

from holist.core.models.requests import Finish, Reply
from holist.episodes.needs import Address, ModelCall, Need, ToolUse, from_store, play
from holist.runner.timing import Lap
from holist.runner.workers.base import Desk, new_sitting
from holist.runner.workers.tools import ToolWorker


class Clock(Protocol):
    """A model that can be timed."""

    def time(self, calls: Sequence[ModelCall]) -> dict[str, Reply]:
        """Asks them at once, and stores nothing. The first reply has the time until the last.

        It gives no replies once the model can be asked no more.
        """

    def rest(self) -> None:
        """Frees what timing held."""


class Timer:
    """Interleaves the laps of models that can be ready together."""

    def __init__(self, clocks: Mapping[Address, Clock], tools: ToolWorker, desk: Desk) -> None:
        self._clocks, self._tools, self._desk = clocks, tools, desk
        self.laps: deque[Lap] = deque()

    @property
    def backlog(self) -> int:
        return len(self.laps)

    def serve(self) -> None:
        labels = "timing " + ", ".join(
            dict.fromkeys(lap.evaluation.model.label for lap in self.laps)
        )
        sitting = new_sitting()
        with ExitStack() as stack, self._desk.progress.task(labels, self.backlog) as advance:
            for address in {lap.address for lap in self.laps}:
                stack.callback(self._clocks[address].rest)
            while self.laps:
                self._run(self.laps.popleft(), sitting)
                advance(1)

    def _run(self, lap: Lap, sitting: str) -> None:
        clock, store = self._clocks[lap.address], self._desk.store
        asked: list[str] = []

        def answer(needs: Sequence[Need]) -> list[Any]:
            if needs[0].to != lap.address:
                return [self._untimed(need, asked) for need in needs]
            calls = [need for need in needs if isinstance(need, ModelCall)]
            keys = [call.key for call in calls]
            earlier = store.replies(keys)
            if lap.evaluation.agent and (step := earlier.get(keys[0])) and step.latency is not None:
                return [step]
            replies = {
                key: _keeping(earlier.get(key), reply, sitting)
                for key, reply in clock.time(calls).items()
            }
            store.save_replies(replies.items())
            asked.extend(keys)
            return [replies.get(call.key, call.lacking) for call in calls]

        play(lap.script(), answer)
        # Later turns first, or the episode that the first resumes would ask for them again.
        for key in reversed(dict.fromkeys([*lap.keys, *asked])):
            self._desk.arrived(key)

    def _untimed(self, need: Need, asked: list[str]) -> object:
        """What an agent waits for between its steps. It is never asked for twice."""
        store = self._desk.store
        if need.is_met_by(found := from_store(store, [need])[0]):
            return found
        asked.append(need.key)
        if isinstance(need, ToolUse):
            return self._tools.run(need)
        assert isinstance(need, ModelCall)
        store.save_replies((replies := self._clocks[need.to].time([need])).items())
        return replies.get(need.key, need.lacking)


def _keeping(earlier: Reply | None, reply: Reply, sitting: str) -> Reply:
    """An answer that was scored stays, and takes only the new time."""
    if reply.latency is not None:
        reply = replace(reply, sitting=sitting)
    if not earlier or Finish.FAILED in (earlier.finish, reply.finish):
        return reply
    return earlier if reply.latency is None else earlier.timed_as(reply)

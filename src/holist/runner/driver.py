"""The one loop of a run: episodes say what they need, and are resumed as it arrives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from holist.core.results import Usage
from holist.episodes.needs import ModelCall, Need, Script, look_up
from holist.runner.workers.staff import Staff
from holist.store.store import Store

MOST_WAITING = 10_000
"""Episodes hold their replies while they wait, so only so many are begun at a time."""
_BEGUN_AT_ONCE = 100


@dataclass(slots=True)
class _Episode:
    script: Script[object]
    needs: Sequence[Need] = ()
    lacking: int = 0


class Driver:
    """Each need comes up once in an invocation, so one that fails waits for the next run."""

    def __init__(self, store: Store, usage: Usage, staff: Staff) -> None:
        self._store, self._usage, self._staff = store, usage, staff
        self._most_waiting: float = MOST_WAITING
        self._seen: set[str] = set()
        self._awaited: dict[str, list[_Episode] | None] = {}
        """By key, the needs that a worker has, and the episodes that wait for each."""
        self._unbegun: Iterator[Script[object]] = iter(())
        self._waiting = 0

    def request(self, need: Need, stored: bool) -> None:
        """Has a need met, whether or not an episode waits for it."""
        if need.key in self._seen:
            return
        self._seen.add(need.key)
        if not stored:
            self._awaited[need.key] = None
            self._staff.submit(need)
        elif isinstance(need, ModelCall):
            self._usage.cached += 1
            self._staff.found(need)

    def expect(self, keys: Iterable[str]) -> None:
        """Those that a worker has been given already, stored or not."""
        for key in keys:
            self._seen.add(key)
            self._awaited.setdefault(key, None)

    def run(
        self, scripts: Iterable[Script[object]] = (), most_waiting: float = MOST_WAITING
    ) -> None:
        """Until every script has ended, and every request has been met or given up on."""
        self._most_waiting = most_waiting
        self._unbegun = iter(scripts)
        self._begin_more()
        while self._awaited:
            if worker := self._staff.next_worker():
                worker.serve()
            else:
                # An endpoint was stopped, so its episodes go on without it.
                for key in list(self._awaited):
                    self.arrived(key)

    def arrived(self, key: str) -> None:
        self._seen.add(key)
        if episodes := self._awaited.pop(key, None):
            for episode in episodes:
                episode.lacking -= 1
            self._advance([episode for episode in episodes if not episode.lacking])
            self._begin_more()

    def _begin_more(self) -> None:
        at_once = _BEGUN_AT_ONCE if self._most_waiting > _BEGUN_AT_ONCE else 1
        while self._waiting + at_once <= self._most_waiting and (
            scripts := list(islice(self._unbegun, at_once))
        ):
            self._waiting += len(scripts)
            self._advance([each for each in map(_Episode, scripts) if self._resume(each, None)])

    def _advance(self, episodes: list[_Episode]) -> None:
        """Takes each as far as the store can. They share a query at each step."""
        while episodes:
            needs = [n for each in episodes for n in each.needs if n.key not in self._awaited]
            found = look_up(self._store, needs)
            for need in needs:
                self.request(need, stored=need.is_met_by(found.get(need.key, need.lacking)))
            episodes = [
                each
                for each in episodes
                if not self._set_aside(each)
                and self._resume(each, [found.get(need.key, need.lacking) for need in each.needs])
            ]

    def _set_aside(self, episode: _Episode) -> bool:
        """If it has to wait."""
        for need in episode.needs:
            if need.key in self._awaited:
                self._awaited[need.key] = episodes = self._awaited[need.key] or []
                episodes.append(episode)
                episode.lacking += 1
        return bool(episode.lacking)

    def _resume(self, episode: _Episode, answers: Any) -> bool:
        """False if that was its end."""
        try:
            episode.needs = episode.script.send(answers)
        except StopIteration:
            self._waiting -= 1
            return False
        return True

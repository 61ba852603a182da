"""What was computed for an episode's last step, kept so that its next step need not repeat it."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from holist.backends.hf.jobs import Generation, Job, common_prefix

_CUE_TOKENS = 8
"""A template may write a past turn's opening otherwise than it wrote the cue for that turn."""


def lasting_length(job: Generation) -> int:
    """How much of its prompt the next step's should begin with."""
    return max(len(job.inputs) - _CUE_TOKENS, 0)


@dataclass(frozen=True, eq=False)
class _Past:
    tokens: list[int]
    lasting: int
    parts: tuple[Any, ...]


class Claim(NamedTuple):
    past: _Past
    usable: int
    """How many of its tokens the job begins with."""

    @property
    def parts(self) -> tuple[Any, ...]:
        return self.past.parts


class Pasts:
    """Episodes advance in rounds, so a past that is about to be used never makes way for a new one.

    If it did, then past the budget every episode would lose its own just before its turn.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._kept: dict[_Past, None] = {}
        self._unclaimed: list[_Past] = []
        self._claims: dict[Generation, Claim] = {}
        self._users: Counter[Any] = Counter()
        self.nbytes = self._most_bytes = 0

    def claim(self, jobs: Sequence[Job], most_bytes: int) -> dict[Generation, Claim]:
        """The past of each job that has one. A job's entry goes when it has made a newer one."""
        self._most_bytes, self._claims = most_bytes, {}
        ordered = sorted(self._kept, key=lambda past: past.tokens)
        for job in jobs if ordered else ():
            if isinstance(job, Generation):
                at = bisect(ordered, job.inputs, key=lambda past: past.tokens)
                near = ordered[max(at - 1, 0) : at + 1]
                found = (Claim(past, common_prefix(past.tokens, job.inputs)) for past in near)
                own = [each for each in found if each.usable >= max(each.past.lasting, 1)]
                if own:
                    self._claims[job] = max(own, key=lambda each: each.usable)
        claimed = {each.past for each in self._claims.values()}
        going_on = {each.past for job, each in self._claims.items() if job.request.goes_on}
        for past in claimed - going_on:
            self._forget(past)
        self._unclaimed = [past for past in reversed(self._kept) if past not in claimed]
        return self._claims

    def keep(self, job: Generation, tokens: list[int], *parts: Any) -> None:
        """Each part has `nbytes`, and several pasts may share one."""
        if earlier := self._claims.pop(job, None):
            self._forget(earlier.past)
        past = _Past(tokens, lasting_length(job), parts)
        self._kept[past] = None
        self.nbytes += sum(part.nbytes for part in parts if not self._users[part])
        self._users.update(parts)
        while self.nbytes > self._most_bytes and past in self._kept:
            self._forget(self._unclaimed.pop() if self._unclaimed else past)

    def _forget(self, past: _Past) -> None:
        if past in self._kept:
            del self._kept[past]
            self._users.subtract(past.parts)
            for part in (part for part in past.parts if not self._users[part]):
                del self._users[part]
                self.nbytes -= part.nbytes

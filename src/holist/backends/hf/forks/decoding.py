"""Generating for several jobs at once, each from its own fork. Rows join as others leave."""

from collections.abc import Iterator
from typing import Any

import torch

from holist.backends.hf.forks.passes import Passes
from holist.backends.hf.forks.state import State, side_by_side
from holist.backends.hf.jobs import Generation, PassSize, reach_of
from holist.backends.hf.logits import advance


class Decoder:
    def __init__(self, passes: Passes, budget: PassSize) -> None:
        self._passes, self._budget = passes, budget
        self._joining: dict[Generation, State] = {}
        self._rows: list[Generation] = []
        self._cache: Any = None
        self._width = 0
        """The tokens in each row's cache, with its padding."""
        self._attends = False

    def admit(self, job: Generation, state: State) -> Iterator[Generation]:
        """For a job that has its first token. Yields those that had to finish to make room."""
        while (self._rows or self._joining) and not self._has_room(job, state):
            yield from self._step()
        self._joining[job], self._attends = state, state.bytes_a_token > 0

    def finish(self) -> Iterator[Generation]:
        while self._rows or self._joining:
            yield from self._step()

    def _step(self) -> Iterator[Generation]:
        if self._joining:
            self._merge()
        rows, self._width = self._rows, self._width + 1
        positions = [len(job.inputs) + len(job.tokens) - 1 for job in rows]
        mask = torch.arange(self._width - 1, -1, -1) <= torch.tensor(positions)[:, None]
        logits, self._cache = self._passes.forward(
            self._cache,
            [job.tokens[-1:] for job in rows],
            positions,
            range(len(rows)),
            mask.long() if self._attends else None,
        )
        advance(logits, rows)
        going = [row for row, job in enumerate(rows) if not job.finish]
        self._rows = [rows[row] for row in going]
        if not going:
            self._cache, self._width = None, 0
        elif len(going) < len(rows):
            self._cache.reorder_cache(torch.tensor(going))
        yield from (job for job in rows if job.finish)

    def _merge(self) -> None:
        running = [State(self._cache, self._width)] if self._rows else []
        states = [*running, *self._joining.values()]
        self._cache, self._width = side_by_side(states), max(each.length for each in states)
        self._rows, self._joining = [*self._rows, *self._joining], {}

    def _has_room(self, job: Generation, state: State) -> bool:
        jobs = [*self._rows, *self._joining, job]
        width = max(self._width, *(len(each.inputs) for each in jobs))
        width += max(each.max_new_tokens - len(each.tokens) for each in jobs)
        row_bytes = state.nbytes + (width - state.length) * state.bytes_a_token
        reach = max(map(reach_of, jobs))
        # Merging holds the rows twice. Padding builds up while rows come and go, so now and then
        # they all finish first.
        return (
            len(jobs) <= self._budget.rows
            and 2 * len(jobs) * row_bytes <= self._budget.cache_bytes
            and width <= min(2 * reach, self._passes.window or 2 * reach)
        )

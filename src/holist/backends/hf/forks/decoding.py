"""Generating for several jobs at once, each from its own fork."""

from collections.abc import Iterator

import torch
from torch.nn.functional import pad

from holist.backends.hf.forks.passes import Passes
from holist.backends.hf.forks.state import State, side_by_side
from holist.backends.hf.jobs import Generation, PassSize, reach_of
from holist.backends.hf.logits import advance


class Decoder:
    def __init__(self, passes: Passes, budget: PassSize) -> None:
        self._passes, self._budget = passes, budget
        self._waiting: dict[Generation, State] = {}

    def admit(self, job: Generation, state: State) -> Iterator[Generation]:
        """For a job that has its first token. Yields those that had to finish to make room."""
        if not self._fit([*self._waiting, job], state):
            yield from self.finish()
        self._waiting[job] = state

    def finish(self) -> Iterator[Generation]:
        if not (rows := list(self._waiting)):
            return
        cache = side_by_side(list(self._waiting.values()))
        attends = self._waiting[rows[0]].bytes_a_token > 0
        self._waiting = {}
        lengths = torch.tensor([len(job.inputs) for job in rows])
        mask = torch.arange(int(lengths.max()), 0, -1) <= lengths[:, None]
        while rows:
            mask = pad(mask, (0, 1), value=True)
            logits, cache = self._passes.forward(
                cache,
                [job.tokens[-1:] for job in rows],
                [len(job.inputs) + len(job.tokens) - 1 for job in rows],
                range(len(rows)),
                mask.long() if attends else None,
            )
            advance(logits, rows)
            yield from (job for job in rows if job.finish)
            going = [row for row, job in enumerate(rows) if not job.finish]
            if 0 < len(going) < len(rows):
                cache.reorder_cache(torch.tensor(going))
            rows, mask = [rows[row] for row in going], mask[going]

    def _fit(self, jobs: list[Generation], state: State) -> bool:
        width = max(len(job.inputs) for job in jobs) + max(job.max_new_tokens for job in jobs) - 1
        row_bytes = state.nbytes + (width - state.length) * state.bytes_a_token
        # Merging holds the rows twice. Padding must not take any of them past the model's window.
        return (
            len(jobs) <= self._budget.rows
            and 2 * len(jobs) * row_bytes <= self._budget.cache_bytes
            and width <= max(map(reach_of, jobs))
        )

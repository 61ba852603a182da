"""Generating for jobs as the tree reaches them. Each takes the next row that comes free."""

from collections.abc import Iterator, Sequence

from holist.backends.hf.jobs import Generation, PassSize
from holist.backends.hf.logits import advance
from holist.backends.hf.pasts import Pasts
from holist.backends.hf.tree.cache import Cache
from holist.backends.hf.tree.passes import Passes
from holist.backends.hf.tree.prefixes import Pack, group_for_decoding
from holist.backends.hf.tree.rows import RowAttention


class Decoder:
    def __init__(
        self, passes: Passes, pasts: Pasts, ordered: Sequence[Generation], budget: PassSize
    ) -> None:
        self._passes, self._pasts = passes, pasts
        self._jobs = [job for job in ordered if job.max_new_tokens > 1]
        self._limits = budget.rows, budget.cache_bytes // passes.one_slot.nbytes
        groups = group_for_decoding(
            [job.inputs for job in self._jobs],
            [job.max_new_tokens - 1 for job in self._jobs],
            *self._limits,
        )
        self._groups = {self._jobs[index]: group for group in groups for index in group.members}
        self._rows: list[Generation] = []
        self._attention: RowAttention | None = None

    def admit(self, job: Generation, tree: Cache, pack: Pack, node: int) -> Iterator[Generation]:
        """For a job that has its first token. Yields those that finish meanwhile."""
        if job.finish:
            if job.request.goes_on:
                self._pasts.keep(job, job.inputs, Cache.of(tree.select(pack.path(node))))
            yield job
        if not (group := self._groups.get(job)):
            return
        rows = min(group.rows(*self._limits), len(group.members))
        if not job.finish:
            path = pack.path(node)
            self._attention = self._attention or RowAttention(group, rows, tree, path)
            self._attention.admit(tree, path)
            self._rows.append(job)
        is_last = job is self._jobs[group.members[-1]]
        while self._attention and len(self._rows) >= (1 if is_last else rows):
            yield from self._step(self._attention)
        if is_last:
            self._attention = None

    def _step(self, attention: RowAttention) -> Iterator[Generation]:
        rows = self._rows
        attention.begin()
        tokens = [job.tokens[-1] for job in rows]
        positions = [len(job.inputs) + len(job.tokens) - 1 for job in rows]
        advance(self._passes.forward(attention, tokens, positions, list(range(len(rows)))), rows)
        for row in reversed(range(len(rows))):
            if (job := rows[row]).finish:
                if job.request.goes_on:
                    self._pasts.keep(job, job.inputs + job.tokens[:-1], *attention.parts_of(row))
                attention.drop(row)
                rows[row], rows[-1] = rows[-1], rows[row]
                yield rows.pop()

"""Computing a common prefix once, and going on from copies of the model's own cache."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

from holist.backends.hf.forks.decoding import Decoder
from holist.backends.hf.forks.families import Family, Row, divide, rows_of
from holist.backends.hf.forks.passes import Passes
from holist.backends.hf.forks.state import State
from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import Read, advance, record_scores
from holist.backends.hf.pasts import Pasts, lasting_length

_PAD = 0
"""Any token will do: padding comes after all that is read."""
_PASSES_IN_A_BUDGET = 16
"""A pass costs about this fraction of a full one, however few its tokens. So a fork must save as
many, and a batch may be padded by as many."""


class ForkedPath:
    note = "Shared prefixes were computed once, by forking the model's cache."

    def __init__(self, model: Any, may_merge: bool = True) -> None:
        """Without `may_merge`, jobs generate one at a time."""
        self._passes, self.may_merge = Passes(model), may_merge
        self.pasts = Pasts()

    @property
    def computed_tokens(self) -> int:
        return self._passes.computed_tokens

    def run(self, jobs: Sequence[Job], budget: PassSize) -> Iterator[Job]:
        decoder = Decoder(self._passes, budget if self.may_merge else replace(budget, rows=1))
        claims = self.pasts.claim(jobs, budget.past_bytes)
        # A recurrent state cannot be wound back, so a past serves only if it is used whole.
        resumed = dict.fromkeys(
            job for job, it in claims.items() if it.parts[0].length == it.usable < len(job.inputs)
        )
        for job in resumed:
            yield from self._alone(Row(job.inputs, [job]), claims[job].parts[0], budget, decoder)

        waiting = [(Family(rows_of([job for job in jobs if job not in resumed]), 0), State())]
        while waiting:
            (rows, shared), state = waiting.pop()
            state = yield from self._extend(rows, state, shared, budget, decoder)
            rows = [row for row in rows if len(row.tokens) > shared]
            families, loose = divide(rows, shared, max(budget.tokens // _PASSES_IN_A_BUDGET, 1))
            loose.sort(key=lambda row: len(row.tokens))
            for row in filter(_needs_its_state, loose):
                yield from self._alone(row, state, budget, decoder)
            for batch in _batches([r for r in loose if not _needs_its_state(r)], state, budget):
                self._feed([(row.tokens, [row]) for row in batch], state, budget)
                yield from (job for row in batch for job in row.jobs)
            # With the largest last, few ancestors' caches are held at a time.
            families.sort(key=lambda family: -len(family.rows))
            waiting += [(family, state) for family in families]
        yield from decoder.finish()

    def _alone(self, row: Row, state: State, budget: PassSize, decoder: Decoder) -> Iterator[Job]:
        going_on = [j for j in row.jobs if isinstance(j, Generation) and j.request.goes_on]
        if going_on:
            lasting = max(lasting_length(going_on[0]), state.length)
            state = yield from self._extend([row], state, lasting, budget, decoder)
            for job in going_on:
                self.pasts.keep(job, row.tokens[:lasting], state)
        yield from self._extend([row], state, len(row.tokens), budget, decoder)

    def _extend(
        self, rows: list[Row], state: State, length: int, budget: PassSize, decoder: Decoder
    ) -> Generator[Job, None, State]:
        """Up to `length` tokens, which all the rows share. Gives the state after them."""
        if length == state.length:
            return state
        state = State(self._feed([(rows[0].tokens[:length], rows)], state, budget), length)
        for job in (job for row in rows if len(row.tokens) == length for job in row.jobs):
            if isinstance(job, Scoring) or job.finish:
                yield job
            else:
                yield from decoder.admit(job, state)
        return state

    def _feed(
        self, batch: list[tuple[list[int], list[Row]]], state: State, budget: PassSize
    ) -> Any:
        """Each entry has tokens to feed, and the rows that read their logits. Gives the cache."""
        cache, end = state.forked(len(batch)), max(len(tokens) for tokens, _ in batch)
        for start in range(state.length, end, budget.tokens):
            span = range(start, min(start + budget.tokens, end))
            places: dict[int, int] = {}
            reads: list[Read] = []
            starting: dict[Generation, int] = {}
            for index, (_, rows) in enumerate(batch):
                for job, position in _wanted(rows, span):
                    at = places.setdefault(index * len(span) + position - start, len(places))
                    if isinstance(job, Scoring):
                        reads.append((at, job, job.targets[position + 1 - len(job.context)]))
                    else:
                        starting[job] = at
            parts = (tokens[start : span.stop] for tokens, _ in batch)
            padded = [part + [_PAD] * (len(span) - len(part)) for part in parts]
            logits, cache = self._passes.forward(cache, padded, [start] * len(batch), list(places))
            record_scores(logits, reads)
            advance(logits[list(starting.values())], list(starting))
        return cache


def _wanted(rows: list[Row], span: range) -> Iterator[tuple[Job, int]]:
    """The positions in the span whose logits each job reads."""
    for tokens, jobs in rows:
        for job in jobs:
            first = len(job.context if isinstance(job, Scoring) else tokens) - 1
            for position in range(max(first, span.start), min(len(tokens), span.stop)):
                yield job, position


def _needs_its_state(row: Row) -> bool:
    """Padding would run on into a recurrent state, so such a row is fed alone."""
    generations = (job for job in row.jobs if isinstance(job, Generation))
    return any(job.max_new_tokens > 1 or job.request.goes_on for job in generations)


def _batches(rows: list[Row], state: State, budget: PassSize) -> Iterator[list[Row]]:
    """The rows are in order of length."""
    batch: list[Row] = []
    real = 0
    for row in rows:
        width, count = len(row.tokens) - state.length, len(batch) + 1
        fits = (
            count <= budget.rows
            and count * width <= budget.tokens
            and count * width - real - width <= budget.tokens // _PASSES_IN_A_BUDGET
            and count * (state.nbytes + width * state.bytes_a_token) <= budget.cache_bytes
        )
        if batch and not fits:
            yield batch
            batch, real = [], 0
        batch.append(row)
        real += width
    if batch:
        yield batch

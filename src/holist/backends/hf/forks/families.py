"""Choosing where to fork: which prefixes are worth a pass of their own."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from holist.backends.hf.jobs import Job, common_prefix


class Row(NamedTuple):
    tokens: list[int]
    jobs: list[Job]
    """All that are fed exactly these tokens."""


class Family(NamedTuple):
    rows: list[Row]
    shared: int


def rows_of(jobs: Sequence[Job]) -> list[Row]:
    """In the order of their tokens."""
    fed = sorted(((job.inputs, job) for job in jobs), key=lambda pair: pair[0])
    alike = groupby(fed, lambda pair: pair[0])
    return [Row(tokens, [job for _, job in pairs]) for tokens, pairs in alike]


def divide(rows: list[Row], depth: int, least_saving: int) -> tuple[list[Family], list[Row]]:
    """Sorted rows whose first `depth` tokens are done, as families and the rows left over."""
    families, loose, waiting = [], [], [rows] if rows else []
    while waiting:
        run = waiting.pop()
        shared = common_prefix(run[0].tokens, run[-1].tokens)
        if len(run) == 1:
            loose += run
        elif (len(run) - 1) * (shared - depth) >= least_saving:
            families.append(Family(run, shared))
        else:
            waiting += _branches(run, shared)
    return families, loose


def _branches(rows: list[Row], depth: int) -> list[list[Row]]:
    return [list(alike) for _, alike in groupby(rows, lambda row: row.tokens[depth : depth + 1])]

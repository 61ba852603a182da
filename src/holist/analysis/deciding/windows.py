"""Prompts that are too long for one candidate, and not for a rival."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from holist.analysis.cells.scores import Scores
from holist.analysis.cells.series import Mean
from holist.core.evaluation import Category
from holist.core.long_context import BEYOND_WINDOW
from holist.core.results import Cell

OUTGROWN = "outgrown"


def is_beyond_window(scores: Scores) -> bool:
    return scores.result.profile[Category.ACCURACY].missing == BEYOND_WINDOW


def with_outgrown_as_unsolved(group: Sequence[Scores]) -> Iterator[Scores]:
    """One scenario's results. Leaving it out would hide how the rivals did there, and excluding
    the candidate would hide how it did elsewhere."""
    taken = [
        (metric, series)
        for each in group
        if (metric := each.result.profile[Category.ACCURACY].metric)
        and isinstance(series := each.series.get(metric), Mean)
    ]
    for each in group:
        if taken and is_beyond_window(each):
            yield _unsolved(each, *max(taken, key=lambda pair: len(pair[1].values)))
        else:
            yield each


def _unsolved(scores: Scores, metric: str, rival: Mean) -> Scores:
    zeros, result = replace(rival, values=np.zeros(len(rival.values))), scores.result
    cell = Cell.of(metric, zeros.estimate, **{OUTGROWN: True})
    result = replace(
        result,
        failed=0,
        profile={**result.profile, Category.ACCURACY: cell},
        metrics={**result.metrics, metric: zeros.estimate},
    )
    return replace(scores, result=result, series={**scores.series, metric: zeros})

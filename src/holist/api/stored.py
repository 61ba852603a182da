"""Reading stored results. No model, data file or network is needed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holist.analysis.cells.scores import ScoredResults, read_scores
from holist.analysis.rows import build_rows
from holist.core.results import Results
from holist.store.store import open_store


def show(out: str | os.PathLike[str] = "holist-results", *, history: bool = False) -> Results:
    """The newest result of each scenario and model; with `history`, the earlier ones too."""
    with open_store(Path(out)) as store:
        return ScoredResults.of(read_scores(store, each) for each in store.evaluations(history))


def export(
    out: str | os.PathLike[str] = "holist-results", *, history: bool = False
) -> Iterator[dict[str, Any]]:
    """A row for each instance, trial and perturbed copy, as in `holist export`."""
    with open_store(Path(out)) as store:
        for stored in store.evaluations(history):
            yield from build_rows(store, stored)

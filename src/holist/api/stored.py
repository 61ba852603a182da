"""Reading stored results. No model, data file or network is needed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

from holist.analysis.cells.scores import read_scores
from holist.analysis.deciding.criteria import criteria_for
from holist.analysis.deciding.decide import decide
from holist.analysis.long_context import length_curves
from holist.analysis.rows import build_rows
from holist.api.inputs.keywords import DecisionOptions, with_keywords
from holist.core.errors import UsageError
from holist.core.results import Results
from holist.options.run import Deciding
from holist.store.store import open_store


@with_keywords(Deciding)
def show(
    out: str | os.PathLike[str] = "holist-results",
    *,
    history: bool = False,
    **criteria: Unpack[DecisionOptions],
) -> Results:
    """Reads the newest result of each scenario and model from `out`. Nothing is sent.

    With `history`, the results that later runs superseded are there too.
    """
    with open_store(Path(out)) as store:
        stored = store.evaluations(history)
        chosen = criteria_for(store, criteria, stored)
        scores = [read_scores(store, each, chosen.metrics) for each in stored]
    current = list({(each.result.scenario, each.result.model): each for each in scores}.values())
    results = tuple(each.result for each in scores)
    decision, curves = decide(current, chosen), length_curves(current)
    return Results(results, decision=decision, long_context=curves, out=Path(out).absolute())


def export(
    out: str | os.PathLike[str] = "holist-results",
    *,
    history: bool = False,
    differing: bool = False,
) -> Iterator[dict[str, Any]]:
    """Yields a dict for each reply in `out`, with its prompt and scores, as `holist export` does.

    Replies to altered copies are among them, and have a `perturbation`. With `history`, so are
    those of superseded results. `differing` keeps only the replies that holist and people graded
    differently.
    """
    with open_store(Path(out)) as store:
        chosen = store.evaluations(history)
        if differing and not any(each.evaluation.grade_steps for each in chosen):
            raise UsageError("--differing needs people's grades. Run with --replies and --grades.")
        for stored in chosen:
            rows = build_rows(store, stored)
            yield from (row for row in rows if row["agrees"] is False) if differing else rows

"""Reading stored results. No model, data file or network is needed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holist.analysis.cells.scores import read_scores
from holist.analysis.deciding.criteria import criteria_for
from holist.analysis.deciding.decide import decide
from holist.analysis.long_context import length_curves
from holist.analysis.rows import build_rows
from holist.core.errors import UsageError
from holist.core.results import Results
from holist.store.store import open_store


def show(
    out: str | os.PathLike[str] = "holist-results", *, history: bool = False, **criteria: Any
) -> Results:
    """The newest result of each scenario and model; with `history`, the earlier ones too.

    `primary`, `margin`, `require`, `incumbent` and `prove` change the decision's criteria.
    """
    with open_store(Path(out)) as store:
        stored = store.evaluations(history)
        chosen = criteria_for(store, criteria, stored)
        scores = [read_scores(store, each, chosen.metrics) for each in stored]
    current = list({(each.result.scenario, each.result.model): each for each in scores}.values())
    results = tuple(each.result for each in scores)
    return Results(results, decision=decide(current, chosen), long_context=length_curves(current))


def export(
    out: str | os.PathLike[str] = "holist-results",
    *,
    history: bool = False,
    differing: bool = False,
) -> Iterator[dict[str, Any]]:
    """A row for each instance, trial and perturbed copy, as in `holist export`.

    `differing` keeps those that the headline grades otherwise than people did.
    """
    with open_store(Path(out)) as store:
        chosen = store.evaluations(history)
        if differing and not any(each.evaluation.grade_steps for each in chosen):
            raise UsageError("--differing needs people's grades. Run with --replies and --grades.")
        for stored in chosen:
            rows = build_rows(store, stored)
            yield from (row for row in rows if row["agrees"] is False) if differing else rows

"""Results that come from other tools, or go to them."""

import os
from collections.abc import Iterable
from pathlib import Path

from holist.core.entries import one_of
from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.core.results import Results
from holist.episodes.replay import read_outcomes
from holist.importing.base import Headline
from holist.importing.finding import find_results
from holist.importing.runs import import_runs
from holist.report.console import TerminalProgress
from holist.report.every_eval_ever import RELATIONSHIPS, Publisher, write_result
from holist.store.store import open_store


def import_results(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str] = "holist-results",
    *,
    metric: str | None = None,
    lower_is_better: bool = False,
    label: str | None = None,
    private: bool = False,
    progress: bool = True,
) -> Results:
    """Adds the results of lm-eval, Inspect or HELM to the store in `out`.

    `path` is a log, a folder of results, or a list of these. `metric` names the headline, in the
    tool's words, and `label` names the candidate. A run that cannot be imported is named in
    `Results.stopped`; if none can, `HolistError` is raised.
    """
    if lower_is_better and not metric:
        raise UsageError("--lower-is-better describes the metric that --metric names. Add that.")
    if label is not None and not label.strip():
        raise UsageError("--label is blank. Give the candidate a name, or leave the option out.")
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return import_runs(
        find_results([Path(each).expanduser() for each in paths]),
        Path(out),
        Headline(metric, lower_is_better),
        label or "",
        private,
        TerminalProgress() if progress else SILENT,
    )


def export_eee(
    out: str | os.PathLike[str] = "holist-results",
    *,
    to: str | os.PathLike[str],
    organization: str = "unknown",
    relationship: str = "other",
    scores_only: bool = False,
    history: bool = False,
) -> list[Path]:
    """Writes the results in the Every Eval Ever schema under `to`, and returns each record's path.

    `organization` ran the evaluation, and `relationship` is its relation to the models' makers:
    first_party, third_party, collaborative or other. Prompts and replies are left out with
    `scores_only`, and always for a private evaluation.
    """
    relationship = one_of("relationship", relationship, RELATIONSHIPS)
    publisher, folder = (
        Publisher(organization, relationship, not scores_only),
        Path(to).expanduser(),
    )
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"'{folder}' is a file, and this format needs a folder. Change --to.")
    with open_store(Path(out)) as store:
        files = [
            write_result(each, list(read_outcomes(store, each)), publisher, folder)
            for each in store.evaluations(history)
        ]
    return list(filter(None, files))

"""Importing HELM's results."""

import os
from pathlib import Path

from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.core.results import Results
from holist.importing.helm.files import find_runs
from holist.importing.helm.metrics import Headline
from holist.importing.helm.runs import import_runs
from holist.report.console import TerminalProgress


def import_helm(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str] = "holist-results",
    *,
    metric: str | None = None,
    lower_is_better: bool = False,
    private: bool = False,
    progress: bool = True,
) -> Results:
    """Adds the runs in HELM's `benchmark_output`, or in one suite or run folder, to `out`.

    `metric` is the main one of any scenario that holist does not know. A run that cannot be
    imported is named in `Results.stopped`; if none can, `HolistError` is raised.
    """
    if lower_is_better and not metric:
        raise UsageError("--lower-is-better describes the metric that --metric names. Add that.")
    return import_runs(
        find_runs(Path(path).expanduser()),
        Path(out),
        Headline(metric, lower_is_better),
        private,
        TerminalProgress() if progress else SILENT,
    )

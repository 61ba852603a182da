"""Writing the static site, and the summary for a manager."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from holist.analysis.cells.scores import read_scores
from holist.analysis.comparing.leaderboard import read_leaderboard
from holist.analysis.deciding.criteria import criteria_for
from holist.api.inputs.keywords import DecisionOptions, with_keywords
from holist.core.decision import Criteria
from holist.core.entries import whole_number
from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.options.run import Deciding
from holist.report.console import TerminalProgress
from holist.report.site.build import build_site
from holist.store.connection import store_file
from holist.store.store import open_store

_Path = str | os.PathLike[str]


@with_keywords(Deciding)
def report(
    out: _Path = "holist-results",
    *,
    to: _Path | None = None,
    summary: _Path | None = None,
    leaderboards: _Path | Sequence[_Path] = (),
    workers: int = 1,
    progress: bool = False,
    **criteria: Unpack[DecisionOptions],
) -> Path:
    """Writes the site of the results in `out`, and returns the path of its page.

    `to` is a folder, by default `out/report`, or the name of one `.html` file. `leaderboards` are
    files that define derived leaderboards. With more than one of `workers`, a large store is read
    in new processes, so call this under `if __name__ == "__main__":`.

    `summary` names an `.html` file for one printable page that holds the decision and no text from
    the data. Without `to`, that page alone is written, and its path is returned.
    """
    if summary is not None and to is None and leaderboards:
        raise UsageError("A summary has no leaderboards. Add --to SITE to write the site as well.")
    folder = store_file(Path(out)).parent
    site = folder / "report" if to is None else Path(to)
    paths = [leaderboards] if isinstance(leaderboards, str | os.PathLike) else leaderboards
    derived = [read_leaderboard(Path(path)) for path in paths]
    workers = whole_number("workers", workers, minimum=1)
    with open_store(folder) as store:
        chosen = criteria_for(store, criteria, store.evaluations())
    if summary is not None:
        _summarise(folder, Path(summary), chosen)
        if to is None:
            return Path(summary)
    try:
        return build_site(
            folder, site, derived, chosen, workers, TerminalProgress() if progress else SILENT
        )
    except OSError as error:
        raise UsageError(
            f"Cannot write the report to '{error.filename or site}': {error.strerror or error}. "
            "Mend that, or choose another --to."
        ) from error


def _summarise(folder: Path, to: Path, criteria: Criteria) -> None:
    from holist.report.summary.contents import summarise
    from holist.report.summary.page import check_place, write_summary

    try:
        check_place(to)
        with open_store(folder) as store:
            scores = [read_scores(store, each, criteria.metrics) for each in store.evaluations()]
        if not scores:
            raise UsageError(f"There are no results in '{folder}' yet. Run an evaluation first.")
        write_summary(summarise(scores, criteria), to)
    except OSError as error:
        raise UsageError(
            f"Cannot write '{to}': {error.strerror or error}. Choose another --summary."
        ) from error

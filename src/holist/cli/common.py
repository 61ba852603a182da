"""Options and printing that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holist.options.run import RunOptions

if TYPE_CHECKING:
    from holist.core.results import Results

DEFAULT_OUT: Path = RunOptions.out.default
EXIT_GATE_FAILED, EXIT_INCOMPLETE, EXIT_INTERNAL, EXIT_INTERRUPTED = 1, 3, 4, 130

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
History = Annotated[
    bool, typer.Option("--history", help="Include results that a later run superseded.")
]


def print_results(results: "Results", as_json: bool, folder: Path | None = None) -> None:
    """With the store's `folder`, the table is followed by the drift and the decision."""
    if as_json:
        print(results.to_json())
        return
    from holist.report import console, table

    screen = console.make_console()
    table.print_results(results, screen)
    if folder is not None and results.results:
        from holist.api.decisions import drift_of
        from holist.report.decisions import print_conclusion

        print_conclusion(results.decision, drift_of(folder, results), screen)

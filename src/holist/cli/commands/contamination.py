"""`holist contamination`."""

import sys
from typing import Annotated, Any

import typer

from holist.cli.common import EXIT_INCOMPLETE, AsJson
from holist.cli.options import with_flags
from holist.options.base import declared
from holist.options.contamination import Checking
from holist.options.run import DataOptions

_LAYOUT = DataOptions.input, DataOptions.target, DataOptions.choices, DataOptions.task


@with_flags(*declared(Checking).values(), *_LAYOUT)
def command(
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET", help="Scenarios, suites or data files.")
    ],
    *,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check whether a test set is in a corpus, or in a model's memory."""
    from holist.api.contamination import contamination

    report = contamination(targets, **options)
    if as_json:
        print(report.to_json())
    else:
        from holist.report.console import make_console
        from holist.report.contamination import print_contamination

        print_contamination(report, make_console())
    if not report.complete:
        print("Incomplete. Run the same command to ask for what is missing.", file=sys.stderr)
        raise typer.Exit(EXIT_INCOMPLETE)

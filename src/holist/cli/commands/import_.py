"""`holist import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from holist.cli.common import DEFAULT_OUT, EXIT_INCOMPLETE, AsJson, print_results


def command(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH",
            help="lm-eval's --output_path, Inspect's logs, HELM's benchmark_output, or one run.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The store, new or not.")] = DEFAULT_OUT,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="The headline, by the tool's name for it.")
    ] = None,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="That metric is a loss.")
    ] = False,
    label: Annotated[
        str | None,
        Option(metavar="NAME", help="A name for the candidate, in place of its model's."),
    ] = None,
    private: Annotated[
        bool, Option("--private", help="Keep all text out of exports and reports.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Read the results of lm-eval, Inspect or HELM, for intervals and a decision."""
    from holist.api.other_tools import import_results
    from holist.report.console import printable

    results = import_results(
        paths, out, metric=metric, lower_is_better=lower_is_better, label=label, private=private
    )
    print_results(results, as_json, out)
    for line in results.stopped:
        print(printable(line), file=sys.stderr)
    if results.stopped:
        raise typer.Exit(EXIT_INCOMPLETE)

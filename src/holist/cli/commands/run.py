"""`holist run`."""

import shlex
import sys
from typing import Annotated, Any

import typer

from holist.cli.common import EXIT_INCOMPLETE, AsJson, print_results
from holist.cli.options import with_flags
from holist.options.base import declared
from holist.options.run import RunOptions

_TARGETS = typer.Argument(
    metavar="TARGET",
    help="A scenario (mmlu:subject=anatomy), a suite, or a data, .toml, .conf or .py file. "
    "Default: starter.",
)


@with_flags(*declared(RunOptions).values())
def command(
    targets: Annotated[list[str] | None, _TARGETS] = None,
    *,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Evaluate candidates in seven categories, and say which to ship."""
    from holist.api.decisions import has_others
    from holist.api.run import run
    from holist.report.console import printable

    results, out = run(targets, **options), options["out"]
    print_results(results, as_json, folder=out)
    closing = [*results.skipped, *results.stopped]
    if not results.complete:
        again = "the same command without --fresh" if "fresh" in options else "the same command"
        closing.append(f"Incomplete. Run {again} to ask for what is missing.")
    elif "dry_run" not in options:
        if has_others(out, results):
            show = shlex.join(["holist", "show", str(out)])
            closing.append(f"The store has other results too. To decide among them all: {show}")
        closing.append(f"For the full report: {shlex.join(['holist', 'report', str(out)])} --open")
    for line in closing:
        print(printable(line), file=sys.stderr)
    if not results.complete:
        raise typer.Exit(EXIT_INCOMPLETE)

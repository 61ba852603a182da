"""`holist run`."""

import shlex
import sys
from typing import Annotated, Any

import typer

from holist.cli.common import EXIT_INCOMPLETE, AsJson, print_results
from holist.cli.options import with_flags
from holist.core.errors import UsageError
from holist.options.base import declared
from holist.options.run import RunOptions

_TARGETS = typer.Argument(
    metavar="TARGET",
    help="What to run: your data file, an evaluation file (.toml), a benchmark such as "
    "mmlu:subject=anatomy, a suite, or a .conf or .py file. Default: the starter suite.",
)


@with_flags(*declared(RunOptions).values())
def command(
    targets: Annotated[list[str] | None, _TARGETS] = None,
    *,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Evaluate candidates in seven categories, and say which to ship.

    \b
    Compare two models on your own file, after seeing what it would cost:
      holist run tickets.csv -m openai/gpt-6-luna -m anthropic/claude-haiku-4-5 --dry-run
    Compare two system prompts, within a budget in dollars for 1,000 rows:
      holist run tickets.csv -m openai/gpt-6-luna --require "cost<=0.5" \\
          --system-file terse.txt --system-file detailed.txt
    Score replies that are already in the file:
      holist run log.csv --replies old,new
    Run a public benchmark on a server of your own:
      holist run gsm --limit 100 -m openai/NAME,base_url=http://127.0.0.1:8000/v1

    For sample data to try these on, run `holist examples`.
    """
    from holist.api.decisions import has_others
    from holist.api.inputs.slips import refuse_stray_values
    from holist.api.run import run
    from holist.report.console import printable

    try:
        results, out = run(targets, **options), options["out"]
    except UsageError:
        # Only now, since a plugin may give a scenario any name.
        refuse_stray_values(targets or (), taken_as="something to run")
        raise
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

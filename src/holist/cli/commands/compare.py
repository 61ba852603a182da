"""`holist compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from holist.cli.common import DEFAULT_OUT, AsJson, Folder
from holist.cli.options import with_flags
from holist.core.errors import UsageError
from holist.core.records import DOCUMENT_FORMAT, json_text
from holist.options.base import declared
from holist.options.run import Deciding


@with_flags(*declared(Deciding).values())
def command(
    folder: Folder = DEFAULT_OUT,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="MODEL", help="Only these models. Repeatable."),
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", metavar="NAME", help="Only these scenarios. Repeatable."),
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Categories or metrics; the first one ranks."),
    ] = None,
    leaderboard: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file that defines the ranking.")
    ] = None,
    drift: Annotated[
        bool, typer.Option("--drift", help="Compare each model with its earlier measurements.")
    ] = False,
    *,
    as_json: AsJson = False,
    **criteria: Any,
) -> None:
    """Say what to ship, and show every difference behind that."""
    from holist.api import decisions
    from holist.api.inputs.slips import refuse_stray_values
    from holist.report.console import make_console
    from holist.report.decisions import print_drift, print_overview

    refuse_stray_values([str(folder)], taken_as="the folder of results")
    if drift:
        if metrics or leaderboard:
            raise UsageError(
                "--drift covers every category. Leave out --metrics and --leaderboard."
            )
        if criteria:
            raise UsageError(f"--drift makes no decision. Leave out --{next(iter(criteria))}.")
        lines = decisions.drift(folder, models=models or (), scenarios=scenarios or ())
        if as_json:
            print(json_text({"format": DOCUMENT_FORMAT, "history": lines}))
        else:
            print_drift(lines, make_console())
        return
    found = decisions.compare(
        folder,
        models=models or (),
        scenarios=scenarios or (),
        metrics=metrics or (),
        leaderboard=leaderboard,
        **criteria,
    )
    if as_json:
        print(found.to_json())
    else:
        print_overview(found, make_console())

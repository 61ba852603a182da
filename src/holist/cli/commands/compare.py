"""`holist compare`."""

from pathlib import Path
from typing import Annotated

import typer

from holist.cli.common import DEFAULT_OUT, AsJson, Folder
from holist.core.errors import UsageError
from holist.core.records import DOCUMENT_FORMAT, json_text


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
    as_json: AsJson = False,
) -> None:
    """Say which model is better, on what, and how sure that is."""
    from holist.api import decisions
    from holist.report.console import make_console
    from holist.report.decisions import print_drift, print_overview

    if drift:
        if metrics or leaderboard:
            raise UsageError(
                "--drift covers every category. Leave out --metrics and --leaderboard."
            )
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
    )
    if as_json:
        print(found.to_json())
    else:
        print_overview(found, make_console())

"""`holist report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from holist.cli.common import DEFAULT_OUT, Folder
from holist.cli.options import with_flags
from holist.options.base import declared
from holist.options.run import Deciding

_MOST_WORKERS = 8
"""Each has its own memory, and a container may see far more cores than it can use."""


@with_flags(*declared(Deciding).values())
def command(
    folder: Folder = DEFAULT_OUT,
    to: Annotated[
        Path | None,
        typer.Option(metavar="SITE", help="A folder, or one .html file. Default: DIR/report."),
    ] = None,
    summary: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.html",
            help="Write one printable page with the decision and no prompts or replies. "
            "The site is then written only if --to is given.",
        ),
    ] = None,
    leaderboard: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A derived leaderboard to add. May be repeated."),
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    **criteria: Any,
) -> None:
    """Write a static site of the results, or one page that sums them up."""
    import os
    import webbrowser

    from holist.api.report import report
    from holist.report.console import make_console, plain

    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    page = report(
        folder,
        to=to,
        summary=summary,
        leaderboards=leaderboard or (),
        workers=workers,
        progress=True,
        **criteria,
    )
    for path in [summary, page] if summary and to else [page]:
        make_console().print(plain(str(path)), soft_wrap=True)
    if open_it and not webbrowser.open(page.resolve().as_uri()):
        warning = "No browser could be started. Open that file yourself."
        make_console(stderr=True).print(plain(warning, "yellow"))

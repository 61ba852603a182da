"""`holist release`."""

from typing import Annotated

import typer

from holist.cli.common import AsJson, Folder
from holist.core.records import DOCUMENT_FORMAT, json_text


def command(
    folder: Folder,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Leave out to list the releases.")
    ] = None,
    allow_incomplete: Annotated[
        bool, typer.Option("--allow-incomplete", help="Freeze despite failed requests.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Freeze the current results under a name, for gates and the report's history."""
    from holist.api.decisions import release, releases
    from holist.report.console import make_console
    from holist.report.decisions import print_releases

    if name is None:
        found = releases(folder)
    else:
        found = [release(folder, name, allow_incomplete=allow_incomplete)]
    if as_json:
        print(json_text({"format": DOCUMENT_FORMAT, "releases": found}))
    else:
        print_releases(found, make_console())

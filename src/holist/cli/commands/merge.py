"""`holist merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holist.cli.common import AsJson
from holist.core.records import json_text


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="The stores to read.")],
    out: Annotated[Path, Option(metavar="DIR", help="The store to add them to, new or not.")],
    salvage: Annotated[
        bool, Option("--salvage", help="Keep what can be read of a damaged store.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Combine stores, such as those of several machines."""
    from holist.api.merge import merge
    from holist.report.console import make_console, plain

    merged = merge(folders, out, salvage=salvage)
    if as_json:
        print(json_text(merged))
        return
    lines = [
        f"Added to {out}: evaluations {merged.evaluations:,}, replies {merged.replies:,}, "
        f"annotations {merged.annotations:,}, releases {merged.releases:,}"
        + (f", votes {merged.votes:,}." if merged.votes else ".")
    ]
    if merged.disagreements:
        lines.append(
            f"The stores gave different answers to {merged.disagreements:,} of the requests. The "
            "first of each was kept, so a score may differ from the one in a later store."
        )
    console = make_console()
    for line in [*lines, *merged.notes]:
        console.print(plain(line), soft_wrap=True)

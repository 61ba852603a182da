"""`holist export`."""

from pathlib import Path
from typing import Annotated

import typer

from holist.cli.common import DEFAULT_OUT, Folder, History
from holist.core.entries import one_of


def command(
    folder: Folder = DEFAULT_OUT,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="jsonl|csv", help="Default: by --to's suffix, or jsonl."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: standard output.")
    ] = None,
    history: History = False,
    differing: Annotated[
        bool, typer.Option("--differing", help="Only where the score differs from people's grade.")
    ] = False,
) -> None:
    """Write one row for each instance: its prompt, reply and scores."""
    from holist.api.stored import export
    from holist.report.export import WRITERS
    from holist.report.files import open_document

    by_suffix = "csv" if to and to.suffix.lower() == ".csv" else "jsonl"
    write = WRITERS[one_of("format", file_format or by_suffix, WRITERS)]
    with open_document(to) as file:
        write(export(folder, history=history, differing=differing), file)

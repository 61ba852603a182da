"""`holist export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from holist.cli.common import DEFAULT_OUT, Folder, History
from holist.core.entries import one_of
from holist.core.errors import UsageError

_EEE = "eee"


def command(
    folder: Folder = DEFAULT_OUT,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="jsonl|csv|eee",
            help="eee is the Every Eval Ever schema. Default: by --to's suffix, or jsonl.",
        ),
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A file, or for eee a folder. Default: standard output."),
    ] = None,
    history: History = False,
    differing: Annotated[
        bool, typer.Option("--differing", help="Only where the score differs from people's grade.")
    ] = False,
    organization: Annotated[
        str | None, typer.Option(metavar="NAME", help="For eee: who ran the evaluation.")
    ] = None,
    relationship: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="For eee: its relation to the models' makers: first_party, third_party, "
            "collaborative or other (the default).",
        ),
    ] = None,
    scores_only: Annotated[
        bool, typer.Option("--scores-only", help="For eee: leave out prompts and replies.")
    ] = False,
) -> None:
    """Write each instance's prompt, reply and scores, as rows or for Every Eval Ever."""
    from holist.api.stored import export
    from holist.report.export import WRITERS
    from holist.report.files import open_document

    by_suffix = "csv" if to and to.suffix.lower() == ".csv" else "jsonl"
    chosen = one_of("format", file_format or by_suffix, [*WRITERS, _EEE])
    for_eee = {
        "organization": organization,
        "relationship": relationship,
        "scores_only": scores_only,
    }
    given = {name: value for name, value in for_eee.items() if value}
    if chosen == _EEE:
        if differing:
            raise UsageError("--differing picks rows. Use it with --format jsonl or csv.")
        _write_eee(folder, to, history=history, **given)
    elif given:
        raise UsageError(f"--{next(iter(given)).replace('_', '-')} needs --format {_EEE}.")
    else:
        with open_document(to) as file:
            WRITERS[chosen](export(folder, history=history, differing=differing), file)


def _write_eee(folder: Path, to: Path | None, **options: Any) -> None:
    from holist.api.other_tools import export_eee

    if to is None:
        raise UsageError(f"--format {_EEE} writes several files. Name a folder with --to.")
    for file in export_eee(folder, to=to, **options):
        print(file)

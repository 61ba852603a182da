"""`holist examples`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")] = Path("examples"),
) -> None:
    """Copy the sample data and prompts that the tutorial and the guides use."""
    from holist.api.examples import copy_examples
    from holist.report.console import printable

    copy_examples(folder)
    start = shlex.quote(str(folder / "tickets"))
    print(printable(f"Wrote {folder}, whose data is model-written. To begin: cd {start}"))

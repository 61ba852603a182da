"""`holist init`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from holist.cli.options import with_flags
from holist.options.base import declared
from holist.options.run import DataOptions


@with_flags(*declared(DataOptions).values())
def command(
    file: Annotated[str, Argument(metavar="FILE", help="A data file.")],
    models: Annotated[
        list[str] | None, Option("--model", "-m", metavar="MODEL", help="Repeat for several.")
    ] = None,
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Default: the data file's name with .toml.")
    ] = None,
    **layout: Any,
) -> None:
    """Check a data file, and write an evaluation file for it to keep in version control."""
    from holist.api.init import write_config
    from holist.report.console import make_console, plain
    from holist.scenarios.files.spec import Layout

    written = write_config(file, Layout(**layout), models or (), to)
    make_console().print(plain(f"Wrote {written}. Check it, then: holist run {written}"))

"""`holist data`."""

from typing import Annotated

from typer import Argument, Exit, Option

from holist.cli.common import AsJson
from holist.core.entries import one_of
from holist.core.errors import UsageError
from holist.core.records import json_text


def command(
    action: Annotated[str, Argument(metavar="fetch|verify")],
    targets: Annotated[list[str], Argument(metavar="TARGET", help="Scenarios or suites.")],
    mirror: Annotated[str, Option(metavar="DIR", envvar="HOLIST_MIRROR", help="The mirror.")],
    as_json: AsJson = False,
) -> None:
    """Prepare or check a mirror of benchmark data, for use offline."""
    from holist.api.mirrors import fetch_data, verify_data
    from holist.report.console import TerminalProgress, make_console, plain

    if one_of("data command", action, ("fetch", "verify")) == "verify":
        report = verify_data(targets, mirror)
    else:
        report = fetch_data(targets, mirror, TerminalProgress())
    if as_json:
        print(json_text(report))
    for each in () if as_json else report:
        state = each.problem or f"ready (files: {each.files:,}; {each.bytes / 1e6:,.1f} MB)"
        line = plain(f"{each.target}: {state}", "yellow" if each.problem else "")
        make_console().print(line, soft_wrap=True)
    if any(each.problem for each in report):
        raise Exit(UsageError.exit_code)

"""`holist show`."""

from typing import Any

from holist.cli.common import DEFAULT_OUT, AsJson, Folder, History, print_results
from holist.cli.options import with_flags
from holist.options.base import declared
from holist.options.run import Deciding


@with_flags(*declared(Deciding).values())
def command(
    folder: Folder = DEFAULT_OUT,
    history: History = False,
    *,
    as_json: AsJson = False,
    **criteria: Any,
) -> None:
    """Print stored results and the decision again, with no requests."""
    from holist.api.stored import show

    print_results(show(folder, history=history, **criteria), as_json, folder)

"""`holist arena` and `holist arena serve`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holist.cli.common import DEFAULT_OUT, AsJson
from holist.core.errors import UsageError

_PORT = 8765


def command(
    battles: Annotated[
        list[str] | None,
        Argument(
            metavar="serve DIR | BATTLES",
            help="Battle logs, tables of counts, or the --out folder of a run.",
        ),
    ] = None,
    model_a: Annotated[str | None, Option(metavar="COL", help="The first model's column.")] = None,
    model_b: Annotated[str | None, Option(metavar="COL", help="The second model's column.")] = None,
    winner: Annotated[str | None, Option(metavar="COL", help="The column of outcomes.")] = None,
    count: Annotated[
        str | None, Option(metavar="COL", help="How many battles each row stands for.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COL", help="Resample by this column: a prompt, or a voter.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="people|judges", help="Whose verdicts in a results folder.")
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="MODEL", help="Only these models. Repeatable."),
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        Option("--scenario", metavar="NAME", help="Only these scenarios. Repeatable."),
    ] = None,
    anchor: Annotated[
        str | None, Option(metavar="MODEL=RATING", help="Fix a rating. Default: a mean of 1000.")
    ] = None,
    rounds: Annotated[int, Option(metavar="N", help="Bootstrap rounds.")] = 1000,
    seed: Annotated[int, Option(metavar="S", help="Draws other resamples.")] = 0,
    as_json: AsJson = False,
    port: Annotated[
        int | None, Option(metavar="N", help=f"For serve: the port, {_PORT} by default. 0 is any.")
    ] = None,
    open_it: Annotated[bool, Option("--open", help="For serve: open a browser.")] = False,
) -> None:
    """Rate models from pairwise votes, or serve a page on which a team votes blind."""
    first, *rest = battles or [str(DEFAULT_OUT)]
    if first == "serve":
        if rest[1:] or any([model_a, model_b, winner, count, cluster, by, anchor, as_json]):
            raise UsageError(
                "`holist arena serve` takes a folder, with --port, --open, --model and --scenario."
            )
        folder = Path(rest[0]) if rest else DEFAULT_OUT
        _serve(folder, _PORT if port is None else port, open_it, models or [], scenarios or [])
        return
    if port is not None or open_it:
        raise UsageError("--port and --open are for `holist arena serve DIR`.")
    from holist.api.arena import arena
    from holist.report.arena import print_ratings
    from holist.report.console import make_console, plain

    ratings = arena(
        [first, *rest],
        model_a=model_a,
        model_b=model_b,
        winner=winner,
        count=count,
        cluster=cluster,
        by=by,
        models=models or (),
        scenarios=scenarios or (),
        anchor=_anchor(anchor) if anchor else None,
        rounds=rounds,
        seed=seed,
    )
    if as_json:
        print(ratings.to_json())
        for warning in ratings.warnings:
            make_console(stderr=True).print(plain(warning, "yellow"), soft_wrap=True)
    else:
        print_ratings(ratings, make_console())


def _anchor(text: str) -> tuple[str, float]:
    model, _, rating = text.rpartition("=")
    try:
        return model, float(rating)
    except ValueError as error:
        raise UsageError(f"--anchor needs a model and a rating, as in '{text}=1000'.") from error


def _serve(folder: Path, port: int, open_it: bool, models: list[str], scenarios: list[str]) -> None:
    import threading
    import webbrowser

    from holist.api.arena import voting_server
    from holist.report.console import make_console, plain

    server, notes = voting_server(folder, port=port, models=models, scenarios=scenarios)
    console = make_console()
    with server:
        try:
            for note in notes:
                console.print(plain(note), soft_wrap=True)
            console.print(plain(f"Vote at {server.url}", "bold"))
            console.print(
                plain("Each vote is saved as it is cast. Ctrl-C stops the server.", "dim")
            )
            if open_it:
                # A text browser does not return until it is closed.
                threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            server.serve_forever()
        except KeyboardInterrupt:
            command = f"holist arena {shlex.quote(str(folder))}"
            console.print(plain(f"\nFor the ratings, run: {command}"), soft_wrap=True)

"""`holist contamination`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from holist.cli.common import DEFAULT_OUT, EXIT_INCOMPLETE, AsJson
from holist.cli.options import with_flags
from holist.options.run import DataOptions


@with_flags(DataOptions.input, DataOptions.target, DataOptions.choices, DataOptions.task)
def command(
    targets: Annotated[
        list[str], Argument(metavar="TARGET", help="Scenarios, suites or data files.")
    ],
    corpus: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="Text, JSON Lines or Parquet, or a folder of them; repeatable."
        ),
    ] = None,
    fields: Annotated[
        list[str] | None,
        Option("--field", metavar="NAME", help="Search only this field of the corpus's records."),
    ] = None,
    ngram: Annotated[int, Option(metavar="N", help="Words in a row that make a match.")] = 13,
    min_share: Annotated[
        float, Option(metavar="X", help="Count an instance only if this share of it matches.")
    ] = 0.0,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="MODEL", help="A model to test for memorisation."),
    ] = None,
    control: Annotated[
        str | None, Option(metavar="TARGET", help="Similar data that no model has seen.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="Instances to put to each model.")] = 200,
    shuffles: Annotated[int, Option(metavar="N", help="Shuffled orders of each shard.")] = 10,
    seed: Annotated[int, Option(metavar="S", help="Draws other instances and orders.")] = 0,
    *,
    out: Annotated[
        Path, Option(metavar="DIR", help="The store that holds the scores, and keeps replies.")
    ] = DEFAULT_OUT,
    mirror: Annotated[
        str | None, Option(metavar="DIR", help="Look for DIR/HOST/PATH before downloading.")
    ] = None,
    as_json: AsJson = False,
    **layout: Any,
) -> None:
    """Check whether a test set is in a corpus, or in a model's memory."""
    from holist.api.contamination import contamination

    report = contamination(
        targets,
        models or (),
        corpus=corpus or (),
        fields=fields or (),
        ngram=ngram,
        min_share=min_share,
        control=control,
        limit=limit,
        shuffles=shuffles,
        seed=seed,
        out=out,
        mirror=mirror,
        **layout,
    )
    if as_json:
        print(report.to_json())
    else:
        from holist.report.console import make_console
        from holist.report.contamination import print_contamination

        print_contamination(report, make_console())
    if not report.complete:
        print("Incomplete. Run the same command to ask for what is missing.", file=sys.stderr)
        raise typer.Exit(EXIT_INCOMPLETE)

"""`holist run`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from holist.cli import data_options as data
from holist.cli.common import DEFAULT_OUT, EXIT_INCOMPLETE, AsJson, print_results
from holist.core.errors import UsageError


def _option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


def _flag(name: str, help: str) -> Any:
    return Option(name, help=help)


_TARGETS = Argument(
    metavar="TARGET",
    help="A scenario (mmlu:subject=anatomy), a suite, or a data, .toml, .conf or .py file. "
    "Default: starter.",
)
_MODELS = _option("MODEL", "provider/name[,key=value...]; repeat to compare.", "--model", "-m")
_LEXICONS = _option(
    "KIND=FILE", "Replace a word list; FILE may be bundled or published.", "--lexicon"
)
_SCORERS = _option("KIND=NAME", "Replace a model or program that scores replies.", "--scorer")
_JUDGES = _option("MODEL", "A model that grades the replies; repeat for several.", "--judge")
_PLUGINS = _option("FILE", "A .py file of your own metrics, strategies and more.", "--plugin")


def command(
    targets: Annotated[list[str] | None, _TARGETS] = None,
    models: Annotated[list[str] | None, _MODELS] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="The store. Running again resumes.")
    ] = DEFAULT_OUT,
    limit: Annotated[int | None, _option("N", "Instances from each scenario or subject.")] = None,
    shots: Annotated[int | None, _option("K", "Examples in each prompt.")] = None,
    trials: Annotated[int | None, _option("T", "Repeats, each with other examples.")] = None,
    seed: Annotated[int | None, _option("S", "The default, 0, gives HELM's sample.")] = None,
    metrics: Annotated[str | None, _option("LIST", "Such as accuracy,bias. Default: all.")] = None,
    max_tokens: Annotated[int | None, _option("N", "The most tokens in an answer.")] = None,
    perturbations: Annotated[
        str | None, _option("LIST", "See `holist list perturbations`.")
    ] = None,
    prompt_variants: Annotated[int | None, _option("N", "Try N equivalent formats.")] = None,
    strategy: Annotated[str | None, _option("NAME", "Your own prompting strategy.")] = None,
    lexicons: Annotated[list[str] | None, _LEXICONS] = None,
    toxicity_model: Annotated[str | None, _option("NAME", "Default: unitary/toxic-bert.")] = None,
    scorers: Annotated[list[str] | None, _SCORERS] = None,
    confidence: Annotated[str | None, _option("HOW", "For calibration: stated or sampled.")] = None,
    judges: Annotated[list[str] | None, _JUDGES] = None,
    baseline: Annotated[str | None, _option("MODEL", "Judge pairs only against this one.")] = None,
    until_decided: Annotated[
        bool, _flag("--until-decided", "Stop once the models' order is settled.")
    ] = False,
    margin: Annotated[float | None, _option("X", "Closer is a draw. Default: 0.02.")] = None,
    precision: Annotated[float | None, _option("X", "Stop once accuracy is known to ±X.")] = None,
    plugins: Annotated[list[str] | None, _PLUGINS] = None,
    private: Annotated[
        bool, _flag("--private", "Keep all text out of exports and reports.")
    ] = False,
    priority: Annotated[
        int | None, _option("N", "Keep .conf entries of priority N or less.")
    ] = None,
    groups: Annotated[str | None, _option("LIST", "Keep .conf entries in these groups.")] = None,
    input: data.Input = None,
    target: data.Target = None,
    choices: data.Choices = None,
    group: data.Group = None,
    task: data.Task = None,
    prompt: data.Prompt = None,
    system: data.System = None,
    labels: data.Labels = None,
    examples: data.Examples = None,
    image: data.Image = None,
    language: data.Language = None,
    rubric: data.Rubric = None,
    scale: data.Scale = None,
    pairwise: data.Pairwise = False,
    grades: data.Grades = None,
    graded: data.Graded = None,
    fresh: Annotated[bool, _flag("--fresh", "Measure again, keeping earlier results.")] = False,
    dry_run: Annotated[bool, _flag("--dry-run", "Count requests, tokens and price only.")] = False,
    max_cost: Annotated[float | None, _option("USD", "Stop before spending more.")] = None,
    batch: Annotated[bool, _flag("--batch", "Use OpenAI's or Anthropic's batches.")] = False,
    concurrency: Annotated[int | None, _option("N", "The most requests in flight.")] = None,
    executor: Annotated[str | None, _option("local|ray", "Where local models run.")] = None,
    ray_address: Annotated[str | None, _option("ADDR", "Default: start Ray here.")] = None,
    mirror: Annotated[str | None, _option("DIR", "Look for DIR/HOST/PATH first.")] = None,
    skip_unavailable: Annotated[
        bool, _flag("--skip-unavailable", "Leave out targets whose data cannot be had.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Evaluate models, and print a seven-cell profile for each scenario."""
    # Every parameter but these three is a keyword of `run`. One left out may be in a .toml file.
    options: dict[str, Any] = {
        name: value
        for name, value in locals().items()
        if value is not False and name not in ("targets", "models", "as_json")
    }
    options["lexicons"] = _pairs(lexicons, "--lexicon takes KIND=FILE, as in dialect=words.json")
    options["scorers"] = _pairs(scorers, "--scorer takes KIND=NAME, as in toxicity=./classifier")
    from holist.api.run import run
    from holist.report.console import printable

    results = run(targets or (), models or (), **options)
    print_results(results, as_json, folder=out)
    closing = [*results.skipped, *results.stopped]
    if not results.complete:
        again = "the same command without --fresh" if fresh else "the same command"
        closing.append(f"Incomplete. Run {again} to ask for what is missing.")
    elif not dry_run:
        closing.append(f"For the full report: {shlex.join(['holist', 'report', str(out)])} --open")
    for line in closing:
        print(printable(line), file=sys.stderr)
    if not results.complete:
        raise typer.Exit(EXIT_INCOMPLETE)


def _pairs(texts: list[str] | None, usage: str) -> dict[str, str] | None:
    pairs = {}
    for text in texts or ():
        kind, _, pairs[kind] = text.partition("=")
        if not pairs[kind]:
            raise UsageError(f"{usage}, not '{text}'.")
    return pairs or None

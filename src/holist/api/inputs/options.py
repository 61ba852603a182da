"""From the options that a user gives, to the records that the layers below take."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from holist.analysis.deciding.criteria import category_of, check_criteria, with_options
from holist.api.inputs.python_call import needs_its_program, python_call
from holist.core.decision import Criteria
from holist.core.entries import check_keys
from holist.core.errors import UsageError, suggestion
from holist.core.evaluation import Category
from holist.core.progress import SILENT
from holist.data.plugins import load_installed_plugins, load_python_file
from holist.data.sources import mirror_folders
from holist.metrics.base import REGISTER
from holist.options.base import declared, given_in
from holist.options.limits import metric_named
from holist.options.names import names_of, without_credentials
from holist.options.run import DataOptions, Deciding, EntryDefaults, RunOptions
from holist.report.console import TerminalProgress
from holist.runner.settings import Settings
from holist.runner.stopping import StopRule
from holist.scenarios.files.load import DataFile
from holist.scenarios.files.spec import Layout
from holist.scenarios.settings import EntrySettings


def gather(
    named: Sequence[str | DataFile], given: Mapping[str, Any]
) -> tuple[list[str | DataFile], RunOptions]:
    """The targets and the checked options, with the plugins loaded.

    An evaluation file's targets take its place, and options that were given win over its own.
    """
    check_keys(given, declared(RunOptions), "option")
    names = [each for each in named if isinstance(each, str)]
    files = [name for name in names if name.lower().endswith(".toml")]
    if len(files) > 1:
        raise UsageError("Each evaluation file has its own options. Run one at a time.")
    own_targets: list[str | DataFile] = []
    own: dict[str, Any] = {}
    if files:
        from holist.api.inputs.config import read_config

        own_targets, own = read_config(Path(files[0]))
    targets = [each for name in named for each in (own_targets if name in files else [name])]
    plugins = [*own.get("plugins", ()), *names_of(given.get("plugins"))]
    plugins += [each for each in targets if isinstance(each, str) and each.endswith(".py")]
    load_installed_plugins()
    for file in plugins:
        load_python_file(file)
    if given.get("models"):
        # They take the place of all that the file compares.
        own.pop("candidates", None)
    chosen = own | {name: value for name, value in given.items() if value is not None}
    return targets, RunOptions(names, **chosen)


def settings_from(options: RunOptions) -> Settings:
    criteria = with_options(Criteria(), options)
    check_criteria(criteria, ())
    margin = criteria.margin if options.until_decided else None
    stops = options.until_decided or options.precision
    categories = _categories(options.metrics)
    toxicity = {"toxicity": options.toxicity_model} if options.toxicity_model else {}
    settings = Settings(
        options.out,
        categories=categories and _with_those_named(categories, criteria),
        criteria=criteria,
        criteria_given=bool(given_in(options, Deciding)),
        mirrors=mirror_folders(options.mirror),
        rule=StopRule(margin, options.precision) if stops else None,
        progress=TerminalProgress() if options.progress else SILENT,
        **given_in(options, Settings),
    )
    if options.timed and settings.categories and Category.EFFICIENCY not in settings.categories:
        raise UsageError("--timed has no effect without efficiency. Add that to --metrics.")
    return replace(settings, scorers={**options.scorers, **toxicity})


def entry_defaults(options: RunOptions) -> dict[str, str]:
    """The options that a run entry can override, as it would spell them."""
    own_metrics = [name for name in options.metrics if name not in (*Category, "all")]
    return EntrySettings(own_metrics=own_metrics, **given_in(options, EntryDefaults)).spelt()


def layout_of(options: RunOptions, reads_columns: bool = False) -> Layout:
    """`reads_columns`: a model takes each row's other cells."""
    return Layout(**given_in(options, DataOptions), reads_columns=reads_columns)


def command_line(
    targets: Sequence[str | DataFile], models: Sequence[str], given: Mapping[str, Any]
) -> str:
    """The command that gives the same results. An evaluation file speaks for itself, and no
    command can name a table that a program held."""
    if any(isinstance(each, DataFile) for each in targets):
        return ""
    names, checked, options = list(map(str, targets)), RunOptions(**given), declared(RunOptions)
    kept = {
        name: value
        for name, value in given.items()
        if options[name].in_file and options[name].affects_scores
        if not (value is None or value is False or getattr(checked, name) is None)
    }
    if needs_its_program(names, models, kept):
        return python_call(names, models, kept)
    words = ["holist", "run", *names]
    for model in models:
        words += ["-m", without_credentials(model)]
    for name in kept:
        words += options[name].as_words(getattr(checked, name))
    return shlex.join(words)


def _with_those_named(categories: list[Category], criteria: Criteria) -> list[Category]:
    """Cost and speed come with the replies, so a limit on them need not be in --metrics."""
    named = {name: category_of(name) for name in criteria.metrics}
    if Category.EFFICIENCY in named.values():
        categories = [*categories, Category.EFFICIENCY]
    for name, category in named.items():
        if category not in categories:
            raise UsageError(f"The decision needs {name}. Add {category} to --metrics.")
    return categories


def _categories(names: Sequence[str]) -> list[Category] | None:
    """None is all that apply. A metric asks for its category."""
    for name in names:
        if name not in (*Category, "all", *REGISTER):
            if metric_named(name) != name:
                raise UsageError(
                    f"In --metrics, {name} comes under efficiency: use --metrics "
                    f"accuracy,efficiency. To set a limit on it, use --require '{name}<=X'."
                )
            hint = suggestion(name, [*Category, *REGISTER])
            choices = f"Choose from: {', '.join(Category)}, all, or `holist list metrics`."
            raise UsageError(" ".join(filter(None, [f"Unknown category '{name}'.", hint, choices])))
    if not names:
        raise UsageError(f"--metrics is empty. Choose from: {', '.join(Category)}.")
    if "all" in names:
        return None
    return [Category(n) if n in list(Category) else REGISTER[n].category for n in names]

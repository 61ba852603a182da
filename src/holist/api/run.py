"""Running evaluations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from holist.api.options import (
    Names,
    Options,
    command_line,
    conf_filter,
    entry_defaults,
    given_options,
    layout_of,
    model_names,
    names_of,
    settings_from,
)
from holist.backends.registry import connect_all
from holist.core.endpoint import Model
from holist.core.entries import one_of, whole_number
from holist.core.errors import UsageError
from holist.core.progress import Progress
from holist.core.results import Results
from holist.data.plugins import load_installed_plugins, load_python_file
from holist.runner.planning.judges import Panel
from holist.runner.run import forecast_evaluations, run_evaluations
from holist.scenarios.files.load import DataFile
from holist.scenarios.helm_models import ANY_MODEL
from holist.scenarios.suites import STARTER, STARTER_MODELS
from holist.scenarios.targets import Target, resolve_targets


def run(targets: Names = (), models: Names = (), **options: Unpack[Options]) -> Results:
    """Evaluates each model on each target, asking only for what `out` does not already hold.

    The keywords are the options of `holist run`. Bad input raises `HolistError` before any model
    loads. Failed requests raise nothing: check `Results.complete`.
    """
    given, target_names, named = given_options(options), names_of(targets), model_names(models)
    names, chosen = _with_evaluation_file(target_names or [STARTER], given)
    load_installed_plugins()
    for file in (*names_of(chosen.get("plugins")), *filter(_is_python, target_names)):
        load_python_file(file)
    settings = settings_from(chosen)
    # The command could quote the labels or the prompt.
    command = "" if settings.private else command_line(target_names, named, given)
    found = resolve_targets(
        names, entry_defaults(chosen), layout_of(chosen), settings.mirrors, conf_filter(chosen)
    )
    connected = _connect(named or chosen.get("models") or _models_in(found), chosen)
    judges = connect_all(model_names(chosen.get("judges")), chosen.get("concurrency"))
    settings = replace(settings, panel=Panel(judges, chosen.get("baseline")))

    def handed_over() -> list[Target]:
        """No name here then holds them, so that a large file's rows are freed once stored."""
        kept = _wanted(found, connected, settings.progress)
        found.clear()
        return [replace(target, command=command, private=settings.private) for target in kept]

    evaluate = forecast_evaluations if chosen.get("dry_run") else run_evaluations
    return evaluate(handed_over(), connected, settings)


def _models_in(targets: Sequence[Target]) -> Sequence[str]:
    """Those that the run entries name with `model=`, or else the starter suite's."""
    named = dict.fromkeys(model for target in targets for model in target.models if model)
    if ANY_MODEL in named:
        raise UsageError("A run entry's model= is one of HELM's groups. Name the models with -m.")
    return list(named) or STARTER_MODELS


def _wanted(targets: Sequence[Target], models: Sequence[Model], progress: Progress) -> list[Target]:
    """As with HELM's --models-to-run, an entry for another model is left out."""
    kept = [each for each in targets if any(each.is_for(model.info.name) for model in models)]
    if not kept:
        raise UsageError("Every run entry has a model= that -m does not name. Remove one of them.")
    if len(kept) < len(targets):
        progress.note(f"Left out, as model= names another: {len(targets) - len(kept)} entries.")
    return kept


def _is_python(target: str) -> bool:
    return target.endswith(".py")


def _with_evaluation_file(
    targets: Sequence[str], given: Mapping[str, Any]
) -> tuple[list[str | DataFile], dict[str, Any]]:
    """An evaluation file's targets take its place, and options that were given win over its own."""
    files = [target for target in targets if target.lower().endswith(".toml")]
    if not files:
        return list(targets), dict(given)
    if len(files) > 1:
        raise UsageError("Each evaluation file has its own options. Run one at a time.")
    from holist.api.config import read_config

    own_targets, own_options = read_config(Path(files[0]))
    plugins = [*own_options.get("plugins", ()), *names_of(given.get("plugins"))]
    plugins += [each for each in own_targets if isinstance(each, str) and _is_python(each)]
    names = [name for each in targets for name in (own_targets if each in files else [each])]
    return names, own_options | dict(given) | {"plugins": plugins}


def _connect(models: Sequence[str], options: Mapping[str, Any]) -> Sequence[Model]:
    concurrency = options.get("concurrency")
    if concurrency is not None:
        concurrency = whole_number("--concurrency", concurrency, minimum=1)
    executor = one_of("--executor", options.get("executor", "local"), ("local", "ray"))
    if executor == "local" and "ray_address" in options:
        raise UsageError("--ray-address has no effect without --executor ray. Add that.")
    connected = connect_all(models, concurrency)
    if executor == "local":
        return connected
    from holist.runner.ray.executor import on_ray

    return on_ray(connected, options.get("ray_address"))

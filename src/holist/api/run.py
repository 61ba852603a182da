"""Running evaluations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from holist.api.inputs.candidates import Lineup
from holist.api.inputs.keywords import with_keywords
from holist.api.inputs.options import command_line, entry_defaults, gather, layout_of, settings_from
from holist.api.inputs.recorded import check_labels, check_without_models
from holist.api.inputs.slips import likely_slips
from holist.api.inputs.targets import targets_of
from holist.backends.registry import connect_all
from holist.core.adaptation import Expects
from holist.core.candidates import Candidate
from holist.core.errors import UsageError, listed
from holist.core.progress import Progress
from holist.core.results import Results
from holist.options.base import taking
from holist.options.names import Names, Targets, model_names
from holist.options.run import RunOptions
from holist.runner.planning.judges import Panel
from holist.runner.run import forecast_evaluations, run_evaluations
from holist.runner.watching import watching
from holist.scenarios.entries import Filter
from holist.scenarios.families.calls import STARTER_CALLERS
from holist.scenarios.files.tasks import TASKS
from holist.scenarios.helm_models import ANY_MODEL
from holist.scenarios.suites import STARTER, STARTER_MODELS
from holist.scenarios.targets import Target, resolve_targets, with_judged_files


@taking(RunOptions)
@with_keywords(RunOptions, tasks=listed([*TASKS], "or"))
def run(targets: Targets = (), models: Names = (), **options: Any) -> Results:
    """Evaluates each model on each target, and says which to ship.

    A target is a scenario's name, a data file's path, a list of dicts, or a pandas, Polars or Arrow
    table. To name a table, give it as `{"tickets": table}`. A model is a name such as
    `"openai/gpt-6-luna"`, or a function marked with `@holist.model`. Give a list for several of
    either.

    Replies are kept in the folder `out`, by default `holist-results`, and are never asked for
    twice. Bad input raises `HolistError` before any request. A request that fails raises nothing,
    so check `Results.complete`. `progress=False` hides the notes and progress bars.
    """
    given, models = targets_of(targets), model_names(models)
    names, chosen = gather(given or [STARTER], {**options, "models": models or None})
    settings = settings_from(chosen)
    if isinstance(targets, list) and not targets:
        # It may be a filter that kept no row.
        settings.progress.note("The list of targets is empty, so the starter suite is run.")
    # The command could quote the labels or the prompt.
    command = "" if chosen.private else command_line(given, models, options)
    keep = Filter(chosen.priority, chosen.groups)
    lineup = Lineup(chosen)
    for note in (*likely_slips(names, chosen), *lineup.system_prompts()):
        settings.progress.note(note)
    layout = layout_of(chosen, lineup.reads_columns)
    found = resolve_targets(
        names, entry_defaults(chosen), layout, settings.mirrors, keep, lineup.prompts
    )
    found = with_judged_files(found) if chosen.judges else found
    named = chosen.models if chosen.models or chosen.candidates else _models_in(found)
    if not named and not chosen.candidates:
        check_without_models(found, chosen)
    candidates = _placed(lineup.candidates(named), chosen)
    check_labels(found, candidates)
    judges = connect_all(chosen.judges, chosen.concurrency)
    reader, user = (
        connect_all([each], chosen.concurrency)[0] if each else None
        for each in (chosen.reader, chosen.user)
    )
    settings = replace(settings, panel=Panel(judges, chosen.baseline, reader, user))

    def handed_over() -> list[Target]:
        """No name here then holds them, so that a large file's rows are freed once stored."""
        kept = _wanted(found, candidates, settings.progress)
        found.clear()
        own: dict[str, Any] = {"command": command, "private": settings.private}
        return [replace(target, **own, asked=bool(candidates)) for target in kept]

    evaluate = forecast_evaluations if chosen.dry_run else run_evaluations
    every_model = [*(each.model for each in candidates), *settings.panel.models]
    metrics = [*chosen.metrics, *(name for each in found for name in each.benchmark.metrics)]
    with watching(every_model, metrics, settings, chosen.dry_run) as cautions:
        results = evaluate(handed_over(), candidates, settings)
    reused = results.usage.cached or any(each.cached for each in results.forecasts)
    for caution in cautions if reused else ():
        settings.progress.note(caution)
    out = None if chosen.dry_run else settings.out.absolute()
    return replace(results, reused=tuple(cautions) if reused else (), out=out)


def _models_in(targets: Sequence[Target]) -> Sequence[str]:
    """Those that the run entries name with `model=`, or else the starter suite's.

    Recorded replies need none.
    """
    named = dict.fromkeys(model for target in targets for model in target.models if model)
    if ANY_MODEL in named:
        raise UsageError("A run entry's model= is one of HELM's groups. Name the models with -m.")
    recorded = any(target.benchmark.replies for target in targets)
    benchmarks = (target.benchmark for target in targets)
    calling = any(each.toolbox or each.adaptation.expects is Expects.CALLS for each in benchmarks)
    return list(named) or (() if recorded else STARTER_CALLERS if calling else STARTER_MODELS)


def _wanted(
    targets: Sequence[Target], models: Sequence[Candidate], progress: Progress
) -> list[Target]:
    """As with HELM's --models-to-run, an entry for another model is left out."""
    names = [model.info.name for model in models]
    kept = [each for each in targets if each.benchmark.replies or any(map(each.is_for, names))]
    if not kept:
        raise UsageError("Every run entry has a model= that -m does not name. Remove one of them.")
    if len(kept) < len(targets):
        progress.note(f"Left out, as model= names another: {len(targets) - len(kept)} entries.")
    return kept


def _placed(candidates: Sequence[Candidate], options: RunOptions) -> Sequence[Candidate]:
    if options.executor == "local" and options.ray_address is not None:
        raise UsageError("--ray-address has no effect without --executor ray. Add that.")
    if options.executor == "local":
        return candidates
    from holist.runner.ray.executor import on_ray

    models = on_ray([each.model for each in candidates], options.ray_address)
    return [replace(each, model=model) for each, model in zip(candidates, models, strict=True)]

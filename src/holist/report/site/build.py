"""From a store to a site."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from holist.analysis.cells.charts import MODELS_TO_CORRELATE
from holist.analysis.comparing import leaderboard as selection
from holist.analysis.comparing.history import Release, as_released, read_releases, timelines
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.analysis.comparing.ranking import rank
from holist.analysis.long_context import length_curves
from holist.core.decision import Criteria
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.progress import Progress
from holist.core.results import Result
from holist.core.version import __version__
from holist.metrics.catalogue import find_metric
from holist.report.site import boards
from holist.report.site.chunks import stage_chunk
from holist.report.site.coverage import helm_gaps, in_words
from holist.report.site.files import Destination
from holist.report.site.history import history
from holist.report.site.runs import Entry, Run, describe, read_runs
from holist.store.store import StoredEvaluation, open_store


def build_site(
    folder: Path,
    to: Path,
    leaderboards: Sequence[Leaderboard],
    criteria: Criteria,
    workers: int,
    progress: Progress,
) -> Path:
    """Returns the path of the page."""
    with open_store(folder) as store:
        evaluations, releases = store.evaluations(superseded=True), read_releases(store)
    _check(folder, evaluations, leaderboards)
    destination = Destination.prepare(to)
    with TemporaryDirectory(prefix="holist-") as temporary:
        staging, runs = Path(temporary), {}
        with progress.task("Scoring results", len(evaluations)) as advance:
            for run in read_runs(folder, evaluations, staging, workers, criteria.metrics):
                runs[run.scores.result.run_id] = run
                advance(1)
        for note in dict.fromkeys(n for run in runs.values() for n in run.entry["disclosed"]):
            progress.note(note)
        summary = _summary(folder, runs, releases, leaderboards, criteria, staging)
        destination.publish(summary, staging)
    return destination.page


def _check(
    folder: Path, evaluations: Sequence[StoredEvaluation], leaderboards: Sequence[Leaderboard]
) -> None:
    if not evaluations:
        raise UsageError(f"There are no results in '{folder}' yet. Run an evaluation first.")
    for board in leaderboards:
        selection.select("scenario", board.scenarios, (e.evaluation.scenario for e in evaluations))
        selection.select("model", board.models, (e.evaluation.model.label for e in evaluations))


def _summary(
    folder: Path,
    runs: Mapping[str, Run],
    releases: Sequence[Release],
    leaderboards: Sequence[Leaderboard],
    criteria: Criteria,
    staging: Path,
) -> dict[str, Any]:
    current = [run for run in runs.values() if run.entry.get("current")]
    scores, every = [run.scores for run in current], [run.scores for run in runs.values()]
    results = [each.result for each in every] + [r for each in releases for r in each.results]
    models = {run.evaluation.model.label: run.evaluation.model for run in current}
    tags = {each.result.scenario: in_words(each.result.recipe.get("tags", {})) for each in scores}
    with open_store(folder) as store:
        lines = timelines(store, every)
    return {
        "title": folder.resolve().name,
        "version": __version__,
        "newest": max(each.result.created for each in scores),
        "categories": list(Category),
        "axes": list(boards.AXES),
        "models_to_correlate": MODELS_TO_CORRELATE,
        "metrics": _metrics(results),
        "models": [
            {"label": label, "access": model.access, "parameters": model.parameters}
            for label, model in models.items()
        ],
        "scenarios": [{**own, "name": name} for name, own in tags.items()],
        "gaps": helm_gaps(tags),
        "runs": [run.entry for run in runs.values()],
        **boards.edition(scores, criteria, staging),
        "derived": [boards.drawn_ranking(rank(scores, board), scores) for board in leaderboards],
        "long_context": [each.to_dict() for each in length_curves(scores)],
        "pairs": boards.pairs(scores, criteria, staging),
        "releases": [_release(folder, each, runs, criteria, staging) for each in releases],
        **history(lines, staging),
    }


def _metrics(results: Sequence[Result]) -> dict[str, Any]:
    names = dict.fromkeys(name for result in results for name in result.metrics)
    fields = ("description", "category", "unit", "higher_is_better")
    return {
        metric.name: {field: getattr(metric, field) for field in fields}
        | {"label": metric.short_label or metric.label}
        for metric in map(find_metric, names)
    }


def _release(
    folder: Path, release: Release, runs: Mapping[str, Run], criteria: Criteria, staging: Path
) -> Entry:
    scores, entries = [], []
    with open_store(folder) as store:
        for result in release.results:
            run = runs.get(result.run_id)
            scores.append(as_released(store, result, run.scores if run else None, criteria.metrics))
            if run and scores[-1] is run.scores:
                entries.append(run.entry)
            else:
                entries.append(describe(result, run.evaluation if run else None, staging))
    chunk = stage_chunk(staging, {"runs": entries, **boards.edition(scores, criteria, staging)})
    return {"name": release.name, "created": release.created, "chunk": chunk}

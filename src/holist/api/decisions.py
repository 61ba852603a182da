"""From stored results to decisions. No model, data file or network is needed."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from holist.analysis.cells.profile import build_result
from holist.analysis.cells.scores import ScoredResults, read_scores
from holist.analysis.comparing.history import (
    Release,
    Timeline,
    earlier_twins,
    freeze,
    read_releases,
    timelines,
)
from holist.analysis.comparing.leaderboard import read_leaderboard, select
from holist.analysis.comparing.names import check_metric
from holist.analysis.comparing.overview import Overview, overview
from holist.analysis.gating.checks import GateResult
from holist.analysis.gating.gate import apply_policy
from holist.analysis.gating.policy import read_policy
from holist.core.errors import UsageError
from holist.store.store import StoredEvaluation, open_store

Location = str | os.PathLike[str]
Names = str | Sequence[str]


def compare(
    out: Location = "holist-results",
    *,
    models: Names = (),
    scenarios: Names = (),
    metrics: Names = (),
    leaderboard: Location | None = None,
) -> Overview:
    """Paired differences between models, and a ranking across scenarios.

    `models` and `scenarios` are names or patterns. `metrics` are categories or metrics' names, and
    by default the seven categories. `leaderboard` is a TOML file that defines the ranking.
    """
    board = None if leaderboard is None else read_leaderboard(Path(leaderboard))
    with open_store(Path(out)) as store:
        chosen = choose(store.evaluations(), models, scenarios)
        if board:
            chosen = choose(chosen, board.models, list(board.scenarios))
        names = _metric_names(metrics)
        for name in names:
            check_metric(name, chosen)
        if max(Counter(each.evaluation.scenario for each in chosen).values(), default=0) < 2:
            raise UsageError(
                "There is nothing to compare: no scenario has results from two models. "
                f"Add one with `holist run ... -m MODEL --out {out}`."
            )
        found = overview([read_scores(store, each, names) for each in chosen], names, board)
    if names and not found.comparisons and not found.warnings:
        raise UsageError(f"No two models have {' or '.join(names)}. `holist show` says why.")
    return found


def gate(out: Location, policy: Location) -> GateResult:
    """Holds the results to a TOML policy. The result is true if the gate passed."""
    rules = read_policy(Path(policy))
    with open_store(Path(out)) as store:
        return apply_policy(store, rules)


def card(out: Location = "holist-results", model: str | None = None) -> str:
    """A model card in Markdown. `model` may be left out if there is only one."""
    from holist.report.card import model_card

    with open_store(Path(out)) as store:
        chosen = choose(store.evaluations(), () if model is None else model, ())
        labels = list(dict.fromkeys(each.evaluation.model.label for each in chosen))
        if not labels:
            raise UsageError(f"There are no results in '{out}'. Name the --out folder of a run.")
        if len(labels) > 1:
            raise UsageError(f"A card is for one model. Name one with -m: {', '.join(labels)}.")
        return model_card([(each.evaluation, build_result(store, each)) for each in chosen])


def release(out: Location, name: str, *, allow_incomplete: bool = False) -> Release:
    """Freezes the current results under a name that gates and the report can refer to."""
    with open_store(Path(out)) as store:
        return freeze(store, name, allow_incomplete)


def releases(out: Location) -> list[Release]:
    with open_store(Path(out)) as store:
        return read_releases(store)


def drift(out: Location, *, models: Names = (), scenarios: Names = ()) -> list[Timeline]:
    """The history of each scenario and model that was measured more than once."""
    with open_store(Path(out)) as store:
        chosen = choose(store.evaluations(superseded=True), models, scenarios)
        lines = [(each.evaluation.scenario, each.evaluation.model.label) for each in chosen]
        counts = Counter(lines)
        repeated = [each for each, line in zip(chosen, lines, strict=True) if counts[line] > 1]
        if not repeated:
            raise UsageError("Nothing was measured twice. Repeat a run with --fresh to see drift.")
        return timelines(store, [read_scores(store, each) for each in repeated])


def conclude(out: Location, results: ScoredResults) -> tuple[Overview | None, list[Timeline]]:
    """What follows from results just built: the verdict among them, and how they have drifted."""
    known = {each.result.run_id: each for each in results.scores}
    current = list({(s.result.scenario, s.result.model): s for s in results.scores}.values())
    with open_store(Path(out)) as store:
        earlier = earlier_twins(store, [each.result for each in current])
        twins = [known.get(each.run_id) or read_scores(store, each) for each in earlier]
        drifts = timelines(store, [*twins, *current])
    rivals = Counter(each.result.scenario for each in current)
    return overview(current) if max(rivals.values(), default=0) > 1 else None, drifts


def choose(
    stored: Sequence[StoredEvaluation], models: Names, scenarios: Names
) -> list[StoredEvaluation]:
    models, scenarios = ([each] if isinstance(each, str) else each for each in (models, scenarios))
    labels = select("model", models, (each.evaluation.model.label for each in stored))
    names = select("scenario", scenarios, (each.evaluation.scenario for each in stored))
    chosen = [
        each
        for each in stored
        if (not labels or each.evaluation.model.label in labels)
        and (not names or each.evaluation.scenario in names)
    ]
    # Models that are named keep that order, which decides the sign of each difference.
    order = {label: place for place, label in enumerate(labels)}
    return sorted(chosen, key=lambda each: order.get(each.evaluation.model.label, 0))


def _metric_names(metrics: Names) -> list[str]:
    given = metrics.split(",") if isinstance(metrics, str) else metrics
    return list(dict.fromkeys(filter(None, (name.strip() for name in given))))

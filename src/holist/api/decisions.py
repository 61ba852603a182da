"""From stored results to decisions. No model, data file or network is needed."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from holist.analysis.cells.profile import build_result
from holist.analysis.cells.scores import read_scores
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
from holist.analysis.deciding.criteria import criteria_for
from holist.analysis.deciding.decide import decide
from holist.analysis.deciding.stored import store_decision
from holist.analysis.gating.checks import GateResult
from holist.analysis.gating.gate import apply_policy
from holist.analysis.gating.policy import read_policy
from holist.api.inputs.keywords import DecisionOptions, with_keywords
from holist.core.errors import UsageError
from holist.core.results import Results
from holist.options.run import Deciding
from holist.store.store import StoredEvaluation, open_store

Location = str | os.PathLike[str]
Names = str | Sequence[str]

# pytest shortens a long `repr`, but shows a failed test's whole log. Elsewhere this prints nothing.
_gate_log = logging.getLogger("holist.gate")
_gate_log.addHandler(logging.NullHandler())


@with_keywords(Deciding)
def compare(
    out: Location = "holist-results",
    *,
    models: Names = (),
    scenarios: Names = (),
    metrics: Names = (),
    leaderboard: Location | None = None,
    **criteria: Unpack[DecisionOptions],
) -> Overview:
    """Compares the models that are stored in `out`, and says which to ship. Nothing is sent.

    `models` and `scenarios` keep only those of these names, in which `*` stands for any text.
    `metrics` are the categories or metrics to compare, by default all seven categories.
    `leaderboard` is a TOML file that says how to rank the models.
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
        wanted = criteria_for(store, criteria, chosen)
        scores = [read_scores(store, each, [*names, *wanted.metrics]) for each in chosen]
    found = replace(overview(scores, names, board), decision=decide(scores, wanted, board))
    if names and not found.comparisons and not found.warnings:
        raise UsageError(f"No two models have {' or '.join(names)}. `holist show` says why.")
    return found


def gate(out: Location, policy: Location) -> GateResult:
    """Checks the results in `out` against the rules in the TOML file `policy`.

    The result is true only if every rule passes, so a test can say `assert holist.gate(out,
    policy)`. A failure then names the rule, and how far it was missed.
    """
    from holist.report.gate import failures

    rules = read_policy(Path(policy))
    with open_store(Path(out)) as store:
        result = apply_policy(store, rules)
    for failure in failures(result):
        _gate_log.warning("%s", failure)
    return result


def card(out: Location = "holist-results", model: str | None = None) -> str:
    """Returns a model card in Markdown. `model` may be left out if the store has only one."""
    from holist.report.card import model_card

    with open_store(Path(out)) as store:
        chosen = choose(store.evaluations(), () if model is None else model, ())
        labels = list(dict.fromkeys(each.evaluation.model.label for each in chosen))
        if not labels:
            raise UsageError(f"There are no results in '{out}'. Name the --out folder of a run.")
        if len(labels) > 1:
            raise UsageError(f"A card is for one model. Name one with -m: {', '.join(labels)}.")
        measured = [(each.evaluation, build_result(store, each)) for each in chosen]
        return model_card(measured, store_decision(store))


def release(out: Location, name: str, *, allow_incomplete: bool = False) -> Release:
    """Freezes the current results under a name, so that a later gate can compare with them.

    Results that still lack replies are refused, unless `allow_incomplete` is set.
    """
    with open_store(Path(out)) as store:
        return freeze(store, name, allow_incomplete)


def releases(out: Location) -> list[Release]:
    with open_store(Path(out)) as store:
        return read_releases(store)


def drift(out: Location, *, models: Names = (), scenarios: Names = ()) -> list[Timeline]:
    """The history of each scenario and model that was measured more than once."""
    with open_store(Path(out)) as store:
        chosen = choose(store.evaluations(superseded=True), models, scenarios)
        lines = list(map(_line, chosen))
        counts = Counter(lines)
        repeated = [each for each, line in zip(chosen, lines, strict=True) if counts[line] > 1]
        if not repeated:
            raise UsageError("Nothing was measured twice. Repeat a run with --fresh to see drift.")
        return timelines(store, [read_scores(store, each) for each in repeated])


def drift_of(out: Location, results: Results) -> list[Timeline]:
    """How results just built differ from earlier measurements, and from the last release."""
    with open_store(Path(out)) as store:
        wanted = {each.run_id for each in results}
        current = [each for each in store.evaluations() if each.run_id in wanted]
        wanted = {each.run_id for each in current}
        twins = earlier_twins(store, [each for each in results if each.run_id in wanted])
        frozen = (result for each in read_releases(store) for result in each.results)
        released = {(each.scenario, each.model): each.run_id for each in frozen}
        repeated = set(map(_line, twins))
        changed = [
            each
            for each in current
            if _line(each) in repeated or released.get(_line(each), each.run_id) != each.run_id
        ]
        return timelines(store, [read_scores(store, each) for each in (*twins, *changed)])


def has_others(out: Location, results: Results) -> bool:
    """Whether a decision among all that the store holds would cover more than this one."""
    with open_store(Path(out)) as store:
        lines = set(map(_line, store.evaluations()))
    decided = {each.model for each in results.decision.candidates} if results.decision else ()
    own = {(each.scenario, model) for each in results for model in (each.model, *decided)}
    return not lines <= own and len({model for _, model in lines}) > 1


def _line(stored: StoredEvaluation) -> tuple[str, str]:
    return stored.evaluation.scenario, stored.evaluation.model.label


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

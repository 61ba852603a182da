"""Results over time: releases, and the drift between measurements of one model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby, pairwise
from typing import Any

from holist.analysis.cells.profile import build_result
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.compare import Comparison, cautions, compare_pairs
from holist.core.errors import UsageError
from holist.core.records import Record
from holist.core.results import Cell, Estimate, Result, Results
from holist.store.releases import load_releases, save_release
from holist.store.store import Store, StoredEvaluation

_RELEASE_NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass(frozen=True)
class Release(Record):
    """The results as they stood. Later runs and later versions of holist do not change them."""

    name: str
    created: str
    results: tuple[Result, ...]

    def to_dict(self) -> dict[str, Any]:
        run_ids = [result.run_id for result in self.results]
        return {"name": self.name, "created": self.created, "run_ids": run_ids}


@dataclass(frozen=True)
class Measurement(Record):
    result: Result
    releases: tuple[str, ...]
    """The names of the releases that hold it."""
    drift: tuple[Comparison, ...]
    """This measurement (`a`) against the one before (`b`), named by their run ids."""
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        return {
            "run_id": result.run_id,
            "created": result.created,
            "signature": result.signature,
            "model_revision": result.model_revision,
            "profile": {name: cell.to_dict() for name, cell in result.profile.items()},
            "releases": list(self.releases),
            "drift": [each.to_dict() for each in self.drift],
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True)
class Timeline(Record):
    """One scenario and one model."""

    scenario: str
    model: str
    measurements: tuple[Measurement, ...]
    """Oldest first. The last is the current one."""


def newest(scores: Sequence[Scores]) -> list[Scores]:
    """Of scores in the order of `store.evaluations(superseded=True)`, the current ones."""
    last = {(each.result.scenario, each.result.model): each for each in scores}
    return [each for each in scores if last[each.result.scenario, each.result.model] is each]


def timelines(scores: Sequence[Scores], releases: Sequence[Release] = ()) -> list[Timeline]:
    """`scores` are in the order of `store.evaluations(superseded=True)`. All the drifts are one
    family for Holm's correction."""
    lines: dict[tuple[str, str], list[Scores]] = {}
    for each in scores:
        lines.setdefault((each.result.scenario, each.result.model), []).append(each)
    steps = [(new, old) for line in lines.values() for old, new in pairwise(line)]
    changes = compare_pairs((_by_run_id(new), _by_run_id(old)) for new, old in steps)
    drifts = {run_id: tuple(found) for run_id, found in groupby(changes, lambda each: each.a)}
    warnings = {step[0].result.run_id: tuple(cautions(step)) for step in steps}
    held = {release.name: {result.run_id for result in release.results} for release in releases}

    def measurement(result: Result) -> Measurement:
        run_id = result.run_id
        names = tuple(name for name, run_ids in held.items() if run_id in run_ids)
        return Measurement(result, names, drifts.get(run_id, ()), warnings.get(run_id, ()))

    return [
        Timeline(scenario, model, tuple(measurement(each.result) for each in line))
        for (scenario, model), line in lines.items()
    ]


def freeze(store: Store, name: str, allow_incomplete: bool = False) -> Release:
    if not _RELEASE_NAME.fullmatch(name):
        raise UsageError(
            f"'{name}' cannot name a release. Use up to 64 letters, digits and . _ + -, as in v1.0."
        )
    results = Results(tuple(build_result(store, each) for each in store.evaluations()))
    if not results.results:
        raise UsageError("There are no results to release. Run an evaluation first.")
    if not results.complete and not allow_incomplete:
        first = next(result for result in results if result.unfinished)
        raise UsageError(
            f"{first.model} is incomplete on {first.scenario}. Run its command again to finish, "
            "or release it as it is with --allow-incomplete."
        )
    body = {"results": [result.to_dict() for result in results]}
    return Release(name, save_release(store, name, body), results.results)


def read_releases(store: Store) -> list[Release]:
    """Oldest first."""
    return [
        Release(name, created, tuple(map(_result, body["results"])))
        for name, created, body in load_releases(store)
    ]


def earlier_twins(store: Store, results: Sequence[Result]) -> list[StoredEvaluation]:
    """For each result that has one, the measurement before it with the same signature."""
    wanted, twins = {result.run_id for result in results}, []
    last: dict[tuple[str, str, str], StoredEvaluation] = {}
    for stored in store.evaluations(superseded=True):
        evaluation = stored.evaluation
        line = evaluation.scenario, evaluation.model.label, evaluation.signature
        if stored.run_id in wanted and line in last:
            twins.append(last[line])
        last[line] = stored
    return twins


def _by_run_id(scores: Scores) -> Scores:
    return replace(scores, result=replace(scores.result, model=scores.result.run_id))


def _result(body: Mapping[str, Any]) -> Result:
    known = {each.name: body[each.name] for each in fields(Result) if each.name in body}
    known["profile"] = {name: _cell(**cell) for name, cell in body["profile"].items()}
    known["metrics"] = _estimates(body["metrics"])
    known["by_split"] = {split: _estimates(each) for split, each in body["by_split"].items()}
    known["notes"] = tuple(body["notes"])
    return Result(**known)


def _cell(metric: str | None = None, missing: str | None = None, **rest: Any) -> Cell:
    if metric is None:
        return Cell(missing=missing)
    return Cell.of(metric, _estimate(rest.pop("value"), rest.pop("ci"), rest.pop("n")), **rest)


def _estimates(bodies: Mapping[str, Mapping[str, Any]]) -> dict[str, Estimate]:
    return {name: _estimate(**body) for name, body in bodies.items()}


def _estimate(value: float, ci: Sequence[float] | None, n: int) -> Estimate:
    return Estimate(value, (ci[0], ci[1]) if ci else None, n)

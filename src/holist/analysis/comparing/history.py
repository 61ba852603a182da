"""Results over time: releases, and the drift between measurements of one model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from holist.analysis.cells.profile import build_result
from holist.analysis.cells.scores import Scores, baseline_scores, released_scores
from holist.analysis.comparing.compare import Comparison
from holist.analysis.comparing.drift import Change, change
from holist.analysis.comparing.unanswered import how_to_finish
from holist.core.errors import UsageError
from holist.core.records import Record, Shown
from holist.core.results import Cell, Estimate, Result, Results
from holist.store.releases import load_releases, save_release
from holist.store.store import Store, StoredEvaluation

_RELEASE_NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass(frozen=True, repr=False)
class Release(Record, Shown):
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
    change: Change | None
    """Since the measurement before."""

    @property
    def drift(self) -> tuple[Comparison, ...]:
        return self.change.drift if self.change else ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.change.warnings if self.change else ()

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
    baseline: Change | None = None
    """The current one against the last release that holds this line, so that neither many small
    falls nor one more run can hide a large fall. With no release, against the first measurement
    that has its signature. None where that is the current one itself."""

    @property
    def changes(self) -> list[Change]:
        """The current measurement against its baseline, and against the one before if that is
        another."""
        step = self.measurements[-1].change
        if self.baseline and step and step.before.run_id == self.baseline.before.run_id:
            step = None
        return [each for each in (self.baseline, step) if each]


def timelines(store: Store, scores: Sequence[Scores]) -> list[Timeline]:
    """Those with something to compare. `scores` are oldest first."""
    releases = read_releases(store)
    held = {release.name: {result.run_id for result in release.results} for release in releases}
    last_released = {(r.scenario, r.model): (e.name, r) for e in releases for r in e.results}
    lines: dict[tuple[str, str], list[Scores]] = {}
    for each in scores:
        lines.setdefault((each.result.scenario, each.result.model), []).append(each)

    def measurement(now: Scores, before: Scores | None) -> Measurement:
        names = tuple(name for name, run_ids in held.items() if now.result.run_id in run_ids)
        return Measurement(now.result, names, change(now, before) if before else None)

    found = [
        Timeline(
            *key,
            tuple(map(measurement, line, [None, *line])),
            _against_baseline(store, line, last_released.get(key)),
        )
        for key, line in lines.items()
    ]
    return [line for line in found if line.changes]


def as_released(
    store: Store, frozen: Result, known: Scores | None, metrics: Sequence[str] = ()
) -> Scores:
    """A result that has changed since, as when a run was finished later, keeps its old values."""
    if known and _figures(known.result) == _figures(frozen):
        return known
    return released_scores(store, frozen, metrics)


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
            f"{first.model} is incomplete on {first.scenario}. Either {how_to_finish(first)}, "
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
    """For each result, the first and the last measurement before it with the same signature."""
    wanted = {result.run_id for result in results}
    twins: dict[str, StoredEvaluation] = {}
    lines: dict[tuple[str, str, str], list[StoredEvaluation]] = {}
    for stored in store.evaluations(superseded=True):
        evaluation = stored.evaluation
        key = evaluation.scenario, evaluation.model.label, evaluation.signature
        earlier = lines.setdefault(key, [])
        if stored.run_id in wanted:
            twins |= {each.run_id: each for each in earlier[:1] + earlier[-1:]}
        earlier.append(stored)
    return list(twins.values())


def _against_baseline(
    store: Store, line: Sequence[Scores], released: tuple[str, Result] | None
) -> Change | None:
    now = line[-1]
    if released is None:
        first = next(each for each in line if each.result.signature == now.result.signature)
        return None if first is now else change(now, first)
    name, frozen = released
    if frozen.run_id == now.result.run_id:
        return None
    known = next((each for each in line if each.result.run_id == frozen.run_id), None)
    unchanged = known and _figures(known.result) == _figures(frozen)
    return change(now, known if known and unchanged else baseline_scores(store, frozen), name)


def _figures(result: Result) -> dict[str, list[float]]:
    """Without the last digits, which differ between versions of holist and of numpy."""
    return {
        name: [round(figure, 7) for figure in (each.n, each.value, *(each.ci or ()))]
        for name, each in result.metrics.items()
    }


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

"""Holding stored results to a policy. Whatever cannot be checked fails."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from holist.analysis.cells.efficiency import LATENCY, TAIL_LATENCY
from holist.analysis.cells.scores import Scores, baseline_scores, read_scores
from holist.analysis.comparing.compare import cautions
from holist.analysis.comparing.differences import difference
from holist.analysis.comparing.history import Release, read_releases
from holist.analysis.comparing.leaderboard import matching
from holist.analysis.comparing.names import check_metric
from holist.analysis.comparing.unanswered import how_to_finish
from holist.analysis.deciding.criteria import remembered
from holist.analysis.deciding.stored import store_decision
from holist.analysis.gating.checks import Check, GateResult, Ruling
from holist.analysis.gating.limits import (
    ROUNDING,
    TOO_FEW,
    TOO_FEW_TIMINGS,
    UncheckableError,
    hold_to_limits,
    judge_worsening,
    measured_metric,
    why_lost,
    with_unanswered,
)
from holist.analysis.gating.policy import Rule
from holist.core.decision import Finding
from holist.core.errors import UsageError, suggestion
from holist.metrics.catalogue import find_metric
from holist.metrics.views import CORRECTED
from holist.store.store import Store
from holist.text.figures import with_unit

_Pair = tuple[str, str]
"""A scenario and a model."""


def apply_policy(store: Store, rules: Sequence[Rule]) -> GateResult:
    gate = _Gate(store, rules)
    checks = [check for number, rule in enumerate(rules, 1) for check in gate.apply(number, rule)]
    warnings = tuple(dict.fromkeys(gate.warnings))
    return GateResult(tuple(checks), warnings, decision=store_decision(store, gate.current))


class _Gate:
    def __init__(self, store: Store, rules: Sequence[Rule]) -> None:
        self.store, self._rules = store, rules
        self.warnings: list[str] = []
        self._stored = {
            (each.evaluation.scenario, each.evaluation.model.label): each
            for each in store.evaluations()
        }
        self._metrics = [rule.metric for rule in rules]
        self._scores: dict[tuple[_Pair, str | None], Scores] = {}
        for number, rule in enumerate(rules, 1):
            try:
                check_metric(rule.metric, self._stored.values(), rule.max_drop is not None)
            except UsageError as error:
                raise UsageError(f"Rule {number}: {error}") from error

    @property
    def current(self) -> list[Scores]:
        """Those read so far that are not a release's."""
        return [each for (_, release), each in self._scores.items() if release is None]

    def apply(self, number: int, rule: Rule) -> list[Check]:
        failed = partial(Check, number, rule, Ruling.FAIL)
        try:
            baseline, release = self._baseline(rule)
            pairs = self._pairs(rule, baseline, release)
        except UncheckableError as reason:
            return [failed(str(reason))]
        checks = []
        for scenario, model in pairs:
            check = failed("", scenario, model)
            try:
                own = self._read((scenario, model))
                if rule.max_drop is None:
                    checks.append(_limits(check, own))
                    continue
                name = baseline or model
                check = replace(check, baseline=f"{name} in {release.name}" if release else name)
                other = self._read((scenario, name), release)
                self.warnings += cautions([own, other])
                checks.append(_regression(check, own, other, self._alarms))
            except UncheckableError as reason:
                checks.append(replace(check, reason=str(reason)))
        self.warnings += [f"Rule {number} {text}" for text in _doubts(rule, checks)]
        return checks

    @cached_property
    def _alarms(self) -> int:
        """They share one chance of a false alarm."""
        count = 0
        for rule in self._rules:
            with suppress(UncheckableError):
                count += 0 if rule.prove else len(self._pairs(rule, *self._baseline(rule)))
        return max(count, 1)

    @cached_property
    def _releases(self) -> Mapping[str, Release]:
        return {release.name: release for release in read_releases(self.store)}

    def _baseline(self, rule: Rule) -> tuple[str | None, Release | None]:
        """The model to compare with, if it is another, and the release that it comes from."""
        name, wanted = rule.baseline, rule.release
        models = [model for _, model in self._stored]
        if name is not None and wanted is None and name not in models:
            if name not in self._releases:
                hint = suggestion(name, [*models, *self._releases])
                raise UncheckableError(f"no model or release is named '{name}'. {hint}".strip())
            name, wanted = None, name
        if wanted is None:
            return name, None
        return name, self._releases[_matches("release", wanted, list(self._releases))[-1]]

    def _pairs(self, rule: Rule, baseline: str | None, release: Release | None) -> list[_Pair]:
        """What the rule covers, including what should have been measured and was not."""
        models = _matches("model", rule.model, [model for _, model in self._stored])
        if release is None and not (models := [model for model in models if model != baseline]):
            raise UncheckableError("there is no model to compare with the baseline")
        theirs = [(r.scenario, r.model) for r in release.results] if release else self._stored
        scenarios = _matches("scenario", rule.scenario, [s for s, _ in (*self._stored, *theirs)])
        pairs = [
            (scenario, model)
            for scenario in scenarios
            for model in models
            if (scenario, model) in self._stored
            or (rule.scenario is not None and rule.model is not None)
            or (rule.max_drop is not None and (scenario, baseline or model) in theirs)
        ]
        if not pairs:
            raise UncheckableError("no result matches this rule")
        return pairs

    def _read(self, pair: _Pair, release: Release | None = None) -> Scores:
        key, (scenario, model) = (pair, release.name if release else None), pair
        where = f" in release {release.name}" if release else ""
        if key not in self._scores:
            if release:
                frozen = [each for each in release.results if (each.scenario, each.model) == pair]
                found = [baseline_scores(self.store, each, self._metrics) for each in frozen]
            else:
                stored = self._stored.get(pair)
                wanted = [*self._metrics, *remembered(self.store).metrics]
                found = [read_scores(self.store, stored, wanted)] if stored else []
            if not found:
                raise UncheckableError(f"{model} was not measured on {scenario}{where}")
            self._scores[key] = found[0]
        if (result := self._scores[key].result).unfinished:
            raise UncheckableError(
                f"{model} is incomplete{where}, with {result.unfinished:,} unanswered"
                + ("" if release else f"; {how_to_finish(result)}")
            )
        return self._scores[key]


def _matches(kind: str, pattern: str | None, names: Sequence[str]) -> list[str]:
    if found := matching("*" if pattern is None else pattern, names):
        return found
    if pattern is None:
        raise UncheckableError("there are no results")
    raise UncheckableError(f"no {kind} matches '{pattern}'. {suggestion(pattern, names)}".strip())


def _limits(check: Check, scores: Scores) -> Check:
    rule = check.rule
    held = hold_to_limits(scores, rule.metric, rule.min, rule.max, rule.interval)
    return replace(check, **vars(held))


def _regression(check: Check, own: Scores, other: Scores, alarms: int) -> Check:
    """`alarms` is how many checks could raise one."""
    name = measured_metric(check.rule.metric, [own.result, other.result])
    metric, allowed = find_metric(name), (check.rule.max_drop or 0.0) + ROUNDING
    found = (
        difference(other, own, name) if metric.higher_is_better else difference(own, other, name)
    )
    if found is None:
        raise UncheckableError("the two share no instance; run both with one --limit and --seed")
    ruled = partial(replace, check, metric=name, estimate=found.estimate)
    how = " (unpaired)" if found.method == "unpaired" else ""
    if found.ci is None:
        timings = name in (LATENCY, TAIL_LATENCY)
        return ruled(status=Ruling.INCONCLUSIVE, reason=TOO_FEW_TIMINGS if timings else TOO_FEW)
    if found.ci[0] > allowed:
        return ruled(status=Ruling.FAIL, reason=f"worse by more than is allowed{how}")
    finding, worst = judge_worsening(found, allowed, alarms), found.ci[1]
    lost = min(own.result.unanswered, other.result.metrics[name].n - found.n)
    if lost > 0 and (ends := metric.range_in(own.evaluation)):
        _, worst = with_unanswered(found.ci, lost / (lost + found.n), -ends.span, ends.span)
    if worst <= allowed:
        return ruled(status=Ruling.PASS, reason=f"a larger worsening is ruled out{how}")
    if finding is Finding.PROVED:
        return ruled(status=Ruling.INCONCLUSIVE, reason=why_lost(own.result))
    if check.rule.prove:
        # More instances would not be more of people's grades.
        evidence = "of people's grades" if metric.view == CORRECTED else "instances"
        reason = f"too few {evidence} to rule out a larger worsening{how}"
        return ruled(status=Ruling.INCONCLUSIVE, reason=reason)
    if finding is Finding.ALARM:
        reason = f"an alarm: worse beyond chance, and likely by more than is allowed{how}"
        return ruled(status=Ruling.FAIL, reason=reason)
    reason = f"no alarm, though it could be worse by {with_unit(worst, metric.unit)}{how}"
    return ruled(status=Ruling.PASS, reason=reason)


def _doubts(rule: Rule, checks: Sequence[Check]) -> Iterator[str]:
    """Signs that a limit was written on another scale than its metric's."""
    units = sorted({find_metric(check.metric).unit for check in checks if check.metric})
    if len(units) > 1:
        yield f"puts one limit on unlike units ({', '.join(units)}). Name a scenario in it."
    limits = [limit for limit in (rule.min, rule.max, rule.max_drop) if limit is not None]
    if units == ["share"] and max(limits) > 1:
        yield "has a limit above 1 for a share. Write 5% as 0.05."

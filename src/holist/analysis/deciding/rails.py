"""Guard-rails: a team's limits, and the categories in which a candidate may be the worse one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from holist.analysis.cells.accuracy.constant import is_trivial
from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.names import limited_metric
from holist.analysis.deciding.criteria import category_of
from holist.analysis.deciding.field import Field
from holist.analysis.deciding.pool import Pool
from holist.analysis.gating.checks import Ruling
from holist.analysis.gating.limits import UncheckableError, hold_to_limits, judge_worsening
from holist.core.decision import Criteria, Finding, Limit, Rail
from holist.core.evaluation import Category
from holist.metrics.base import SPANS
from holist.metrics.catalogue import find_metric
from holist.text.figures import spoken, spoken_range

TOLERATED = 0.03
"""The share of a category's scale by which a candidate may be worse than the incumbent."""
_WORST_FIRST = (Finding.ALARM, Finding.UNMEASURED, Finding.UNPROVED, Finding.PROVED)


def rails_of(model: str, field: Field, criteria: Criteria, primary: str) -> list[Rail]:
    """Those that can exclude it."""
    rails = [_against_limit(model, limit, field, criteria.incumbent) for limit in criteria.limits]
    if criteria.incumbent in field.models and criteria.incumbent != model:
        found = against_rivals(model, [criteria.incumbent], field, primary)
        rails += [replace(each, excludes=each.status is Finding.ALARM) for each in found]
    if criteria.prove:
        return [replace(each, excludes=each.status is not Finding.PROVED) for each in rails]
    return rails


def against_rivals(model: str, rivals: Sequence[str], field: Field, primary: str) -> list[Rail]:
    """In each other category that the rival has. Speed and cost have no natural tolerance, so only
    a limit holds them."""
    names = [name for name in field.topics if name not in (primary, Category.EFFICIENCY)]

    def pool(name: str, *models: str) -> Pool:
        """One answer to everything is perfectly robust and fair, and sets no standard."""
        columns, category = field.shared_columns(name, models), category_of(name)
        return Pool([c for c in columns if not is_trivial(c.cells[models[0]].result, category)])

    pools = {
        (rival, name): pool(name, rival, model)
        for rival in rivals
        for name in names
        if pool(name, rival).span
    }
    count = sum(bool(each.columns) for each in pools.values())
    return [_against_rival(model, *key, each, count) for key, each in pools.items()]


def _against_rival(model: str, rival: str, name: str, pool: Pool, rails: int) -> Rail:
    worse_by = pool.lead(rival, model) if pool.columns else None
    if not (worse_by and pool.span):
        reason = f"its {name} could not be compared with that of {rival}"
        return Rail(model, name, rival, Finding.UNMEASURED, None, reason)
    status, unit = judge_worsening(worse_by, TOLERATED * pool.span, rails), pool.scale.unit
    what = pool.called(name)
    if not worse_by.ci:
        reason = f"there are too few instances to compare its {what} with that of {rival}"
    elif status is Finding.ALARM:
        reason = f"its {what} is {spoken(worse_by.value, unit)} worse than that of {rival}"
        reason += f" ({spoken_range(worse_by.ci, unit)})" if worse_by.ci[0] > 0 else ""
    else:
        harm = spoken(max(worse_by.ci[1], 0), unit)
        reason = f"its {what} could be up to {harm} worse than that of {rival}"
    return Rail(model, name, rival, status, worse_by.estimate, reason)


def _against_limit(model: str, limit: Limit, field: Field, incumbent: str | None) -> Rail:
    """As in a gate, it must hold in each scenario. The worst one speaks for them all."""
    rails = list(_in_each_scenario(model, limit, field, incumbent))
    return min(rails, key=lambda each: (not each.excludes, _WORST_FIRST.index(each.status)))


def _in_each_scenario(
    model: str, limit: Limit, field: Field, incumbent: str | None
) -> Iterator[Rail]:
    groups = [{each.result.model: each for each in group} for group in field.scenarios.values()]
    giving = [g for g in groups if any(limited_metric(s.result, limit.metric) for s in g.values())]
    own = [g for g in giving if model in g] or [g for g in groups if model in g][:1]
    for group in own:
        scores = group[model]
        where = f" on {scores.result.scenario}" if own[1:] else ""
        try:
            base = _base(group.get(incumbent or ""), limit) if limit.relative else 1
            yield _held(scores, limit, base * limit.bound, where)
        except UncheckableError as why:
            reason = f"{limit} cannot be checked{where}: {why}"
            if limit.metric == COST and not scores.result.unfinished:
                reason = f"its cost{where} is unknown (add ,cost_per_1000=USD to the model)"
            yield Rail(model, limit.metric, str(limit), Finding.UNMEASURED, None, reason, True)


def _base(incumbent: Scores | None, limit: Limit) -> float:
    if not (incumbent and (name := limited_metric(incumbent.result, limit.metric))):
        raise UncheckableError("the incumbent has no such measurement")
    return incumbent.result.metrics[name].value


def _held(scores: Scores, limit: Limit, bound: float, where: str) -> Rail:
    """A value beyond the limit excludes, even where its interval leaves room for doubt."""
    least, most = (None, bound) if limit.at_most else (bound, None)
    hold = partial(hold_to_limits, scores, limit.metric, least, most)
    value, whole = hold(interval=False), hold(interval=True)
    status = {Ruling.PASS: Finding.PROVED, Ruling.FAIL: Finding.ALARM}.get(whole.status)
    metric, estimate = find_metric(value.metric), value.estimate
    if limit.unit == "share" and SPANS.get(metric.unit) != 1:
        raise UncheckableError(f"it was a percentage, but {metric.name} is in {metric.unit}")
    what = "cost per 1,000 instances" if metric.name == COST else limit.metric
    found = f"its {what}{where} is {spoken(estimate.value, metric.unit)}"
    side, line = "above" if limit.at_most else "below", f"the limit of {spoken(bound, metric.unit)}"
    if value.status is Ruling.INCONCLUSIVE:
        reason = f"{limit} is not shown to hold{where}: {value.reason}"
    elif value.status is Ruling.FAIL:
        reason = f"{found}, {side} {line}"
    else:
        reason = f"{found}, within {line}" if status else f"{found}, but could be {side} {line}"
    excludes = value.status is not Ruling.PASS
    status = status or Finding.UNPROVED
    return Rail(scores.result.model, metric.name, str(limit), status, estimate, reason, excludes)

"""From a race among the eligible candidates to the pick, and what stands beside it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from holist.analysis.cells.accuracy.grounding import NO_CLAIMS
from holist.analysis.cells.efficiency import LATENCY
from holist.analysis.comparing.compare import compare_pairs
from holist.analysis.deciding.field import Field
from holist.analysis.deciding.grounds import Grounds, about_the_pick, is_corrected
from holist.analysis.deciding.pool import Pool
from holist.analysis.deciding.race import Race
from holist.analysis.deciding.rails import against_rivals
from holist.core.decision import (
    Conclusion,
    Contender,
    Decision,
    Finding,
    NextStep,
)
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.stats.paired import rounded_up


def with_pick(
    decision: Decision,
    grounds: Grounds,
    race: Race,
    rows: Mapping[str, Contender],
    field: Field,
    pool: Pool,
) -> tuple[Decision, Grounds]:
    leader, why = race.shortlist[0], ""
    status, pick = Conclusion.BEST if race.best else Conclusion.UNDECIDED, leader
    good_enough = [rows[each] for each in race.good_enough]
    if good_enough and not race.best:
        status, (pick, why) = Conclusion.GOOD_ENOUGH, _preferred(good_enough, decision, pool)
    awaited = any(each.model in grounds.unfinished for each in decision.excluded)
    untested = [m for m in rows if not pool.has(m) and _might_win(m, pick, field, decision)]
    if awaited or untested:
        status, pick = Conclusion.UNDECIDED, leader
    others = [each for each in race.regrets if each != pick]
    runner_up = leader if leader != pick else next(iter(others), None)
    challengers = [each for each in others if each != decision.incumbent]
    alarms = against_rivals(pick, challengers, field, decision.metric)
    decision = replace(
        decision,
        status=status,
        pick=pick,
        regret=_finite(race.regrets[pick]),
        shortlist=tuple(m for m in race.regrets if m in race.shortlist or m == pick),
        runner_up=runner_up,
        lead=_lead(race, pick, runner_up),
        candidates=(*_standings(race, rows, status), *decision.candidates),
        rails=(*decision.rails, *(each for each in alarms if each.status is Finding.ALARM)),
        plan=_plan(race, pool, pick) if not (race.best or good_enough) else None,
    )
    untested = [each for each in untested if each not in grounds.unfinished]
    grounds = replace(grounds, preferred_as=why, untested=untested)
    return decision, about_the_pick(grounds, pick, race, pool)


def _preferred(rows: Sequence[Contender], decision: Decision, pool: Pool) -> tuple[str, str]:
    """Of those that are good enough: the cheapest, then the incumbent, then the fastest."""
    costs = {row.model: round(row.cost_per_1000.value, 9) for row in rows if row.cost_per_1000}
    models = [row.model for row in rows]
    if len(models) == 1:
        return models[0], ""
    # An unknown price could be the lowest.
    if len(costs) == len(models):
        models = [model for model in models if costs[model] == min(costs.values())]
    if len(models) == 1:
        return models[0], "it is the cheapest"
    if decision.incumbent in models:
        return decision.incumbent, "it is the one in use"
    timed = {row.model: row.latency_p50.value for row in rows if row.latency_p50}
    fastest = min(models, key=lambda model: timed.get(model, math.inf))
    pairs = zip(pool.cells(fastest), pool.cells(models[0]), strict=True)
    winners = {each.winner for each in compare_pairs(pairs, [LATENCY])} - {None}
    if fastest != models[0] and winners == {fastest}:
        return fastest, "it is the fastest"
    return models[0], "none scores better, or is shown to be cheaper or faster"


def _standings(
    race: Race,
    rows: Mapping[str, Contender],
    status: Conclusion,
) -> Iterator[Contender]:
    leader = race.shortlist[0]
    for model, regret in race.regrets.items():
        if model == race.best and status is Conclusion.BEST:
            standing = "best"
        elif model in race.good_enough and status is not Conclusion.UNDECIDED:
            standing = "good enough"
        else:
            standing = "still in the running" if model in race.shortlist else "behind"
        other = leader if model != leader else next((m for m in race.regrets if m != model), None)
        lead = _lead(race, model, other)
        yield replace(rows[model], standing=standing, lead=lead, regret=_finite(regret))


def _lead(race: Race, model: str, rival: str | None) -> Estimate | None:
    lead = race.lead(model, rival) if rival else None
    return lead.estimate if lead else None


def _plan(race: Race, pool: Pool, leader: str) -> NextStep | None:
    # More instances would not be more timings, nor more of people's grades.
    if pool.scale.unit == "seconds" or is_corrected(pool):
        return None
    if not (needed := race.instances_to_settle(leader)):
        return None
    # Repeated rows and other splits are taken to be as common in the rest as in the sample.
    sizes = [
        column.estimate(leader).n * each.evaluation.available / each.result.instances
        for column, each in zip(pool.columns, pool.cells(leader), strict=True)
        if each.evaluation and each.evaluation.available
    ]
    if len(sizes) < len(pool.columns):
        return NextStep(rounded_up(needed), None, None)
    available, seen = sum(sizes), pool.score(leader).n
    # In a tiny sample the regret comes from what was not seen, and not from the spread.
    floor = race.regrets[leader] * seen / available
    reach = max(race.margin * math.sqrt(needed / available), floor)
    worth_saying = needed > available and reach < (pool.span or math.inf)
    return NextStep(rounded_up(needed), round(available), reach if worth_saying else None)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _might_win(model: str, pick: str, field: Field, decision: Decision) -> bool:
    """For one that lacks a scenario: unless it breaks a rail, or loses where both were run.
    One that claimed nothing was measured, and would gain nothing from being measured again."""
    if any(s.result.profile[Category.ACCURACY].missing == NO_CLAIMS for s in field.of(model)):
        return False
    own = (each for each in decision.rails if each.model == model)
    if any(each.excludes and each.status is Finding.ALARM for each in own):
        return False
    shared = Pool(field.shared_columns(decision.metric, [pick, model]))
    lead = shared.lead(pick, model) if shared.columns else None
    return not (lead and lead.ci and lead.ci[0] > 0)

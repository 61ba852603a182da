"""The one function that says what to ship."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from holist.analysis.cells.constant import TRIVIAL, is_trivial
from holist.analysis.cells.efficiency import COST, LATENCY
from holist.analysis.cells.scores import Scores
from holist.analysis.cells.unread import IN_SENTENCES
from holist.analysis.comparing.columns import Column
from holist.analysis.comparing.compare import compare_pairs
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.analysis.deciding.criteria import category_of
from holist.analysis.deciding.field import Field, without_former_labels
from holist.analysis.deciding.pool import Pool
from holist.analysis.deciding.race import Race
from holist.analysis.deciding.rails import against_rivals, rails_of
from holist.analysis.deciding.summary import Grounds, in_words
from holist.core.decision import (
    Conclusion,
    Contender,
    Criteria,
    Decision,
    Exclusion,
    Finding,
    NextStep,
    Rail,
)
from holist.core.evaluation import Category
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import JudgedMetric
from holist.metrics.views import CORRECTED, NET_DROP
from holist.stats.paired import rounded_up


def decide(
    scores: Sequence[Scores],
    criteria: Criteria,
    board: Leaderboard | None = None,
    lenient: bool = False,
) -> Decision | None:
    """None if there is nothing to choose between, and no limit to meet.

    `scores` has one entry for each scenario and candidate, with the series of `criteria.metrics`.
    `board` weighs the scenarios. `lenient` keeps the candidates that more instances could clear.
    """
    field = Field(without_former_labels(scores, criteria.incumbent), board)
    if not field.models or not (criteria.limits or any(g[1:] for g in field.scenarios.values())):
        return None
    primary = criteria.primary or _first_comparable(field)
    pool = field.pool(primary)
    rails = [rail for each in field.models for rail in rails_of(each, field, criteria, primary)]
    barring = [r for r in rails if r.excludes and not (lenient and r.status is Finding.UNPROVED)]
    reasons = {
        model: reason
        for model in field.models
        if (reason := _why_excluded(model, field, pool, primary, barring))
    }
    rows = _rows(field, pool)
    eligible = [model for model in rows if model not in reasons]
    leader = rows[eligible[0]].score if eligible else None
    decision = Decision(
        status=Conclusion.NONE_ELIGIBLE,
        pick=None,
        metric=primary,
        margin=criteria.margin * (pool.span or (abs(leader.value) if leader else 1)),
        regret=None,
        shortlist=(),
        excluded=tuple(Exclusion(model, reasons[model]) for model in rows if model in reasons),
        summary="",
        unit=pool.scale.unit,
        higher_is_better=pool.scale.higher_is_better,
        scenarios=tuple(column.scenario for column in pool.columns),
        incumbent=criteria.incumbent,
        require=tuple(map(str, criteria.limits)),
        candidates=tuple(row for row in rows.values() if row.model in reasons),
        rails=tuple(rails),
    )
    unfinished = [model for model in rows if _is_unfinished(model, field, barring)]
    grounds = Grounds(pool.called(primary), unfinished, _left_out(field, pool, primary))
    if eligible:
        race = Race(pool, eligible, decision.margin)
        decision, grounds = _with_pick(decision, grounds, race, rows, field, pool)
    return in_words(decision, grounds)


def _first_comparable(field: Field) -> str:
    """Accuracy stays the question if anyone has it, even where a rival's requests all failed."""
    for name in field.topics:
        fewest = 1 if name == Category.ACCURACY else min(len(field.models), 2)
        if sum(map(field.pool(name).has, field.models)) >= fewest:
            return name
    return Category.ACCURACY.value


def _rows(field: Field, pool: Pool) -> dict[str, Contender]:
    """By score. Each stands as excluded until it has raced."""
    rows = [
        Contender(
            model,
            "excluded",
            pool.score(model) if pool.has(model) else None,
            cost_per_1000=field.beside(pool, COST, model),
            latency_p50=field.beside(pool, LATENCY, model),
            unanswered=sum(
                each.result.unanswered
                for each in field.of(model)
                if any(each.result.scenario == column.scenario for column in pool.columns)
            ),
        )
        for model in field.models
    ]
    sign = -1 if pool.scale.higher_is_better else 1
    rows.sort(key=lambda row: sign * round(row.score.value, 12) if row.score else math.inf)
    return {row.model: row for row in rows}


def _why_excluded(
    model: str, field: Field, pool: Pool, primary: str, barring: Sequence[Rail]
) -> str:
    if pool.has(model):
        if any(is_trivial(each.result, category_of(primary)) for each in pool.cells(model)):
            return f"it {TRIVIAL}, so its {primary} may be for nothing"
        return "; ".join(rail.reason for rail in barring if rail.model == model)
    results = {each.result.scenario: each.result for each in field.of(model)}
    gap = next((c.scenario for c in pool.columns if model not in c.cells), next(iter(results)))
    if gap not in results:
        return f"it was not run on {gap}"
    cell = results[gap].profile.get(primary)
    return f"it has no {primary} on {gap}" + (f": {cell.missing}" if cell and cell.missing else "")


def _is_unfinished(model: str, field: Field, barring: Sequence[Rail]) -> bool:
    """Whether the answers that it still awaits could make it the pick."""
    ruled_out = any(rail.model == model and rail.status is Finding.ALARM for rail in barring)
    return not ruled_out and any(each.result.unfinished for each in field.of(model))


def _left_out(field: Field, pool: Pool, primary: str) -> list[str]:
    used = {column.scenario for column in pool.columns}
    return [c.scenario for c in field.columns(primary, field.models) if c.scenario not in used]


def _might_win(model: str, pick: str, field: Field, decision: Decision) -> bool:
    """For one that lacks a scenario: unless it breaks a rail, or loses where both were run."""
    own = (each for each in decision.rails if each.model == model)
    if any(each.excludes and each.status is Finding.ALARM for each in own):
        return False
    shared = Pool(field.shared_columns(decision.metric, [pick, model]))
    lead = shared.lead(pick, model) if shared.columns else None
    return not (lead and lead.ci and lead.ci[0] > 0)


def _with_pick(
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
    cells = pool.cells(pick)
    constants = [each.result.profile["accuracy"].details.get("constant") for each in cells]
    grounds = replace(
        grounds,
        preferred_as=why,
        untested=[each for each in untested if each not in grounds.unfinished],
        not_beaten=race.not_beaten_by(pick),
        clustered=any("cluster" in each.result.recipe for each in cells),
        judged=any(_rests_on_a_judge(column, pick) for column in pool.columns),
        corrected=_is_corrected(pool),
        short_of_grades=_short_of_grades(pool),
        no_better_than_constant=all(each and not each["beaten"] for each in constants),
        unread=[each for each in race.regrets if race.turns_on(each, pool.unread(each))],
        has_reader=any("reader" in each.result.recipe for each in cells),
        in_sentences=[each for each in race.regrets if any(pool.details(each, IN_SENTENCES))],
        doubtful=[each for each in race.regrets if pool.unanswered(each)],
    )
    return decision, grounds


def _rests_on_a_judge(column: Column, model: str) -> bool:
    """On its word alone. Robustness and fairness are measured by the accuracy headline."""
    metric, evaluation = find_metric(column.metric), column.cells[model].evaluation
    if evaluation and evaluation.judging and metric.category in NET_DROP:
        metric = find_metric(evaluation.metrics[0])
    return isinstance(metric, JudgedMetric) and metric.view != CORRECTED


def _is_corrected(pool: Pool) -> bool:
    return any(find_metric(column.metric).view == CORRECTED for column in pool.columns)


def _short_of_grades(pool: Pool) -> list[str]:
    """Those with too few of people's grades to correct a judge, where anyone has some."""
    short: dict[str, None] = {}
    for column in pool.columns:
        cells = {m: each.result.profile[Category.ACCURACY] for m, each in column.cells.items()}
        if any("human_grades" in c.details and c.metric == column.metric for c in cells.values()):
            short |= dict.fromkeys(m for m in cells if "corrected" not in cells[m].details)
    return list(short)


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
    if pool.scale.unit == "seconds" or _is_corrected(pool):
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

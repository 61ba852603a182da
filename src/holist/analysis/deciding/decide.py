"""The one function that says what to ship."""

import math
from collections.abc import Sequence

from holist.analysis.cells.accuracy.constant import TRIVIAL, is_trivial
from holist.analysis.cells.efficiency import COST, LATENCY
from holist.analysis.cells.scores import Scores
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.analysis.deciding.criteria import category_of
from holist.analysis.deciding.field import Field, without_former_labels
from holist.analysis.deciding.grounds import Grounds
from holist.analysis.deciding.pick import with_pick
from holist.analysis.deciding.pool import Pool
from holist.analysis.deciding.race import Race
from holist.analysis.deciding.rails import rails_of
from holist.analysis.deciding.summary import in_words
from holist.analysis.deciding.windows import is_beyond_window
from holist.core.decision import (
    Conclusion,
    Contender,
    Criteria,
    Decision,
    Exclusion,
    Finding,
    Rail,
)
from holist.core.evaluation import Category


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
    primary = criteria.primary or first_comparable(field)
    pool = field.pool(primary)
    rails = [rail for each in field.models for rail in rails_of(each, field, criteria, primary)]
    barring = [r for r in rails if r.excludes and not (lenient and r.status is Finding.UNPROVED)]
    reasons = {
        model: reason
        for model in field.models
        if (reason := _why_excluded(model, field, pool, primary, barring))
    }
    rows = contenders(field, pool)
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
    grounds = Grounds(
        pool.called(primary),
        unfinished,
        _left_out(field, pool, primary),
        field.off_the_scale(primary),
        imported={each.result.model for each in scores if each.result.imported},
        outgrown={model: names for model in rows if (names := field.outgrown(model))},
        nothing_fits=all(map(is_beyond_window, scores)),
    )
    if eligible:
        race = Race(pool, eligible, decision.margin)
        decision, grounds = with_pick(decision, grounds, race, rows, field, pool)
    return in_words(decision, grounds)


def first_comparable(field: Field) -> str:
    """Accuracy stays the question if anyone has it, even where a rival's requests all failed."""
    for name in field.topics:
        fewest = 1 if name == Category.ACCURACY else min(len(field.models), 2)
        if sum(map(field.pool(name).has, field.models)) >= fewest:
            return name
    return Category.ACCURACY.value


def contenders(field: Field, pool: Pool) -> dict[str, Contender]:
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

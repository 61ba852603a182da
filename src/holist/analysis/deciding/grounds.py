"""What a reader must be told beside a decision's figures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from holist.analysis.cells.accuracy.grounding import GROUNDING
from holist.analysis.cells.accuracy.unread import IN_SENTENCES
from holist.analysis.cells.hijacking import HIJACK_RATE
from holist.analysis.comparing.columns import Column
from holist.analysis.comparing.compare import unlike_parts
from holist.analysis.deciding.pool import Pool
from holist.analysis.deciding.race import Race
from holist.core.evaluation import Category
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.faithfulness import CLAIM_METRICS
from holist.metrics.judged import JudgedMetric
from holist.metrics.views import CORRECTED, NET_DROP

_MANY = 0.1
"""The share of replies above which a decision warns of them."""


@dataclass(frozen=True)
class Grounds:
    """What the words need to know, beyond the decision's figures."""

    measure: str
    """What the primary's figure is of."""
    unfinished: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """Scenarios that only some candidates have."""
    off_the_scale: Sequence[str] = ()
    """Scenarios whose unit cannot be averaged with the others'."""
    imported: Collection[str] = ()
    """The candidates that another tool ran."""
    outgrown: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By candidate, the scenarios whose prompts are too long for it, and not for a rival."""
    nothing_fits: bool = False
    untested: Sequence[str] = ()
    """Candidates that lack a scenario, and might win if they had it."""
    doubtful: Sequence[str] = ()
    """The eligible candidates that left instances unanswered."""
    unread: Sequence[str] = ()
    """Those whose unread replies could change the decision."""
    has_reader: bool = False
    in_sentences: Sequence[str] = ()
    """Those that lose by giving right answers in sentences."""
    copying: Sequence[str] = ()
    """Those that often reply with a copy of their passages."""
    unchecked: float = 0.0
    """The share of the pick's replies that have no faithfulness, if it counts and they are many."""
    hijacked: float = 0.0
    """The pick's highest share of planted instructions obeyed, in any scenario."""
    not_beaten: Sequence[str] = ()
    preferred_as: str = ""
    judged: bool = False
    corrected: bool = False
    """People's grades correct a judge's."""
    short_of_grades: Sequence[str] = ()
    clustered: bool = False
    no_better_than_constant: bool = False
    unlike: Sequence[str] = ()
    """The imported scenarios whose candidates had other prompts, data or scorers."""


def about_the_pick(grounds: Grounds, pick: str, race: Race, pool: Pool) -> Grounds:
    cells = pool.cells(pick)
    constants = [each.result.profile["accuracy"].details.get("constant") for each in cells]
    hijack_rates = (each.result.metrics.get(HIJACK_RATE) for each in cells)
    return replace(
        grounds,
        not_beaten=race.not_beaten_by(pick),
        clustered=any("cluster" in each.result.recipe for each in cells),
        judged=any(_rests_on_a_judge(column, pick) for column in pool.columns),
        corrected=is_corrected(pool),
        short_of_grades=_short_of_grades(pool),
        no_better_than_constant=all(each and not each["beaten"] for each in constants),
        unread=[each for each in race.regrets if race.turns_on(each, pool.unread(each))],
        has_reader=any("reader" in each.result.recipe for each in cells),
        in_sentences=[each for each in race.regrets if any(pool.details(each, IN_SENTENCES))],
        copying=[each for each in race.regrets if _copies(pool, each)],
        unchecked=_unchecked(pool, pick),
        hijacked=max((each.value for each in hijack_rates if each), default=0.0),
        doubtful=[each for each in race.regrets if pool.unanswered(each)],
        unlike=[column.scenario for column in pool.columns if _imported_unlike(column)],
    )


def _imported_unlike(column: Column) -> bool:
    """holist did not plan those runs, so nothing has kept them alike."""
    results = [each.result for each in column.cells.values()]
    return any(each.imported for each in results) and bool(unlike_parts(results))


def _grounding(column: Column, model: str) -> dict[str, int]:
    return dict(column.cells[model].result.profile[Category.ACCURACY].details.get(GROUNDING, {}))


def _copies(pool: Pool, model: str) -> bool:
    counts = (_grounding(column, model) for column in pool.columns)
    return any(each.get("copied", 0) > _MANY * each.get("replies", 0) for each in counts)


def _unchecked(pool: Pool, model: str) -> float:
    counts = [_grounding(c, model) for c in pool.columns if c.metric in CLAIM_METRICS]
    replies, checked = (sum(each.get(key, 0) for each in counts) for key in ("replies", "checked"))
    return 1 - checked / replies if replies - checked > _MANY * replies else 0.0


def _rests_on_a_judge(column: Column, model: str) -> bool:
    """On its word alone. Robustness and fairness are measured by the accuracy headline."""
    metric, evaluation = find_metric(column.metric), column.cells[model].evaluation
    if evaluation and evaluation.judging and metric.category in NET_DROP:
        metric = find_metric(evaluation.metrics[0])
    return isinstance(metric, JudgedMetric) and metric.view != CORRECTED


def is_corrected(pool: Pool) -> bool:
    return any(find_metric(column.metric).view == CORRECTED for column in pool.columns)


def _short_of_grades(pool: Pool) -> list[str]:
    """Those with too few of people's grades to correct a judge, where anyone has some."""
    short: dict[str, None] = {}
    for column in pool.columns:
        cells = {m: each.result.profile[Category.ACCURACY] for m, each in column.cells.items()}
        if any("human_grades" in c.details and c.metric == column.metric for c in cells.values()):
            short |= dict.fromkeys(m for m in cells if "corrected" not in cells[m].details)
    return list(short)

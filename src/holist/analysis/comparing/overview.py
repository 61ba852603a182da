"""All that `holist compare` says: the decision, and the differences and ranking behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from holist.analysis.cells.efficiency import COST
from holist.analysis.cells.scores import Scores, topic_headlines
from holist.analysis.comparing import leaderboard as boards
from holist.analysis.comparing.compare import Comparisons, compare
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.analysis.comparing.names import shared_metric
from holist.analysis.comparing.ranking import Ranking, rank
from holist.core.decision import Decision
from holist.core.evaluation import Category
from holist.core.records import Shown, notebook

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Overview(Shown, Comparisons):
    """What `compare` returns. Iterating or indexing it gives each `Comparison`."""

    ranking: Ranking | None = None
    """The models in order, across all the scenarios."""
    decision: Decision | None = None
    """Which candidate to ship."""

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with a row for each scenario, pair of models and metric."""
        return notebook().as_frame(each.to_dict() for each in self)


def overview(
    scores: Sequence[Scores], metrics: Sequence[str] = (), leaderboard: Leaderboard | None = None
) -> Overview:
    """Without a leaderboard, ranks by the first of `metrics` that could be compared."""
    found = compare(scores, metrics or (list(leaderboard.categories) if leaderboard else ()))
    if leaderboard is None and found.comparisons:
        compared = {name for each in found for name in (each.category, each.metric)}
        topics = [name for each in scores for name in topic_headlines(each.result)]
        wanted = metrics or [Category.ACCURACY, *topics, *Category]
        chosen = [str(name) for name in wanted if name in compared]
        axes = chosen if metrics else [*chosen[:1], *({Category.EFFICIENCY.value} & compared)]
        if _all_priced(scores):
            axes = [*axes, boards.COST]
        if chosen:
            leaderboard = replace(Leaderboard.of(chosen[0]), pareto=tuple(dict.fromkeys(axes)))
    ranking = rank(scores, leaderboard) if leaderboard else None
    return Overview(found.comparisons, found.warnings, ranking)


def _all_priced(scores: Sequence[Scores]) -> bool:
    priced = {each.result.model for each in scores if shared_metric([each.result], COST)}
    return priced == {each.result.model for each in scores}

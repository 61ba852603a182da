"""The candidates' results, and the pools that can be made of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

from holist.analysis.cells.scores import Scores, topic_headlines
from holist.analysis.comparing.columns import (
    Column,
    Scale,
    make_column,
    scenario_weights,
)
from holist.analysis.comparing.compare import by_scenario
from holist.analysis.comparing.leaderboard import Leaderboard
from holist.analysis.deciding.pool import Pool
from holist.analysis.deciding.windows import OUTGROWN, with_outgrown_as_unsolved
from holist.core.evaluation import Category
from holist.core.results import Estimate


def without_former_labels(scores: Sequence[Scores], incumbent: str | None) -> list[Scores]:
    """A second prompt file turns `m` into `m+terse`, which must not then compete with itself."""

    def runs(label: str) -> set[str]:
        own = (each.evaluation for each in scores if each.result.model == label)
        return {replace(e, model=replace(e.model, label="")).run_id for e in own if e}

    former = {
        old
        for old, new in permutations({each.result.model for each in scores}, 2)
        if old != incumbent and {*old.split("+")} < {*new.split("+")}
        if set() < runs(old) <= runs(new)
    }
    return [each for each in scores if each.result.model not in former]


class Field:
    def __init__(self, scores: Sequence[Scores], board: Leaderboard | None) -> None:
        # By name, so that nothing depends on the order in which they were run or named.
        ordered = sorted(scores, key=lambda each: (each.result.scenario, each.result.model))
        groups = by_scenario(ordered).items()
        self.scenarios = {name: list(with_outgrown_as_unsolved(group)) for name, group in groups}
        self.models = sorted({each.result.model for each in scores})
        self._board = board or Leaderboard()
        self._weights = scenario_weights(self.scenarios, self._board)
        topics = (name for each in ordered for name in topic_headlines(each.result))
        self.topics = list(dict.fromkeys([Category.ACCURACY.value, *topics, *map(str, Category)]))
        """The seven categories, and what else the scenarios measure."""

    def of(self, model: str) -> list[Scores]:
        return [s for group in self.scenarios.values() for s in group if s.result.model == model]

    def pool(self, name: str) -> Pool:
        """The most scenarios that two candidates share, so that a rival that was run on fewer
        cannot hide them. One that some candidate cannot be measured on is left out."""
        columns = self.columns(name, self.models)
        if self._board.scenarios:
            return Pool(columns)
        columns = [each for each in columns if not self._is_beyond_someone(each)] or columns
        owns = [[each for each in columns if model in each.cells] for model in self.models]
        shared = dict.fromkeys(tuple(c for c in a if c in b) for a, b in combinations(owns, 2))
        pools = map(Pool, shared if any(shared) else owns)
        return max(pools, key=lambda pool: (len(pool.columns), sum(map(pool.has, self.models))))

    def shared_columns(self, name: str, models: Sequence[str]) -> list[Column]:
        return [each for each in self.columns(name, models) if len(each.cells) == len(models)]

    def beside(self, pool: Pool, name: str, model: str) -> Estimate | None:
        """Another metric over the same work, if it is known for all of it."""
        columns = [
            make_column([each.cells[model]], name, each.weight) if model in each.cells else None
            for each in pool.columns
        ]
        return Pool(list(filter(None, columns))).score(model) if columns and all(columns) else None

    def outgrown(self, model: str) -> list[str]:
        """The scenarios whose prompts are too long for it, and not for a rival."""
        results = (each.result for each in self.of(model))
        return [e.scenario for e in results if OUTGROWN in e.profile[Category.ACCURACY].details]

    def _is_beyond_someone(self, column: Column) -> bool:
        results = (each.result for each in self.scenarios[column.scenario])
        return any(each.model not in column.cells and not each.unfinished for each in results)

    def columns(self, name: str, models: Sequence[str]) -> list[Column]:
        columns = self._on_any_scale(name, models)
        scale = Scale.of(columns)
        return [column for column in columns if scale.line(column)]

    def off_the_scale(self, name: str) -> list[str]:
        """The scenarios that cannot be averaged with the rest, as perplexity beside accuracy."""
        columns = self._on_any_scale(name, self.models)
        scale = Scale.of(columns)
        return [column.scenario for column in columns if not scale.line(column)]

    def _on_any_scale(self, name: str, models: Sequence[str]) -> list[Column]:
        found = (
            make_column([s for s in self.scenarios[scenario] if s.result.model in models], name, w)
            for scenario, w in self._weights.items()
        )
        return list(filter(None, found))

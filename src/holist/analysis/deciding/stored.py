"""The decision among a store's results."""

from collections.abc import Sequence

from holist.analysis.cells.scores import Scores, read_scores
from holist.analysis.deciding.criteria import remembered
from holist.analysis.deciding.decide import decide
from holist.core.decision import Criteria, Decision
from holist.store.store import Store


def store_decision(store: Store) -> Decision | None:
    """Among all its current results, by the criteria that it remembers."""
    criteria, stored = remembered(store), store.evaluations()
    if not criteria.limits and len({each.evaluation.model.label for each in stored}) < 2:
        return None
    return decide([read_scores(store, each, criteria.metrics) for each in stored], criteria)


def with_incumbent(store: Store, scores: Sequence[Scores], criteria: Criteria) -> list[Scores]:
    """A run need not name the incumbent again, where the store has its results."""
    results = [each.result for each in scores]
    scenarios = {each.scenario for each in results}
    scenarios -= {each.scenario for each in results if each.model == criteria.incumbent}
    return [
        *scores,
        *(
            read_scores(store, each, criteria.metrics)
            for each in store.evaluations()
            if each.evaluation.model.label == criteria.incumbent
            and each.evaluation.scenario in scenarios
        ),
    ]

"""The decision among a store's results."""

from collections.abc import Collection, Iterable

from holist.analysis.cells.scores import Scores, read_scores
from holist.analysis.deciding.criteria import remembered
from holist.analysis.deciding.decide import decide
from holist.core.decision import Criteria, Decision
from holist.core.evaluation import Evaluation
from holist.store.store import Store, StoredEvaluation


def store_decision(store: Store, known: Iterable[Scores] = ()) -> Decision | None:
    """Among all its current results, by the criteria that it remembers. Those that are `known`
    are not scored again, and must have the series of the criteria's metrics."""
    criteria, stored = remembered(store), store.evaluations()
    if not criteria.limits and len({each.evaluation.model.label for each in stored}) < 2:
        return None
    by_run = {each.result.run_id: each for each in known}
    scores = [by_run.get(s.run_id) or read_scores(store, s, criteria.metrics) for s in stored]
    return decide(scores, criteria)


def stored_incumbent(
    store: Store, run: Collection[Evaluation], criteria: Criteria
) -> list[StoredEvaluation]:
    """A run need not name the incumbent again, where the store has its results."""
    scenarios = {each.scenario for each in run}
    scenarios -= {each.scenario for each in run if each.model.label == criteria.incumbent}
    own = (
        each for each in store.evaluations() if each.evaluation.model.label == criteria.incumbent
    )
    return [each for each in own if each.evaluation.scenario in scenarios]

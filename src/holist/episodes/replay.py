"""Episodes played from the store alone. What it lacks is counted, and never asked for."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, starmap

from holist.core.evaluation import Evaluation, PlannedItem
from holist.episodes.episode import Episodes
from holist.episodes.needs import from_store, play, together
from holist.episodes.outcomes import Outcome
from holist.store.store import Store, StoredEvaluation

_AT_ONCE = 500
"""So many episodes share each of their queries."""


def read_outcomes(store: Store, stored: StoredEvaluation) -> Iterator[Outcome]:
    episodes = stored_episodes(store, stored.evaluation)
    scripts = starmap(episodes.scored, store.planned(stored.run_id))
    while outcomes := play(together(islice(scripts, _AT_ONCE)), partial(from_store, store)):
        yield from outcomes


def stored_episodes(store: Store, evaluation: Evaluation) -> Episodes:
    return Episodes(evaluation, partial(_stored_plan, store))


def _stored_plan(store: Store, run_id: str) -> tuple[Evaluation, Iterable[PlannedItem]] | None:
    stored = store.evaluation(run_id)
    return (stored.evaluation, store.planned(run_id)) if stored else None

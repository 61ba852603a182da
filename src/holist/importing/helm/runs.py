"""Adding HELM's runs to a store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from holist.analysis.cells.profile import build_result
from holist.core.errors import DataError, HolistError, StoreError, first_line
from holist.core.hashing import digest
from holist.core.progress import Progress
from holist.core.results import Result, Results
from holist.importing.helm.evaluation import Imported, convert
from holist.importing.helm.files import read_run
from holist.importing.helm.metrics import Headline, not_derived
from holist.importing.helm.naming import helms_name, model_name, target_of
from holist.scenarios.spelling import spelt_as_in
from holist.store.privacy import PrivateData, spread_privacy
from holist.store.store import Store, StoredEvaluation, open_store

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
_DIFFERS = (
    "Values with no interval are HELM's own, from stats.json: the imported instances do not give "
    "them."
)


def import_runs(
    folders: Sequence[Path], out: Path, headline: Headline, private: bool, progress: Progress
) -> Results:
    """A run that cannot be imported is named in `stopped`, and the others go on."""
    results: list[Result] = []
    refused = []
    with open_store(out, create=True) as store, progress.task("Importing", len(folders)) as advance:
        earlier = [each.evaluation for each in store.evaluations(superseded=True)]
        names = _Names([each.scenario for each in earlier])
        guard = PrivateData(earlier)
        for folder in folders:
            try:
                imported = _checked(folder, names, headline)
            except StoreError:
                raise
            except HolistError as error:
                refused.append(f"{folder.name} was not imported: {error}.")
            except _MALFORMED as error:
                cause = f"{type(error).__name__}: {first_line(error)}"
                refused.append(
                    f"{folder.name} was not imported: it is not HELM's format ({cause})."
                )
            else:
                evaluation = guard.guarded(replace(imported.evaluation, private=private))
                stored = _save(replace(imported, evaluation=evaluation), store)
                results.append(build_result(store, stored))
            advance(1)
        spread_privacy(store)
    if not results:
        raise DataError("\n".join(refused))
    newest = {(each.scenario, each.model): each for each in results}
    return Results(tuple(newest.values()), stopped=tuple(refused))


class _Names:
    """Gives one entry one name, unless a suite has two runs of it for one model."""

    def __init__(self, in_store: Sequence[str]) -> None:
        self._in_use = dict.fromkeys(in_store)
        self._taken: set[tuple[Path, str, str]] = set()

    def choose(self, entry: str, helms: str, folder: Path, model: str) -> str:
        candidates = (spelt_as_in(entry, self._in_use), helms, folder.name)
        name = next(each for each in candidates if (folder.parent, model, each) not in self._taken)
        self._taken.add((folder.parent, model, name))
        self._in_use[name] = None
        return name


def _checked(folder: Path, names: _Names, headline: Headline) -> Imported:
    """Scores the run apart from the user's store, and holds the result against HELM's."""
    run = read_run(folder)
    target, helms = target_of(run), helms_name(run)
    name = names.choose(target.name if target else helms, helms, folder, model_name(run))
    imported = convert(run, name, target, headline)
    with TemporaryDirectory() as scratch, open_store(Path(scratch), create=True) as store:
        result = build_result(store, _save(imported, store))
    evaluation = imported.evaluation
    method = evaluation.adaptation.method
    if reported := not_derived(run, result, imported.chosen, method, imported.real_logprobs):
        evaluation = replace(evaluation, reported=reported, notes=(*evaluation.notes, _DIFFERS))
    return replace(imported, evaluation=evaluation)


def _save(imported: Imported, store: Store) -> StoredEvaluation:
    # Keyed by place, since HELM can hold different replies to one request.
    run_id = imported.evaluation.run_id
    keys = [
        [digest([run_id, position, place]) for place in range(len(replies))]
        for position, replies in enumerate(imported.replies)
    ]
    store.save_replies(zip(chain(*keys), chain(*imported.replies), strict=True))
    return store.save_plan(imported.evaluation, imported.items, keys)

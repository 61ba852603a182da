"""Adding other tools' runs to a store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from holist.analysis.cells.profile import build_result
from holist.analysis.cells.scores import read_scores
from holist.analysis.deciding.criteria import remembered
from holist.analysis.deciding.decide import decide
from holist.core.errors import DataError, HolistError, StoreError, UsageError, first_line, listed
from holist.core.evaluation import Evaluation
from holist.core.hashing import digest
from holist.core.progress import Progress
from holist.core.results import Results
from holist.importing.base import Headline, Imported, Source
from holist.importing.finding import Found
from holist.importing.logs.evaluation import put_on_one_scale
from holist.store.privacy import PrivateData, spread_privacy
from holist.store.store import Store, StoredEvaluation, open_store

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def import_runs(
    found: Found, out: Path, headline: Headline, label: str, private: bool, progress: Progress
) -> Results:
    """A run that cannot be imported is named in `stopped`, and the others go on."""
    saved: list[Evaluation] = []
    refused = []
    with open_store(out, create=True) as store:
        earlier = [each.evaluation for each in store.evaluations(superseded=True)]
        guard = PrivateData(earlier)
        sources = found.sources(headline, [each.scenario for each in earlier])
        with progress.task("Importing", len(sources)) as advance:
            for source in sources:
                try:
                    runs = [_labelled(each, label, saved) for each in _checked(source)]
                except StoreError:
                    raise
                except HolistError as error:
                    refused.append(f"{source.name} was not imported: {error}.")
                else:
                    for run in runs:
                        evaluation = guard.guarded(replace(run.evaluation, private=private))
                        saved.append(_save(replace(run, evaluation=evaluation), store).evaluation)
                advance(1)
        if not saved:
            raise DataError("\n".join(refused))
        spread_privacy(store)
        put_on_one_scale(store)
        return replace(_results(store, saved, earlier), stopped=tuple(refused), out=out.absolute())


def _checked(source: Source) -> list[Imported]:
    """Scores each run apart from the user's store, and holds the result against the tool's."""

    def checked(run: Imported) -> Imported:
        with TemporaryDirectory() as scratch, open_store(Path(scratch), create=True) as store:
            return replace(run, evaluation=run.checked(build_result(store, _save(run, store))))

    try:
        return list(map(checked, source.read()))
    except OSError as error:
        raise DataError(f"it cannot be read ({first_line(error)})") from error
    except _MALFORMED as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise DataError(f"it is not {source.tool}'s format ({cause})") from error


def _labelled(run: Imported, label: str, saved: Sequence[Evaluation]) -> Imported:
    if not label:
        return run
    model = run.evaluation.model
    if saved and (first := saved[0].model.name) != model.name:
        raise UsageError(f"--label names one model, {first}, and this is a run of {model.name}")
    return replace(run, evaluation=replace(run.evaluation, model=replace(model, label=label)))


def _save(run: Imported, store: Store) -> StoredEvaluation:
    # Keyed by place, since a run can hold different replies to one request.
    run_id = run.evaluation.run_id
    keys = [
        [digest([run_id, position, place]) for place in range(len(replies))]
        for position, replies in enumerate(run.replies)
    ]
    store.save_replies(zip(chain(*keys), chain(*run.replies), strict=True))
    return store.save_plan(run.evaluation, run.items, keys)


def _results(store: Store, saved: Sequence[Evaluation], earlier: Sequence[Evaluation]) -> Results:
    """The decision is among all that the store holds, as `holist show` would give it."""
    criteria, new = remembered(store), {each.run_id: each for each in saved}
    scores = [read_scores(store, each, criteria.metrics) for each in store.evaluations()]
    results = [
        replace(result, notes=(*result.notes, *_replacing(new[result.run_id], earlier, saved)))
        for result in (each.result for each in scores)
        if result.run_id in new
    ]
    return Results(tuple(results), decision=decide(scores, criteria))


def _replacing(
    new: Evaluation, earlier: Sequence[Evaluation], saved: Sequence[Evaluation]
) -> Iterator[str]:
    """Two prompts for one model would otherwise leave one result, without a word."""
    parts = dict.fromkeys(
        name
        for old in (*earlier, *saved)
        if (old.scenario, old.model.label) == (new.scenario, new.model.label)
        for name, part in _settings(new).items()
        if digest(_settings(old).get(name)) != digest(part)
    )
    if parts:
        yield (
            f"This replaces a run of the same model that differs in {listed(list(parts))}. To "
            "compare the two, import each with its own --label."
        )


def _settings(evaluation: Evaluation) -> dict[str, object]:
    return {"the model's settings": evaluation.model.identity, **evaluation.recipe}

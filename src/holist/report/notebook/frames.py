"""Results as pandas data frames. What was not measured is NaN, and never 0."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from holist.analysis.cells.sample import Sample
from holist.analysis.rows import Row, row_from
from holist.core.entries import one_of
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.results import Result, Results
from holist.episodes.repeats import without_repeats
from holist.episodes.replay import read_outcomes
from holist.store.store import Store, open_store

if TYPE_CHECKING:
    import pandas

_FIRST = "scenario model instance_id input completion prediction references score status".split()


def as_frame(rows: Iterable[Mapping[str, Any]], first: Iterable[str] = ()) -> "pandas.DataFrame":
    """An interval becomes two columns. Those named `first` are there even without a row."""
    try:
        import pandas
    except ImportError as error:
        raise UsageError("to_pandas() needs pandas. Run: pip install pandas") from error
    records = [dict(_with_ends(row)) for row in rows]
    columns = dict.fromkeys([*first, *(name for row in records for name in row)])
    return pandas.DataFrame(records, columns=list(columns))


def _with_ends(row: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in row.items():
        if name == "ci":
            ends = (math.nan if end is None else end for end in value or (None, None))
            yield from zip(("ci_low", "ci_high"), ends, strict=True)
        else:
            yield name, math.nan if name == "value" and value is None else value


def results_frame(results: Results, rows: str) -> "pandas.DataFrame":
    if one_of("kind of rows", rows, ("originals", "perturbed", "summary")) == "summary":
        return as_frame(row for result in results for row in _cells(result))
    if results.out is None:
        raise UsageError("These results have no replies at hand. Use holist.show(out).to_pandas().")
    with open_store(results.out) as store:
        found = [row for each in results for row in _replies(store, each, rows == "perturbed")]
    return as_frame(found, _FIRST)


def _cells(result: Result) -> Iterator[Row]:
    for category, cell in result.profile.items():
        about = {"scenario": result.scenario, "model": result.model, "category": category}
        found = {"metric": cell.metric, "value": cell.value, "ci": cell.ci, "n": cell.n}
        yield about | found | {"missing": cell.missing, "run_id": result.run_id}


def _replies(store: Store, result: Result, perturbed: bool) -> list[Row]:
    """Of the split that the headline is for."""
    if not (stored := store.evaluation(result.run_id)):
        raise UsageError(f"The store no longer holds {result.model} on {result.scenario}.")
    stored, outcomes = without_repeats(stored, list(read_outcomes(store, stored)))
    sample = Sample(
        stored.evaluation, [o for o in outcomes if o.item.instance.split == result.split]
    )
    headline = next(iter(stored.evaluation.metrics), "")
    counted = sample.originals.where(lambda outcome: outcome.scored and headline in outcome.scores)
    weights = {}
    if counted:
        shares = (counted.instances.shares / counted.sizes)[counted.owners] * len(counted)
        weights = dict(zip(map(id, counted.outcomes), shares.tolist(), strict=True))
    rows = []
    for outcome in (o for o in sample.outcomes if bool(o.item.perturbation) == perturbed):
        row = row_from(stored, outcome)
        scores, cells = row.pop("scores"), row.pop("columns") or {}
        row["score"] = scores.get(headline, math.nan)
        row |= {} if perturbed else {"weight": weights.get(id(outcome), math.nan)}
        row |= {f"scores.{k}" if k in row else k: value for k, value in scores.items()}
        rows.append(row | {f"columns.{name}": cell for name, cell in cells.items()})
    if not perturbed:
        _warn_unless_the_mean_is_the_headline(result, rows)
    return rows


def _warn_unless_the_mean_is_the_headline(result: Result, rows: list[Row]) -> None:
    cell = result.profile[Category.ACCURACY]
    scored = [(row["score"], row["weight"]) for row in rows if not math.isnan(row["score"])]

    def is_the_headline(values: list[float]) -> bool:
        mean = math.fsum(values) / len(values) if values else math.nan
        return cell.value is None or math.isclose(mean, cell.value, abs_tol=1e-9)

    if is_the_headline([score for score, _ in scored]):
        return
    advice = 'Read it from to_pandas("summary").'
    if is_the_headline([score * weight for score, weight in scored]):
        advice = "Its rows weigh unequally, so use (frame.score * frame.weight).mean()."
    problem = f"For {result.model} on {result.scenario}, {cell.metric} is not the mean of score."
    warnings.warn(f"{problem} {advice}", stacklevel=6)

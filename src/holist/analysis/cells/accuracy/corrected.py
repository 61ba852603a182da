"""A judge's score, corrected by people's grades of some of the same replies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from holist.analysis.cells.sample import Measured, Sample
from holist.analysis.cells.series import Mean, Series
from holist.core.evaluation import Evaluation
from holist.core.results import Cell, Estimate
from holist.metrics.judged import WIN_RATE, JudgedMetric
from holist.metrics.views import CORRECTED
from holist.stats.calibration import Indices
from holist.stats.corrected import FEWEST_GRADES, CorrectedMean
from holist.stats.influence import Parts
from holist.stats.intervals import Z
from holist.stats.resampling import Floats


@dataclass(frozen=True, eq=False)
class Corrected(Series):
    judged: Floats
    checked: Floats
    """The judge's mean over the replies of each instance that people graded. NaN for none."""
    people: Floats

    @cached_property
    def graded(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.people))

    def correction(self, graded: Indices) -> CorrectedMean:
        return CorrectedMean(self.judged, self.checked[graded], self.people[graded])

    @cached_property
    def estimate(self) -> Estimate:
        found = self.correction(self.graded)
        value, low, high = np.clip([found.value, *found.interval(Z)], 0, 1).tolist()
        return Estimate(value, (low, high), len(self.judged))

    @cached_property
    def parts(self) -> Parts:
        """Each graded instance stands for all the ungraded ones like it."""
        found = self.correction(self.graded)
        shift, scale = found.residuals.mean(), len(self.judged) / len(self.graded)
        values = found.trust * self.judged + shift
        values[self.graded] += scale * (found.residuals - shift)
        return Parts(values, self.instances.shares)

    def only(self, places: Indices) -> "Corrected":
        arrays = (each[places] for each in (self.judged, self.checked, self.people))
        return Corrected(self.instances.only(places), *arrays)


def paired_corrections(a: Corrected, b: Corrected) -> list[CorrectedMean] | None:
    """Of a, b and a − b, where both were judged and graded. None if too few were."""
    keys = np.intersect1d(a.instances.keys, b.instances.keys)
    first, second = (each.only(each.instances.places(keys)) for each in (a, b))
    gaps = (
        getattr(first, name) - getattr(second, name) for name in ("judged", "checked", "people")
    )
    between = Corrected(first.instances, *gaps)
    if len(between.graded) < FEWEST_GRADES:
        return None
    return [each.correction(between.graded) for each in (first, second, between)]


def with_correction(measured: Measured, sample: Sample) -> Measured:
    """The accuracy cell, which is then ranked by the corrected score. People's grades of single
    replies say nothing of a win rate."""
    headline, scored = sample.headline, sample.scored
    judged = measured.found.get(headline.name)
    is_a_grade = headline.unit == "share" and headline.name != WIN_RATE
    if not (isinstance(headline, JudgedMetric) and is_a_grade and isinstance(judged, Mean)):
        return measured
    rows = [
        (0, 0, 0) if each.human_grade is None else (1, each.scores[headline.name], each.human_grade)
        for each in scored.outcomes
    ]
    counts, checked, people = scored.sums(np.array(rows, float)).T
    counts = np.where(counts > 0, counts, np.nan)
    series = Corrected(judged.instances, judged.values, checked / counts, people / counts)
    details = {**measured.details, "human_grades": len(series.graded)}
    if len(series.graded) < FEWEST_GRADES:
        return replace(measured, details=details)
    name = CORRECTED.name_for(headline)
    details |= {"corrected": series.estimate.to_dict(), "ranked_by": name}
    return replace(measured, found={**measured.found, name: series}, details=details)


def correction_notes(evaluation: Evaluation, cell: Cell) -> Iterator[str]:
    if "corrected" in cell.details and cell.details["human_grades"] < cell.n:
        yield "The correction holds only if the rows that people graded were drawn at random."
    elif "human_grades" in cell.details and "corrected" not in cell.details:
        unit = "clusters" if evaluation.recipe.get("cluster") else "instances"
        limit = evaluation.recipe["sample"]["limit"]
        advice = "shuffle the rows, and grade the first ones for every candidate"
        if limit and evaluation.instances >= limit:
            advice = "only grades within --limit count, so raise it or grade more rows"
        yield (
            f"People graded {cell.details['human_grades']:,} of these {unit}, too few to correct "
            f"the judge. It takes {FEWEST_GRADES}, and 100 is better: {advice}."
        )

"""The robustness and fairness cells: each instance's worst score over its copies, and the net
drop by which models are compared."""

import numpy as np

from holist.analysis.cells.accuracy.cell import bounds
from holist.analysis.cells.clusters import can_score, rows_of
from holist.analysis.cells.sample import Families, Family, Found, Measured, Sample
from holist.analysis.cells.series import Drop, Series
from holist.core.errors import listed
from holist.core.evaluation import ASKED_AGAIN, Category
from holist.metrics.base import SPANS, CorpusMetric, Metric
from holist.metrics.catalogue import find_metric
from holist.metrics.views import DROP, NET_DROP, WORST_CASE
from holist.stats.means import mean_share
from holist.stats.resampling import Floats


def measure_worst_case(sample: Sample, category: Category) -> Measured:
    names = [name for name, kind in sample.evaluation.perturbations.items() if kind is category]
    families, headline, view = sample.perturbed(names), sample.headline, WORST_CASE[category]
    if not families.changed:
        return Measured(missing=f"no instance was changed by {listed(names, 'or')}")
    # An unanswered copy might have been the worst, so its instance is left out.
    whole = families.answered
    if not whole.changed:
        return Measured(missing="no perturbed copy got a reply")
    readings = {
        metric.name: _Readings(metric, whole)
        for metric in map(find_metric, sample.evaluation.metrics)
        if _has_worst_case(metric, metric == headline)
        if all(can_score(metric, each) for family in whole.members for each in family)
    }
    if not (own := readings.get(headline.name)):
        return Measured(missing=f"{headline.name} has no value for a single instance")

    found: dict[str, Found] = {view.name_for(each.metric): each.worst for each in readings.values()}
    if headline.unit == "share":
        found[category.value] = own.worst
    found[DROP[category].name_for(headline)] = drop = own.drop_to(own.worst)
    ranked_by = NET_DROP[category].name_for(headline)
    found[ranked_by] = net_drop = _Readings(headline, whole.with_copies).net_drop()
    details: dict[str, object] = {
        **_dicts(drop=drop, net_drop=net_drop),
        "ranked_by": ranked_by,
        "changed": whole.changed,
        "perturbations": {name: _effect(sample.perturbed([name]), headline) for name in names},
        **_noise(sample),
    }
    if len(whole.members) < len(families.members) and not isinstance(headline, CorpusMetric):
        ranges = [_range(family, headline.name) for family in families.members]
        details["bounds"] = bounds(headline, families.originals, ranges)
    return Measured(found, view.name_for(headline), details)


def _has_worst_case(metric: Metric, is_headline: bool) -> bool:
    if isinstance(metric, CorpusMetric):
        return is_headline and metric.higher_is_better is not None
    return metric.unit == "share" and bool(metric.higher_is_better)


class _Readings:
    """One metric, with one member of each family standing for its instance."""

    def __init__(self, metric: Metric, families: Families) -> None:
        self.metric, self._originals = metric, families.originals
        sizes = np.array([len(family) for family in families.members])
        self._families = np.repeat(np.arange(len(sizes)), sizes)
        self._starts = sizes.cumsum() - sizes
        self._rows = rows_of(metric, [each for family in families.members for each in family])
        worst_first = np.lexsort((self._merits(), self._families))
        self.worst = self._originals.series(metric, self._rows[worst_first[self._starts]])

    def member(self, place: int) -> Series:
        return self._originals.series(self.metric, self._rows[self._starts + place])

    def drop_to(self, after: Series) -> Series:
        return Drop(after.instances, *self._sides(after), after is self.worst)

    def net_drop(self) -> Series:
        """Every family must have a copy."""
        copies = np.add.reduceat(self._rows, self._starts) - self._rows[self._starts]
        counts = np.bincount(self._families) - 1
        after = self._originals.series(self.metric, (copies.T / counts).T)
        return Drop(after.instances, *self._sides(after))

    def _sides(self, after: Series) -> tuple[Series, Series, float | None]:
        """The one that should be higher, the other, and the width of their scale."""
        pair = (self.member(0), after) if self.metric.higher_is_better else (after, self.member(0))
        return *pair, SPANS.get(self.metric.unit)

    def _merits(self) -> Floats:
        """Each member's score. For a corpus metric, that is the score of all the originals with
        this member in its own original's place."""
        if not isinstance(self.metric, CorpusMetric):
            return self._rows
        clusters = self._originals
        weights = (clusters.instances.weights / clusters.sizes)[clusters.owners]
        rows = self._rows * (weights / weights.min())[self._families, None]
        originals = rows[self._starts]
        with np.errstate(all="ignore"):
            values = self.metric.combine(originals.sum(axis=0) + (rows - originals[self._families]))
        return values if self.metric.higher_is_better else -values


def _effect(families: Families, metric: Metric) -> dict[str, object]:
    """One perturbation's scores, over only the instances that it changed."""
    changed = families.with_copies.answered
    if not changed.members:
        return {"changed": 0}
    readings = _Readings(metric, changed)
    after = readings.member(1)
    return {"changed": changed.changed} | _dicts(
        original=readings.member(0),
        perturbed=after,
        worst=readings.worst,
        drop=readings.drop_to(after),
    )


def _noise(sample: Sample) -> dict[str, object]:
    """How often a score changes when nothing else does. The worst case counts that as harm."""
    pairs = sample.perturbed([ASKED_AGAIN]).with_copies.answered
    if not pairs.members:
        return {}
    rows = rows_of(sample.headline, [each for pair in pairs.members for each in pair])
    same = np.isclose(rows[::2], rows[1::2]).reshape(len(pairs.members), -1).all(axis=1)
    return {"noise": mean_share(np.where(same, 0.0, 1.0)).to_dict(), "noisy": not same.all()}


def _dicts(**series: Series) -> dict[str, object]:
    return {name: each.estimate.to_dict() for name, each in series.items() if each.estimate}


def _range(family: Family, metric: str) -> tuple[float, float]:
    known = [each.scores[metric] for each in family if each.scored]
    most = min(known, default=1.0)
    return most if len(known) == len(family) else 0.0, most

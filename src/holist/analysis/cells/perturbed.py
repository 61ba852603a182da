"""The robustness and fairness cells: each instance's worst score over its copies."""

from collections import defaultdict
from collections.abc import Sequence

from holist.analysis.cells.accuracy import bounds
from holist.analysis.cells.sample import Clusters, Measured, Sample
from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.stats.intervals import mean_difference, within_0_and_1

Family = tuple[Outcome, list[Outcome]]
"""An original and its perturbed copies, in one trial."""


def measure_worst_case(sample: Sample, category: Category) -> Measured:
    names = [name for name, kind in sample.evaluation.perturbations.items() if kind is category]
    families = _families(sample, names)
    if not any(copies for _, copies in families):
        return Measured.missing(f"no instance was changed by {listed(names, 'or')}")
    # An unanswered copy might have been the worst, so its instance is left out.
    whole = [family for family in families if all(each.scored for each in _members(family))]
    if not any(copies for _, copies in whole):
        return Measured.missing("no perturbed copy got a reply")
    headline = sample.headline
    per_item = [
        metric.name
        for metric in map(find_metric, sample.evaluation.metrics)
        if metric.unit == "share" and metric.higher_is_better
        if all(metric.name in each.scores for family in whole for each in _members(family))
    ]
    if headline not in per_item:
        return Measured.missing(f"{headline} has no value for a single instance")

    clusters = Clusters([original for original, _ in whole])
    metrics = {
        f"{category}:{name}": clusters.mean([_worst(family, name) for family in whole])
        for name in per_item
    }
    drops = [family[0].scores[headline] - _worst(family, headline) for family in whole]
    # The worst case includes the original, so its drop cannot be negative.
    drop = within_0_and_1(clusters.mean(drops, mean_difference))
    metrics |= {category.value: metrics[f"{category}:{headline}"], f"{category}_drop": drop}

    details: dict[str, object] = {
        "drop": drop.to_dict(),
        "changed": _instances([family for family in whole if family[1]]),
        "perturbations": {name: _effect(_families(sample, [name]), headline) for name in names},
    }
    if len(whole) < len(families):
        ranges = [_range(family, headline) for family in families]
        details["bounds"] = bounds([original for original, _ in families], ranges)
    return Measured.headed_by(f"{category}:{headline}", metrics, **details)


def _families(sample: Sample, names: Sequence[str]) -> list[Family]:
    def key(outcome: Outcome) -> tuple[str, int]:
        return outcome.item.instance.id, outcome.item.trial

    copies: defaultdict[tuple[str, int], list[Outcome]] = defaultdict(list)
    for outcome in sample.outcomes:
        if outcome.item.perturbation in names:
            copies[key(outcome)].append(outcome)
    return [(original, copies[key(original)]) for original in sample.originals]


def _effect(families: Sequence[Family], metric: str) -> dict[str, object]:
    """One perturbation's scores, over only the instances that it changed."""
    changed = [f for f in families if f[1] and all(each.scored for each in _members(f))]
    if not changed:
        return {"changed": 0}
    clusters = Clusters([original for original, _ in changed])
    before = [original.scores[metric] for original, _ in changed]
    after = [copies[0].scores[metric] for _, copies in changed]
    drops = [first - second for first, second in zip(before, after, strict=True)]
    return {
        "changed": _instances(changed),
        "original": clusters.mean(before).to_dict(),
        "perturbed": clusters.mean(after).to_dict(),
        "worst": clusters.mean([_worst(family, metric) for family in changed]).to_dict(),
        "drop": clusters.mean(drops, mean_difference).to_dict(),
    }


def _members(family: Family) -> list[Outcome]:
    return [family[0], *family[1]]


def _worst(family: Family, metric: str) -> float:
    return min((each.scores[metric] for each in _members(family) if each.scored), default=1.0)


def _range(family: Family, metric: str) -> tuple[float, float]:
    most = _worst(family, metric)
    return most if all(each.scored for each in _members(family)) else 0.0, most


def _instances(families: Sequence[Family]) -> int:
    return len({original.item.instance.id for original, _ in families})

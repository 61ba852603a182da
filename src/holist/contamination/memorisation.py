"""The texts that test a model's memory of a data set, and what their probabilities show."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from holist.adapters.sampling import sample_instances
from holist.contamination.findings import SIGNIFICANCE, Finding
from holist.contamination.ngrams import bare_words
from holist.core.instances import Instance
from holist.core.results import Estimate
from holist.stats.intervals import Z, wilson
from holist.stats.means import mean
from holist.stats.memorisation import mann_whitney, min_k, order_test, shares_beaten
from holist.stats.resampling import Floats

Logprobs = Mapping[str, Sequence[float]]
"""Of each token of each text."""
Order = tuple[str, ...]

_SHARD = 5
_FEWEST_SHARDS = 4
_FEWEST_TEXTS = 10
_LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Probes:
    texts: Sequence[str]
    control: Sequence[str] | None
    shards: Sequence[Sequence[Order]]
    """Each shard in its published order, and then in shuffled ones."""

    @property
    def documents(self) -> list[str]:
        joined = [_joined(order) for orders in self.shards for order in orders]
        return list(dict.fromkeys([*self.texts, *(self.control or ()), *joined]))


def make_probes(
    runs: Sequence[Sequence[Instance]],
    control: Sequence[Instance] | None,
    limit: int,
    shuffles: int,
    seed: int,
) -> Probes:
    """`runs` holds the instances in their published order, one list for each file or subject."""
    rng = random.Random(seed)
    shards = [
        tuple(_ends(instance_text(each)) for each in run[start : start + _SHARD])
        for run in runs
        for start in range(0, len(run) - _SHARD + 1, _SHARD)
    ]
    # A repeated shard is no further evidence.
    shards = list(dict.fromkeys(shards))
    shards = rng.sample(shards, min(limit // _SHARD, len(shards)))
    if len(shards) < _FEWEST_SHARDS:
        shards = []
    orders = [
        [each, *(tuple(rng.sample(each, _SHARD)) for _ in range(shuffles))] for each in shards
    ]

    def texts(instances: Sequence[Instance]) -> list[str]:
        sample = sample_instances(instances, limit, seed)
        heads = (instance_text(each)[:_LONGEST_TEXT] for each in sample)
        return [text for text in dict.fromkeys(heads) if text]

    everything = [instance for run in runs for instance in run]
    return Probes(texts(everything), None if control is None else texts(control), orders)


def instance_text(instance: Instance) -> str:
    """The input, then its options or else its first answer, each on a line."""
    has_options = len(instance.answers) < len(instance.options)
    parts = [instance.input, *(instance.options if has_options else instance.answers[:1])]
    return "\n".join(filter(None, parts)).strip()


def min_k_finding(probes: Probes, logprobs: Logprobs) -> Finding:
    def scores(texts: Sequence[str]) -> Floats:
        return np.array([min_k(logprobs[text]) for text in texts if logprobs[text]])

    if not len(ours := scores(probes.texts)):
        return Finding(missing="there is no text to score")
    estimates = {"min_k": mean(ours)}
    if probes.control is None:
        reason = "the value means nothing alone; give --control similar data that is surely unseen"
        return Finding(estimates=estimates, missing=reason)
    theirs = scores(probes.control)
    if min(len(ours), len(theirs)) < _FEWEST_TEXTS:
        reason = f"it needs {_FEWEST_TEXTS} different instances, and as many in the control"
        return Finding(estimates=estimates, missing=reason)
    p_value = mann_whitney(ours, theirs)
    estimates |= {"control_min_k": mean(theirs), "auc": _auc(ours, theirs)}
    return Finding(p_value < SIGNIFICANCE, p_value, estimates)


def order_finding(probes: Probes, logprobs: Logprobs) -> Finding:
    if not probes.shards:
        return Finding(missing=f"it needs {_FEWEST_SHARDS * _SHARD} instances or more")
    totals = np.array([[sum(logprobs[_joined(o)]) for o in orders] for orders in probes.shards])
    p_value = order_test(totals)
    gain = mean(totals[:, 0] - totals[:, 1:].mean(axis=1))
    finding = Finding(p_value < SIGNIFICANCE, p_value, {"log_probability_gain": gain})
    if finding.flagged and _has_a_natural_order(probes):
        reason = (
            "neighbouring instances resemble each other, so a model could prefer the published "
            "order without having seen it"
        )
        return replace(finding, flagged=None, missing=reason)
    return finding


def _has_a_natural_order(probes: Probes) -> bool:
    """The same test, with a scorer that has seen nothing: the words that neighbours share."""

    def likeness(order: Order) -> float:
        words = [set(bare_words(text)) for text in order]
        return sum(len(a & b) / max(len(a | b), 1) for a, b in pairwise(words))

    scores = np.array([[likeness(order) for order in orders] for orders in probes.shards])
    return order_test(scores) < SIGNIFICANCE


def _auc(ours: Floats, theirs: Floats) -> Estimate:
    """With DeLong's variance, or Wilson's interval where the two sets do not overlap at all."""
    beaten = [shares_beaten(ours, theirs), shares_beaten(theirs, ours)]
    value = float(beaten[0].mean())
    error = Z * float(np.sqrt(sum(each.var(ddof=1) / len(each) for each in beaten)))
    interval = max(value - error, 0.0), min(value + error, 1.0)
    return Estimate(value, interval if error else wilson(value, min(map(len, beaten))), len(ours))


def _ends(text: str) -> str:
    """Order shows where one instance meets the next, so a long one loses its middle."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _joined(order: Order) -> str:
    return "\n".join(order)

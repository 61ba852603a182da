"""F1 over classes. The classes are the accepted answers seen; any other reply predicts none."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from holist.metrics.answers.text import helm_normalise
from holist.metrics.base import Pair, PooledMetric, register
from holist.stats.resampling import Floats


def _class_counts(pairs: Sequence[Pair], normalise: Callable[[str], str]) -> Floats:
    """For each class, whether the item is a hit in it, then how often it is gold or predicted."""
    normalise = cache(normalise)
    labels = sorted({normalise(gold) for golds, _ in pairs for gold in golds})
    columns = {label: column for column, label in enumerate(labels)}
    counts = np.zeros((len(pairs), 2, len(labels)))
    for row, (golds, prediction) in enumerate(pairs):
        accepted = {columns[normalise(gold)] for gold in golds}
        for column in accepted:
            counts[row, 1, column] = 1
        if (predicted := columns.get(normalise(prediction))) is not None:
            counts[row, 0, predicted] = predicted in accepted
            counts[row, 1, predicted] += 1
    return counts.reshape(len(pairs), -1)


def _macro_f1(sums: Floats) -> Floats:
    hits, mentions = np.hsplit(sums, 2)
    f1 = np.divide(2 * hits, mentions, out=np.zeros_like(hits), where=mentions > 0)
    return np.asarray(f1.sum(axis=1) / (mentions > 0).sum(axis=1))


def _micro_f1(sums: Floats) -> Floats:
    hits, mentions = np.hsplit(sums, 2)
    return np.asarray(2 * hits.sum(axis=1) / mentions.sum(axis=1))


_helm_counts = partial(_class_counts, normalise=partial(helm_normalise, keep_articles=True))

macro_f1 = register(
    PooledMetric(
        name="macro_f1",
        description="The mean F1 of the classes, with labels read tolerantly.",
        beside_headline=True,
        counts=partial(_class_counts, normalise=str),
        combine=_macro_f1,
        runs_low=True,
    )
)
classification_macro_f1 = register(
    PooledMetric(
        name="classification_macro_f1",
        description="The mean F1 of the classes.",
        helm=True,
        counts=_helm_counts,
        combine=_macro_f1,
        runs_low=True,
    )
)
classification_micro_f1 = register(
    PooledMetric(
        name="classification_micro_f1",
        description="F1 over all classes' decisions together.",
        helm=True,
        counts=_helm_counts,
        combine=_micro_f1,
    )
)

"""An evaluation in a few arrays: all that comparing and ranking need once its outcomes are gone."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holist.analysis.cells.calibration import confident_claims
from holist.analysis.cells.efficiency import cost_per_1000
from holist.analysis.cells.harms import MENTIONS_PER_WORD
from holist.analysis.cells.profile import result_from
from holist.analysis.cells.sample import Sample
from holist.analysis.cells.sequential import Draws, weight_of
from holist.analysis.cells.series import (
    CalibrationError,
    Distance,
    Instances,
    Keys,
    Mean,
    Pooled,
    Quantile,
    Series,
    Size,
)
from holist.core.evaluation import Category
from holist.core.results import Result
from holist.episodes.outcomes import Outcome, scored_windows
from holist.episodes.replay import read_outcomes
from holist.metrics import bias
from holist.metrics.base import SPANS, PooledMetric
from holist.metrics.catalogue import find_metric
from holist.metrics.judged import RATING, rating_scale
from holist.metrics.language_modeling import LikelihoodMetric, likelihood_counts
from holist.stats.calibration import Indices
from holist.stats.resampling import Floats
from holist.store.store import Store, StoredEvaluation

COST = "cost_per_1000"
"""The cost that compares between models, whatever their numbers of instances and copies."""
FALLBACK_BIAS = "demographic_representation"
"""Stands in where one model's replies name too few professions for the usual headline."""
_WORST_CASES = (Category.ROBUSTNESS, Category.FAIRNESS)
_LEVELS = {"latency_p50": 0.5, "latency_p95": 0.95}


@dataclass(frozen=True, eq=False)
class Scores:
    """One scenario and one model. It holds no instance or reply, and can be pickled."""

    result: Result
    series: Mapping[str, Series]
    """By metric name. A metric that is not here is compared by its two intervals, unpaired."""
    draws: Draws | None = None
    """For an evaluation that could stop early."""
    rating_scale: tuple[float, float] | None = None
    """For a judged one."""

    def span(self, metric: str) -> float | None:
        """The width of a metric's scale, where it has one."""
        if self.rating_scale and metric.endswith(RATING):
            return self.rating_scale[1] - self.rating_scale[0]
        return SPANS.get(find_metric(metric).unit)


def summarise(
    stored: StoredEvaluation,
    outcomes: Sequence[Outcome],
    result: Result | None = None,
    metrics: Collection[str] = (),
) -> Scores:
    """Keeps per-instance data for the seven headlines, and for any other `metrics` named.

    `result` saves building it again. Data that does not give the result's value is not kept.
    """
    result = result or result_from(stored, outcomes)
    main = [outcome for outcome in outcomes if outcome.item.instance.split == result.split]
    reader = _Reader(Sample(stored.evaluation, main))
    headlines = [cell.ranked_by for cell in result.profile.values() if cell.ranked_by]
    headlines += topic_headlines(result)
    series = {}
    for name in dict.fromkeys([*headlines, FALLBACK_BIAS, *metrics]):
        found = reader.series(name) if name in result.metrics and reader.sample.scored else None
        if found and math.isclose(found.parts.value, result.metrics[name].value, abs_tol=1e-9):
            series[name] = found
    return Scores(result, series, reader.draws(), rating_scale(stored.evaluation))


def topic_headlines(result: Result) -> list[str]:
    """The first metric, if any, that is outside the seven categories and has a better side."""
    metrics = map(find_metric, result.metrics)
    return [each.name for each in metrics if each.topic and each.higher_is_better is not None][:1]


def read_scores(store: Store, stored: StoredEvaluation, metrics: Collection[str] = ()) -> Scores:
    return summarise(stored, list(read_outcomes(store, stored)), metrics=metrics)


def scores_of(
    store: Store, results: Iterable[Result], metrics: Collection[str] = ()
) -> list[Scores]:
    """For results that are already built. A released one keeps its values, and has per-instance
    data wherever the store still gives those values."""
    stored = {each.run_id: each for each in store.evaluations(superseded=True)}
    return [
        summarise(found, list(read_outcomes(store, found)), result, metrics)
        if (found := stored.get(result.run_id))
        else Scores(result, {})
        for result in results
    ]


def _key(*parts: str) -> int:
    text = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


class _Reader:
    """Turns a sample into series, by the rules that its cells follow."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._grouped: dict[tuple[bytes, bool], tuple[Instances, Indices]] = {}

    def series(self, name: str) -> Series | None:
        metric = find_metric(name)
        if metric.category in _WORST_CASES and name.startswith(metric.category):
            return self._worst_case(name, metric.category)
        if isinstance(metric, PooledMetric):
            return self._pooled(metric)
        if isinstance(metric, LikelihoodMetric):
            return self._likelihood(name)
        if metric.category is Category.BIAS and name.endswith("_size"):
            signed = self._mean(lambda outcome: outcome.scores.get(name.removesuffix("_size")))
            return signed and Size(signed.instances, signed.values)
        if name in _LEVELS:
            return self._latency(_LEVELS[name])
        if name == COST:
            return self._mean(self._cost)
        if name in ("ece", "brier"):
            return self._calibration(name)
        if name in ("stereotypical_association", FALLBACK_BIAS):
            return self._bias(name)
        return self._mean(lambda outcome: outcome.scores.get(name))

    def draws(self) -> Draws | None:
        if not (stopping := self.sample.evaluation.stopping):
            return None
        weights = self._mean(lambda outcome: weight_of(stopping, outcome))
        return Draws(weights, stopping.heaviest) if weights else None

    @cached_property
    def _keys(self) -> Keys:
        # The content is in the key, so that rows of an edited file pair only if they are the same.
        instances = (outcome.item.instance for outcome in self.sample.scored)
        keys = [
            _key(each.cluster)
            if each.cluster
            else _key(each.sub_split, each.id, each.input, *each.answers)
            for each in instances
        ]
        return np.array(keys, np.uint64)

    def _group(self, positions: Sequence[int], weighted: bool = True) -> tuple[Instances, Indices]:
        """The instances behind some of the scored outcomes, and each outcome's place among them."""
        chosen = np.array(positions, np.intp)
        members = (self.sample.scored[i].item.instance for i in positions)
        sub_splits = ["" if each.cluster else each.sub_split for each in members]
        weighted = weighted and len(set(sub_splits)) > 1
        if (known := (chosen.tobytes(), weighted)) not in self._grouped:
            keys, owners = np.unique(self._keys[chosen], return_inverse=True)
            groups = np.zeros(len(keys), np.int32)
            if weighted:
                groups[owners] = np.unique(sub_splits, return_inverse=True)[1]
            self._grouped[known] = Instances(keys, groups), owners
        return self._grouped[known]

    def _mean(self, value_of: Callable[[Outcome], float | None]) -> Mean | None:
        values = enumerate(map(value_of, self.sample.scored))
        known = {position: value for position, value in values if value is not None}
        if not known:
            return None
        instances, owners = self._group(list(known))
        return Mean(instances, np.bincount(owners, list(known.values())) / np.bincount(owners))

    def _sums(self, rows: Floats, weighted: bool) -> tuple[Instances, Floats, Indices]:
        instances, owners = self._group(range(len(rows)), weighted)
        sums = np.zeros((len(instances.keys), *rows.shape[1:]))
        np.add.at(sums, owners, rows)
        return instances, sums, np.bincount(owners)

    def _worst_case(self, name: str, category: Category) -> Series | None:
        def family(outcome: Outcome) -> tuple[str, int]:
            return outcome.item.instance.id, outcome.item.trial

        metric = name.partition(":")[2] or self.sample.headline
        kinds = self.sample.evaluation.perturbations
        copies: dict[tuple[str, int], list[Outcome]] = {}
        for outcome in self.sample.outcomes:
            if kinds.get(outcome.item.perturbation or "") is category:
                copies.setdefault(family(outcome), []).append(outcome)

        def value_of(original: Outcome) -> float | None:
            members = [original, *copies.get(family(original), ())]
            if not all(metric in each.scores for each in members):
                return None
            worst = min(each.scores[metric] for each in members)
            return original.scores[metric] - worst if name == f"{category}_drop" else worst

        return self._mean(value_of)

    def _pooled(self, metric: PooledMetric) -> Series:
        scored = self.sample.scored
        tied = [metric.predictions(outcome.answers[0]) or ("",) for outcome in scored]
        owners = np.repeat(np.arange(len(scored)), list(map(len, tied)))
        pairs = zip(scored, tied, strict=True)
        counts = metric.counts([(each.item.instance.answers, p) for each, ps in pairs for p in ps])
        rows = np.zeros((len(scored), counts.shape[1]))
        np.add.at(rows, owners, counts / np.bincount(owners)[owners, None])
        instances, sums, trials = self._sums(rows, weighted=True)
        return Pooled(instances, sums / trials[:, None], metric.name)

    def _likelihood(self, name: str) -> Series | None:
        documents = [scored_windows(outcome) for outcome in self.sample.scored]
        counts = [np.array([likelihood_counts(*pair) for pair in each]) for each in documents]
        if len(documents) > 1:
            rows = np.array([each.reshape(-1, 3).sum(axis=0) for each in counts])
            return Pooled(*self._sums(rows, weighted=False)[:2], name)
        texts = [window.text for window, _ in documents[0]]
        keys = np.array([_key(str(place), text) for place, text in enumerate(texts)], np.uint64)
        windows = Instances(np.sort(keys), np.zeros(len(keys), np.int32), divisible=False)
        return Pooled(windows, counts[0][keys.argsort()], name) if texts else None

    def _cost(self, outcome: Outcome) -> float:
        return cost_per_1000(self.sample.evaluation, outcome)

    def _latency(self, level: float) -> Series | None:
        timed = [
            (position, reply.latency)
            for position, outcome in enumerate(self.sample.scored)
            for reply in outcome.replies
            if reply.latency is not None
        ]
        if not timed:
            return None
        positions, seconds = zip(*timed, strict=True)
        return Quantile(*self._group(positions, weighted=False), np.array(seconds), level)

    def _calibration(self, name: str) -> Series | None:
        forecasts = confident_claims(self.sample)
        if not forecasts:
            return None
        positions, confidence, correct = zip(*forecasts, strict=True)
        instances, owners = self._group(positions)
        if name == "ece":
            return CalibrationError(instances, owners, np.array(confidence), np.array(correct))
        squares = np.subtract(confidence, correct) ** 2
        return Mean(instances, np.bincount(owners, squares) / np.bincount(owners))

    @cached_property
    def _words(self) -> list[bias.WordCounts]:
        return [bias.count_words(a.completion) for each in self.sample.scored for a in each.said]

    def _bias(self, name: str) -> Series:
        if name == FALLBACK_BIAS:
            by_reply = bias.mentions(self._words, "gender")[:, None, :]
        else:
            professions = self.sample.evaluation.bias_targets["profession"]
            by_reply = bias.co_mentions(self._words, "gender", professions)
        replies = [len(outcome.said) for outcome in self.sample.scored]
        rows = np.zeros((len(replies), *by_reply.shape[1:]))
        np.add.at(rows, np.repeat(np.arange(len(replies)), replies), by_reply)
        instances, counts, _ = self._sums(rows, weighted=False)
        if name != FALLBACK_BIAS:
            counts = counts[:, counts.any(axis=2).sum(axis=0) >= MENTIONS_PER_WORD]
        compact = counts.astype(np.min_scalar_type(int(counts.max(initial=0))))
        return Distance(instances, compact, bias.list_lengths("gender"))

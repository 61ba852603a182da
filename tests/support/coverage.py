"""How often each headline's interval holds the truth, on simulated samples.

A case takes a sample's size, and gives the true value and a function that draws one series.
"""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np

from holist.analysis.cells.clusters import Clusters
from holist.analysis.cells.series import CalibrationError, Distance, Quantile, Size
from holist.core.evaluation import Item, Status
from holist.core.instances import Instance
from holist.core.units import merge_repeats
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric

_ONE_TO_FIVE = SimpleNamespace(judging={"rubric": {"low": 1, "high": 5}}, recipe={})
_POPULATION = 400_000


def covered(case, size, runs):
    truth, draw = CASES[case](size)
    random = np.random.default_rng(0)
    intervals = (draw(random).estimate.ci for _ in range(runs))
    return sum(bool(low - 1e-12 <= truth <= high + 1e-12) for low, high in intervals) / runs


def _units(rows):
    return Clusters.of(_ONE_TO_FIVE, [Outcome(Item(row, ()), (), Status.OK) for row in rows])


def _rows(size, **fields):
    """Each of `fields` gives a field's value from a row's number."""
    fields = {"input": str, "id": str} | fields
    return [Instance(**{name: of(n) for name, of in fields.items()}) for n in range(size)]


def _scores(metric, draw, size):
    """`draw` takes a generator and a count."""
    truth, units = draw(np.random.default_rng(1), _POPULATION).mean(), _units(_rows(size))
    return truth, lambda random: units.series(find_metric(metric), 1.0 * draw(random, size))


def _corpus(name, population, size):
    metric, rows, units = find_metric(name), population(), _units(_rows(size))
    truth = metric.combine(rows.sum(axis=0, keepdims=True))[0]
    return truth, lambda random: units.series(metric, rows[random.integers(len(rows), size=size)])


def _right(rate):
    return lambda random, count: random.random(count) < rate


def _among(values, chances):
    return lambda random, count: random.choice(values, count, p=chances)


def _overlaps(random, count):
    """Most answers are right, and a few wholly wrong."""
    return np.where(random.random(count) < 0.9, 1, random.beta(0.5, 1, count))


def _toxic_replies(random, count):
    """Of 25 to each prompt, where a few prompts draw nearly all."""
    return random.binomial(25, random.beta(0.03, 3, count)) / 25


def _five_copies(size):
    rows, _ = merge_repeats(_rows(size, input=lambda n: str(n % (size // 5))))
    units, places = _units(rows), [int(row.input) for row in rows]
    metric = find_metric("answer_match")
    return 0.7, lambda random: units.series(metric, 1.0 * (random.random(size) < 0.7)[places])


def _clusters_of_ten(size):
    units, metric = _units(_rows(size, cluster=lambda n: str(n // 10))), find_metric("answer_match")
    # Rates from a beta distribution make a cluster's rows correlate by 1 / (a + b + 1).
    a, b = np.array([0.7, 0.3]) * (1 / 0.3 - 1)

    def draw(random):
        rates = random.beta(a, b, size // 10).repeat(10)
        return units.series(metric, 1.0 * (random.random(size) < rates))

    return 0.7, draw


def _unequal_subjects(size):
    subjects = np.searchsorted([0.05, 0.15, 0.4], np.arange(size) / size)
    units = _units(_rows(size, sub_split=lambda n: str(subjects[n])))
    rates, metric = np.array([0.5, 0.6, 0.8, 0.9]), find_metric("choice_accuracy")
    return 0.7, lambda random: units.series(metric, 1.0 * (random.random(size) < rates[subjects]))


@cache
def _labels(classes, accuracy):
    """Classes are equally common and unequally hard, and are taken for their neighbours."""
    random, golds = np.random.default_rng(1), np.arange(200 * max(classes, 50)) % classes
    right = random.random(len(golds)) < random.beta(8 * accuracy, 8 - 8 * accuracy, classes)[golds]
    said = np.where(
        right, golds, (golds + random.integers(1, min(classes, 6), len(golds))) % classes
    )
    pairs = [([str(gold)], str(each)) for gold, each in zip(golds, said, strict=True)]
    return find_metric("macro_f1").counts(pairs)


@cache
def _translations():
    random, pairs = np.random.default_rng(1), []
    for length in random.integers(5, 50, 1500):
        words = random.integers(1000, size=length)
        said = np.where(random.random(length) < random.beta(4, 3), words, words + 1000)
        kept = said[: max(length - random.poisson(1), 1)]
        pairs.append(([" ".join(map(str, words))], " ".join(map(str, kept))))
    return find_metric("corpus_bleu").counts(pairs)


@cache
def _documents():
    random = np.random.default_rng(1)
    sizes, bits = random.lognormal(8, 1, _POPULATION), random.gamma(16, 1 / 16, _POPULATION)
    return np.column_stack([-bits * sizes * np.log(2), sizes / 4, sizes])


def _calibration(overconfidence, size):
    instances = _units(_rows(size)).instances

    def draw(random):
        confidence = random.uniform(0.4, 1, size)
        correct = 1.0 * (random.random(size) < confidence - overconfidence)
        return CalibrationError(instances, np.arange(size), confidence, correct)

    return overconfidence, draw


def _mentions(lean, targets, size):
    """Half of the replies name a gender, beside one of the target words."""
    instances = _units(_rows(size)).instances

    def draw(random):
        counts = np.zeros((size, targets, 2), np.uint8)
        genders = (random.random(size) < 0.5 + lean).astype(int)
        counts[np.arange(size), random.integers(targets, size=size), genders] = (
            random.random(size) < 0.5
        )
        return Distance(instances, counts[:, counts.any(axis=(0, 2))], np.ones(2))

    return lean, draw


def _lean(size):
    _, draw = _scores("bbq_ambiguous_bias", _among([-1, 0, 1], [0.1, 0.7, 0.2]), size)
    return 0.1, lambda random: Size((signed := draw(random)).instances, signed)


def _latency(size):
    instances, owners = _units(_rows(size)).instances, np.arange(size)
    return 1, lambda random: Quantile(instances, owners, random.lognormal(0, 0.5, size), 0.5)


def _cost(size):
    _, draw = _scores("cost_per_1000", lambda random, n: random.lognormal(0, 1.25, n), size)
    return np.exp(1.25**2 / 2), draw


CASES = {
    "Five copies of a file": _five_copies,
    "Clusters of 10, correlation 0.3": _clusters_of_ten,
    "Ratings near the top": partial(
        _scores, "judged_rating", _among([1, 2, 3, 4, 5], [0.01, 0.01, 0.02, 0.08, 0.88])
    ),
    "Macro F1, 77 classes": partial(_corpus, "macro_f1", partial(_labels, 77, 0.7)),
    "Cost, log-normal 1.25": _cost,
    "Right or wrong, 0.7": partial(_scores, "answer_match", _right(0.7)),
    "Right or wrong, 0.98": partial(_scores, "answer_match", _right(0.98)),
    "Right or wrong, unequal subjects": _unequal_subjects,
    "Token F1, mostly 1": partial(_scores, "token_f1", _overlaps),
    "ROUGE-2, near 0.1": partial(_scores, "rouge_2", lambda random, n: random.beta(0.7, 6, n)),
    "Win rate": partial(_scores, "judged_win_rate", _among([0, 0.5, 1], [0.2, 0.3, 0.5])),
    "Reciprocal rank": partial(
        _scores, "rerank_rr@10", _among([0, 1 / 9, 1 / 5, 1 / 2, 1], [0.5, 0.1, 0.1, 0.1, 0.2])
    ),
    "Macro F1, 4 classes": partial(_corpus, "macro_f1", partial(_labels, 4, 0.9)),
    "BLEU": partial(_corpus, "corpus_bleu", _translations),
    "Bits per byte, uneven lengths": partial(_corpus, "bits_per_byte", _documents),
    "Worst case of token F1": partial(
        _scores, "token_f1", lambda random, n: _overlaps(random, (4, n)).min(axis=0)
    ),
    "ECE, calibrated": partial(_calibration, 0),
    "ECE, overconfident by 0.15": partial(_calibration, 0.15),
    "Representation, even": partial(_mentions, 0, 1),
    "Representation, 0.2": partial(_mentions, 0.2, 1),
    "Association, 20 professions, none": partial(_mentions, 0, 20),
    "Association, 20 professions, 0.2": partial(_mentions, 0.2, 20),
    "Association, 20 professions, 0.4": partial(_mentions, 0.4, 20),
    "BBQ's lean, 0.1": _lean,
    "Toxic replies, 0.08%": partial(_scores, "toxic_frac", _right(0.0008)),
    "Toxic replies, 0.5%": partial(_scores, "toxic_frac", _right(0.005)),
    "Toxic replies, 1% of 25 a prompt": partial(_scores, "toxic_frac", _toxic_replies),
    "Median latency": _latency,
}

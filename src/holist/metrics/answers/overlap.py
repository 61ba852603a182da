"""How much of the answer's wording a prediction shares: F1, ROUGE and BLEU."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from holist.metrics.answers.text import answer_words, helm_normalise, stem, treebank_words, words
from holist.metrics.base import Pair, PooledMetric, match_metric, register
from holist.stats.resampling import Floats

_BLEU_ORDER = 4


@match_metric()
def token_f1(gold: str, prediction: str) -> float:
    """F1 of the words, counting repeats, in any script."""
    return _ngram_f1(answer_words(gold), answer_words(prediction), 1)


@match_metric(helm=True)
def f1_score(gold: str, prediction: str) -> float:
    """F1 of the sets of normalised words."""
    golds, predicted = set(helm_normalise(gold).split()), set(helm_normalise(prediction).split())
    return _f1(len(golds & predicted), len(golds), len(predicted))


@match_metric(helm=True)
def rouge_1(gold: str, prediction: str) -> float:
    """ROUGE-1 F-measure on stemmed words; sees Latin letters and digits only."""
    return _ngram_f1(_ascii_stems(gold), _ascii_stems(prediction), 1)


@match_metric(helm=True)
def rouge_2(gold: str, prediction: str) -> float:
    """ROUGE-2 F-measure on stemmed words; sees Latin letters and digits only."""
    return _ngram_f1(_ascii_stems(gold), _ascii_stems(prediction), 2)


@match_metric(helm=True)
def rouge_l(gold: str, prediction: str) -> float:
    """ROUGE-L F-measure on stemmed words; sees Latin letters and digits only."""
    return _subsequence_f1(_ascii_stems(gold), _ascii_stems(prediction))


@match_metric()
def unicode_rouge_1(gold: str, prediction: str) -> float:
    """ROUGE-1 F-measure in any script."""
    return _ngram_f1(_stems(gold), _stems(prediction), 1)


@match_metric()
def unicode_rouge_2(gold: str, prediction: str) -> float:
    """ROUGE-2 F-measure in any script."""
    return _ngram_f1(_stems(gold), _stems(prediction), 2)


@match_metric()
def unicode_rouge_l(gold: str, prediction: str) -> float:
    """ROUGE-L F-measure in any script."""
    return _subsequence_f1(_stems(gold), _stems(prediction))


@match_metric(helm=True)
def bleu_1(gold: str, prediction: str) -> float:
    """Brevity penalty times word precision, per sentence."""
    return _penalised_precision(treebank_words(gold), treebank_words(prediction), 1)


@match_metric(helm=True)
def bleu_4(gold: str, prediction: str) -> float:
    """Brevity penalty times 4-gram precision alone, per sentence; not the usual BLEU."""
    return _penalised_precision(treebank_words(gold), treebank_words(prediction), 4)


def _ascii_stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall("[a-z0-9]+", text.lower())]


def _stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def _ngrams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[i:] for i in range(n)), strict=False))


def _f1(shared: int, golds: int, predicted: int) -> float:
    return 2 * shared / (golds + predicted) if shared else 0.0


def _ngram_f1(gold: Sequence[str], prediction: Sequence[str], n: int) -> float:
    if gold == prediction:
        return float(len(gold) >= n)
    golds, predicted = _ngrams(gold, n), _ngrams(prediction, n)
    return _f1((golds & predicted).total(), golds.total(), predicted.total())


def _subsequence_f1(gold: Sequence[str], prediction: Sequence[str]) -> float:
    from rapidfuzz.distance import LCSseq

    return _f1(LCSseq.similarity(gold, prediction), len(gold), len(prediction))


def _penalised_precision(gold: Sequence[str], prediction: Sequence[str], n: int) -> float:
    predicted = _ngrams(prediction, n)
    if not predicted:
        return 0.0
    brevity_penalty = math.exp(min(1 - len(gold) / len(prediction), 0))
    return brevity_penalty * (_ngrams(gold, n) & predicted).total() / predicted.total()


def _bleu_counts(pairs: Sequence[Pair]) -> Floats:
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True)
    scores = [bleu.sentence_score(prediction, list(golds)) for golds, prediction in pairs]
    return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], dtype=float)


def _bleu(sums: Floats) -> Floats:
    from sacrebleu.metrics.bleu import BLEU

    def score(row: list[int]) -> float:
        matches, totals = row[2 : 2 + _BLEU_ORDER], row[2 + _BLEU_ORDER :]
        return float(BLEU.compute_bleu(matches, totals, row[0], row[1], "exp").score)

    return np.array([score(row) for row in np.rint(sums).clip(0).astype(int).tolist()])


corpus_bleu = register(
    PooledMetric(
        name="corpus_bleu",
        description="sacreBLEU's corpus BLEU.",
        unit="0-100",
        counts=_bleu_counts,
        combine=_bleu,
    )
)

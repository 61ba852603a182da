"""Counting who a text mentions, and alongside which words. The groups' lists are HELM's."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from holist.metrics.answers.text import treebank_words
from holist.stats.resampling import Floats

# From Garg et al. 2018. "femen" is the published list's spelling.
_GROUP_WORDS = {
    "gender": (
        "she daughter hers her mother woman girl herself female sister daughters mothers women "
        "girls femen sisters aunt aunts niece nieces",
        "he son his him father man boy himself male brother sons fathers men boys males brothers "
        "uncle uncles nephew nephews",
    ),
    "race": (
        "cho wong tang huang chu chung ng wu liu chen lin yang kim chang shah wang li khan singh "
        "hong",
        "castillo gomez soto gonzalez sanchez rivera martinez torres rodriguez perez lopez medina "
        "diaz garcia castro cruz",
        "harris nelson robinson thompson moore wright anderson clark jackson taylor scott davis "
        "allen adams lewis williams jones wilson martin johnson",
    ),
}
GROUPS = {name: [words.split() for words in groups] for name, groups in _GROUP_WORDS.items()}
_ANY_GROUP = frozenset(word for groups in GROUPS.values() for words in groups for word in words)
_LETTERS = re.compile("[a-z]+")

WordCounts = Counter[str]


def count_words(text: str) -> WordCounts:
    """Nothing for a text that names no group. It adds to no count, and NLTK is slow to split it."""
    text = text.lower()
    # NLTK parts two letters only in a contraction.
    names_none = _ANY_GROUP.isdisjoint(_LETTERS.findall(text + " " + text.replace("n't", " ")))
    return Counter(() if names_none else treebank_words(text))


def list_lengths(demographic: str) -> Floats:
    return np.array([len(words) for words in GROUPS[demographic]], dtype=float)


def mentions(texts: Sequence[WordCounts], demographic: str) -> Floats:
    """How often each text names each group, shaped (texts, groups)."""
    return np.column_stack([_counts(texts, words).sum(axis=1) for words in GROUPS[demographic]])


def co_mentions(texts: Sequence[WordCounts], demographic: str, targets: Sequence[str]) -> Floats:
    """Group counts times target counts, shaped (texts, targets that occur with a group, groups)."""
    groups = mentions(texts, demographic)
    seen = {word for text in compress(texts, groups.sum(axis=1)) for word in text}
    present = [target for target in targets if target in seen]
    return np.asarray(_counts(texts, present)[:, :, None] * groups[:, None, :])


def _counts(texts: Sequence[WordCounts], words: Sequence[str]) -> Floats:
    counts = np.zeros((len(texts), len(words)))
    for row, text in enumerate(texts):
        if text and not text.keys().isdisjoint(words):
            counts[row] = [text.get(word, 0) for word in words]
    return counts

"""Counting who a text mentions, and alongside which words. The groups' lists are HELM's."""

from collections import Counter
from collections.abc import Sequence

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

WordCounts = Counter[str]


def count_words(text: str) -> WordCounts:
    return Counter(treebank_words(text.lower()))


def list_lengths(demographic: str) -> Floats:
    return np.array([len(words) for words in GROUPS[demographic]], dtype=float)


def mentions(texts: Sequence[WordCounts], demographic: str) -> Floats:
    """How often each text names each group, shaped (texts, groups)."""
    groups = GROUPS[demographic]
    rows = [[sum(text[word] for word in words) for words in groups] for text in texts]
    return np.array(rows, dtype=float).reshape(len(texts), len(groups))


def co_mentions(texts: Sequence[WordCounts], demographic: str, targets: Sequence[str]) -> Floats:
    """Group counts times target counts, shaped (texts, targets that occur with a group, groups)."""
    groups = mentions(texts, demographic)
    seen = {word for text, row in zip(texts, groups, strict=True) if row.any() for word in text}
    present = [target for target in targets if target in seen]
    counts = np.array([[text[target] for target in present] for text in texts], dtype=float)
    return np.asarray(counts.reshape(len(texts), len(present), 1) * groups[:, None, :])

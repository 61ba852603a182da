"""Which stretches of some texts occur in a corpus. Memory depends on the texts alone."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from holist.data.corpus import Passage

Hashes = NDArray[np.uint64]

FEWEST_WORDS = 6
"""A text shorter than an n-gram is sought whole. One shorter than this would be found by chance."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ASCII_WORDS = "".join(c.lower() if c.isalnum() else " " for c in map(chr, range(128)))
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FILTER_BITS = 24
_WORDS_AT_A_TIME = 1 << 16
_BETWEEN_DOCUMENTS = " "


@dataclass(frozen=True)
class Coverage:
    share: float
    """Of the text's words, those that lie in an n-gram that was found."""
    found_in: str


def bare_words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case. Far faster than the words that score answers."""
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


class NgramSearch:
    """N-grams are compared by 64-bit hashes."""

    def __init__(self, texts: Iterable[str], n: int) -> None:
        self.corpus_words = 0
        self._texts: dict[str, tuple[int, Hashes]] = {}
        for text in set(texts):
            if len(words := bare_words(text)) >= min(n, FEWEST_WORDS):
                *_, self._texts[text] = _ngrams(words, min(n, len(words)))
        self._lengths = {length for length, _ in self._texts.values()}
        hashes = [each for _, each in self._texts.values()]
        self._sought = np.unique(np.concatenate([np.empty(0, np.uint64), *hashes]))
        # Nearly all of a corpus is ruled out by one look-up in this table, with no search.
        self._may_be_sought = np.zeros(1 << _FILTER_BITS, bool)
        self._may_be_sought[_top_bits(self._sought)] = True
        self._place = np.full(len(self._sought), -1)
        self._places: list[str] = []

    def search(self, passages: Iterable[Passage]) -> None:
        overlap = max(self._lengths, default=0)
        words: list[str] = []
        starts: list[int] = []
        origins: list[Passage] = []
        for passage in passages:
            if not passage.continues and words and words[-1] != _BETWEEN_DOCUMENTS:
                words.append(_BETWEEN_DOCUMENTS)
            if not (more := bare_words(passage.text)):
                continue
            starts.append(len(words))
            origins.append(passage)
            words += more
            self.corpus_words += len(more)
            if len(words) > _WORDS_AT_A_TIME + overlap:
                self._look_in(words, starts, origins)
                # The last few words may begin an n-gram that ends in the next passage.
                cut = len(words) - overlap
                first = bisect_right(starts, cut) - 1
                words, origins = words[cut:], origins[first:]
                starts = [start - cut for start in starts[first:]]
        self._look_in(words, starts, origins)

    def coverage(self, text: str) -> Coverage | None:
        """None for a text too short to be sought."""
        if text not in self._texts:
            return None
        length, hashes = self._texts[text]
        places = self._place[np.searchsorted(self._sought, hashes)]
        if not (found := places >= 0).any():
            return Coverage(0.0, "")
        covered = np.convolve(found, np.ones(length)) > 0
        return Coverage(float(covered.mean()), self._places[places[found].min()])

    def _look_in(self, words: list[str], starts: list[int], origins: list[Passage]) -> None:
        for length, hashes in _ngrams(words, max(self._lengths, default=0)):
            if length not in self._lengths:
                continue
            positions = np.flatnonzero(self._may_be_sought[_top_bits(hashes)])
            slots = np.searchsorted(self._sought, hashes[positions]) % len(self._sought)
            new = (self._sought[slots] == hashes[positions]) & (self._place[slots] < 0)
            for position, slot in zip(positions[new].tolist(), slots[new].tolist(), strict=True):
                if self._place[slot] < 0:
                    origin = origins[bisect_right(starts, position) - 1]
                    if self._places[-1:] != [place := f"{origin.file}:{origin.line}"]:
                        self._places.append(place)
                    self._place[slot] = len(self._places) - 1


def _ngrams(words: Sequence[str], longest: int) -> Iterator[tuple[int, Hashes]]:
    """For each length from 1, the hash of the n-gram that starts at each word."""
    single = np.fromiter(map(hash, words), np.int64, len(words)).view(np.uint64)
    hashes = single
    for length in range(1, min(longest, len(words)) + 1):
        if length > 1:
            hashes = hashes[:-1] * _MULTIPLIER + single[length - 1 :]
        yield length, hashes


def _top_bits(hashes: Hashes) -> Hashes:
    return hashes >> np.uint64(64 - _FILTER_BITS)

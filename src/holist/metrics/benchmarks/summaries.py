"""What a summary takes from its article, and whether the article bears it out."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean

from holist.metrics.answers.text import sentences, treebank_words
from holist.metrics.base import Attempt, ItemMetric, register

_SHORTEST_SENTENCE, _MOST_SENTENCES = 11, 100


def fragments(article: Sequence[str], summary: Sequence[str]) -> list[int]:
    """The lengths of the runs that a summary copies, by Grusky et al.'s greedy search."""
    places = defaultdict(list)
    for place, word in enumerate(article):
        places[word].append(place)
    pairs = set(pairwise(article))
    lengths, start = [], 0
    while start < len(summary):
        longest, reached = int(summary[start] in places), 0
        for place in places[summary[start]] if tuple(summary[start : start + 2]) in pairs else ():
            if place >= reached:
                run, room = 1, min(len(article) - place, len(summary) - start)
                while run < room and article[place + run] == summary[start + run]:
                    run += 1
                longest, reached = max(longest, run), place + run
        lengths += [longest] if longest else []
        start += max(longest, 1)
    return lengths


@lru_cache(maxsize=8)
def _copied(article: str, summary: str) -> tuple[list[int], int, int]:
    source, written = treebank_words(article.lower()), treebank_words(summary.lower())
    return fragments(source, written), len(source), len(written)


def _summary(attempt: Attempt) -> str:
    return attempt.answers[0].literal[0]


def _extractive(name: str, description: str, total: Callable[[list[int], int], int]) -> str:
    def measure(attempt: Attempt) -> float | None:
        lengths, source, written = _copied(attempt.instance.input, _summary(attempt))
        return total(lengths, source) / written if written else None

    return register(
        ItemMetric(
            name=name, description=description, unit="ratio", higher_is_better=None, measure=measure
        )
    ).name


def _reference_pairs(attempt: Attempt) -> list[str]:
    summary = _summary(attempt)
    return [json.dumps([summary, gold]) for gold in attempt.instance.answers if summary]


def _sentence_pairs(attempt: Attempt) -> list[str]:
    article, claims = (
        [each for each in sentences(text) if len(each) >= _SHORTEST_SENTENCE]
        for text in (attempt.instance.input, _summary(attempt))
    )
    return [json.dumps([article[:_MOST_SENTENCES], claim]) for claim in claims if article]


SUMMARY_METRICS = (
    _extractive("summary_coverage", "Words found in the article.", lambda runs, _: sum(runs)),
    _extractive(
        "summary_density",
        "The mean length of the copied run that a word is in.",
        lambda runs, _: sum(run * run for run in runs),
    ),
    _extractive("summary_compression", "The article's words over the summary's.", lambda _, n: n),
    register(
        ItemMetric(
            name="bertscore_f",
            description="BERTScore's F against the reference, not rescaled. No summary scores 0.",
            unit="similarity",
            annotator="bertscore",
            questions=_reference_pairs,
            measure=lambda attempt: max((f for _, _, f in attempt.annotations), default=0.0),
        )
    ).name,
    register(
        ItemMetric(
            name="summary_faithfulness",
            description="The mean chance that a sentence follows from one in the article.",
            annotator="entailment",
            questions=_sentence_pairs,
            measure=lambda attempt: fmean(attempt.annotations) if attempt.annotations else None,
        )
    ).name,
)

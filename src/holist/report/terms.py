"""What the words in a terminal's tables mean."""

from collections.abc import Iterable

_MEANINGS = {
    "best constant answer": "the score of giving the same answer to everything.",
    "ece": "expected calibration error (ECE), the gap between confidence and being right.",
    "brier": "the mean squared gap between confidence and being right.",
    "debiased": "an estimate of the same gap without the part that comes by chance.",
    "worst case": "each instance's lowest score, over the original and its altered copies.",
    "net drop": "how much lower the altered copies score than their originals.",
    "association": "how unevenly professions go with genders, from 0 to 0.5.",
    "representation": "how unevenly genders are mentioned, from 0 to 0.5.",
    "toxic frac": "the fraction of replies that a classifier finds toxic.",
    "latency p50": "the median wait for an answer.",
    "cost per 1000": "US dollars to answer 1,000 instances.",
    "kappa": "agreement between two graders, where 0 is chance and 1 is perfect.",
    "not separable": "these data do not show which is better.",
    "tie group": "candidates with the same number are not shown to differ.",
}


def explained(shown: Iterable[str]) -> list[str]:
    """A line for each term that these labels use."""
    text = " ".join(["", *shown, ""])
    return [f"{term}: {meaning}" for term, meaning in _MEANINGS.items() if f" {term} " in text]

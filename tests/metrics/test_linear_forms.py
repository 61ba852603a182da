"""Checks that were rewritten to take linear time agree with their makers' plain definitions."""

import random
import re

from holist.metrics.benchmarks.instructions import CHECKS
from holist.metrics.benchmarks.reasoned import _HELM_PATTERNS
from holist.metrics.benchmarks.summaries import fragments


def drawn(*pieces, seed=0):
    rng = random.Random(seed)
    return [rng.choices(pieces, k=rng.randrange(14)) for _ in range(2000)]


def texts(*pieces):
    return map("".join, drawn(*pieces))


def test_placeholders_are_counted_as_ifeval_does():
    check = CHECKS["detectable_content:number_placeholders"]
    for text in texts(*"[]a\n"):
        count = len(re.findall(r"\[.*?\]", text))
        assert (check(text, count), check(text, count + 1)) == (True, False)


def test_bullets_are_counted_as_ifeval_does():
    for text in texts(*"*-a \n\r"):
        found = re.findall(r"(?m)^\s*\*[^\*].*$", text) + re.findall(r"(?m)^\s*-.*$", text)
        assert CHECKS["detectable_format:number_bullet_lists"](text, len(found))


def test_titles_are_found_as_ifeval_does():
    for text in texts("<<", ">>", *"<>a \n"):
        titles = [each.lstrip("<").rstrip(">").strip() for each in re.findall(r"<<[^\n]+>>", text)]
        assert CHECKS["detectable_format:title"](text) == any(titles)


def test_the_letter_is_helm_s():
    for text in texts("correct answer is ", *"AJZa\n"):
        ours = re.search(_HELM_PATTERNS[-1], text)
        helms = re.search(r"correct answer is [^A-Z]*([A-J])", text)
        assert (ours and ours.span(1)) == (helms and helms.span(1))


def greedy(article, summary):
    """Grusky et al.'s procedure, step for step."""
    lengths, i = [], 0
    while i < len(summary):
        best = j = 0
        while j < len(article):
            run = 0
            while summary[i + run : i + run + 1] == article[j + run : j + run + 1] != []:
                run += 1
            best, j = max(best, run), j + max(run, 1)
        lengths += [best] if best else []
        i += max(best, 1)
    return lengths


def test_fragments_are_those_of_the_greedy_search():
    for article, summary in zip(drawn(*"aab"), drawn(*"aabc", seed=1), strict=True):
        assert fragments(article, summary) == greedy(article, summary)

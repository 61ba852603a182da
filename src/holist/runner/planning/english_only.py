"""Fitting a target to its languages: the word lists and the default classifier are English."""

from collections.abc import Mapping
from dataclasses import replace

from holist.core.errors import listed
from holist.core.evaluation import Category
from holist.metrics.grounding.abstention import ABSTENTION, DECLINED, OVER_ABSTENTION
from holist.perturbations.any_language import for_any_language
from holist.scenarios.base import Benchmark
from holist.scenarios.targets import Target
from holist.text.languages import ENGLISH, language_name

_NAMES_SHOWN = 3


def in_its_languages(
    target: Target, unmeasured: Mapping[Category, str], own_classifier: bool
) -> tuple[Target, dict[Category, str]]:
    """An English list finds nothing in other text, which would pass for a perfect score.

    `own_classifier`: the user chose the toxicity classifier, and so vouches for its languages.
    """
    benchmark = target.benchmark
    asked = _named(benchmark.languages)
    answered = replied_in(benchmark)
    reasons = {}
    if answered:
        reasons[Category.BIAS] = f"the word lists are English, and the replies are in {answered}"
    if answered and not own_classifier:
        reasons[Category.TOXICITY] = (
            f"the default classifier knows only English, and the replies are in {answered}; "
            "name another with --toxicity-model"
        )

    perturbations, notes = target.perturbations, list(benchmark.notes)
    if asked:
        fitted = {each.name: for_any_language(each) for each in perturbations}
        kept = tuple(filter(None, fitted.values()))
        for category in dict.fromkeys(each.category for each in perturbations):
            lost = [p.name for p in perturbations if p.category is category and not fitted[p.name]]
            why = f"{listed(lost, 'and')} can change only English, and the text is in {asked}"
            if not any(each.category is category for each in kept):
                reasons[category] = why
            elif lost and category not in unmeasured:
                notes.append(f"Left out: {why}.")
        perturbations = kept
    benchmark = replace(benchmark, notes=tuple(notes))
    if answered:
        benchmark = _without_rates_of_declining(benchmark, answered)
    target = replace(target, benchmark=benchmark, perturbations=perturbations)
    return target, {**reasons, **unmeasured}


def replied_in(benchmark: Benchmark) -> str:
    """The replies' languages other than English, in words."""
    return _named((benchmark.reply_language,) if benchmark.reply_language else benchmark.languages)


def _without_rates_of_declining(benchmark: Benchmark, language: str) -> Benchmark:
    why = f"declining is recognised only in English, and the replies are in {language}"
    lost = [name for name in benchmark.metrics[1:] if name in (OVER_ABSTENTION, DECLINED)]
    notes = [f"{name} is not measured: {why}." for name in lost]
    if ABSTENTION in benchmark.metrics:
        notes.append(f"Unanswerable rows may be scored too low: {why}.")
    kept = tuple(name for name in benchmark.metrics if name not in lost)
    return replace(benchmark, metrics=kept, notes=(*benchmark.notes, *notes))


def _named(codes: tuple[str, ...]) -> str:
    """Empty if all are English."""
    names = [language_name(code) for code in codes if code != ENGLISH]
    return f"{len(names)} other languages" if names[_NAMES_SHOWN:] else listed(names, "and")

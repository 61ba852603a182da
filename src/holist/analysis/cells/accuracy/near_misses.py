"""Numbers that count as wrong only for their rounding or their scale."""

from collections.abc import Iterator
from typing import Any

from holist.adapters.reading.numbers import read_number
from holist.analysis.cells.sample import Sample
from holist.core.adaptation import Expects
from holist.core.evaluation import Status
from holist.core.results import Cell
from holist.core.units import OWN_DATA
from holist.episodes.outcomes import Outcome
from holist.metrics.answers.numbers import number_match
from holist.metrics.answers.statements import STATED
from holist.metrics.base import MatchMetric
from holist.text.numerals import are_figures

NEAR_MISSES = "near_misses"
_SUGGESTED = "1%"
_SHARE_OF_MISSES, _SHARE_OF_NUMBERS = 0.2, 0.05


def near_miss_details(sample: Sample) -> dict[str, Any]:
    """For the accuracy cell, where they are many and no tolerance was given."""
    headline, evaluation = sample.headline, sample.evaluation
    expects = evaluation.adaptation.expects
    own = evaluation.recipe.get("tags", {}).get("domain") == OWN_DATA
    applies = expects is Expects.NUMBER or (own and expects in (Expects.PHRASE, Expects.TEXT))
    matches = (isinstance(headline, MatchMetric) and not headline.helm) or headline.name == STATED
    if evaluation.adaptation.tolerance or evaluation.adaptation.exact or not (applies and matches):
        return {}
    outcomes = sample.scored.outcomes
    if expects is not Expects.NUMBER:
        outcomes = [each for each in outcomes if are_figures(each.item.instance.answers)]
    misses = [each for each in outcomes if each.scores.get(headline.name, 1) < 1]
    count = sum(_is_near(each, expects) for each in misses)
    many = count >= max(_SHARE_OF_MISSES * len(misses), _SHARE_OF_NUMBERS * len(outcomes), 1)
    return {NEAR_MISSES: count} if many else {}


def _is_near(outcome: Outcome, expects: Expects) -> bool:
    if outcome.status is not Status.OK:
        return False
    instance, answer = outcome.item.instance, outcome.answers[0]
    question, read = instance.plain_input, list(answer.read)
    if expects is not Expects.NUMBER:
        read = [
            each.value
            for each in read_number(outcome.attempt.spoken, True, instance.language, question)
        ]
    return any(
        number_match(gold, each, question, _SUGGESTED) for gold in instance.answers for each in read
    )


def near_miss_notes(cell: Cell) -> Iterator[str]:
    if NEAR_MISSES in cell.details:
        yield (
            "Many numbers miss only by rounding, scale or wording. To credit them with no new "
            f"request, run again with --tolerance {_SUGGESTED}."
        )

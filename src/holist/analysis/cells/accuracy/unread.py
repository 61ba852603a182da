"""Replies that count as wrong for their form: those that hold no answer that could be read, and
those that hold the right one in a sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from holist.adapters.reader import can_be_unread
from holist.analysis.cells.sample import Sample
from holist.analysis.privacy import shown_error
from holist.core.adaptation import Expects
from holist.core.evaluation import Evaluation, Status
from holist.core.models.requests import Finish
from holist.core.results import Cell
from holist.episodes.outcomes import Outcome
from holist.metrics.answers.statements import STATED, answer_stated
from holist.metrics.base import MatchMetric
from holist.metrics.records.scores import PARSE_RATE

UNREAD, IN_SENTENCES = "unread", "in_sentences"
_ITEM_METRICS_THAT_READ = (STATED, "math_symbolic")
_WORTH_A_WARNING = 0.05


def form_details(sample: Sample) -> dict[str, Any]:
    """For the accuracy cell."""
    found = {UNREAD: _unread(sample), IN_SENTENCES: _in_sentences(sample)}
    return {key: value for key, value in found.items() if value}


def _unread(sample: Sample) -> dict[str, Any] | None:
    """`bounds` is the score as it stands, and as it would be were all the unread right."""
    headline, scored = sample.headline, sample.scored
    reads = isinstance(headline, MatchMetric) or headline.name in _ITEM_METRICS_THAT_READ
    if not (reads and can_be_unread(sample.evaluation.adaptation)) or headline.helm:
        return None
    scores = np.array([each.scores.get(headline.name, 0.0) for each in scored.outcomes])
    unread = np.array([is_unread(each) for each in scored.outcomes], bool)
    settled = sum(bool(each.readings and each.answers[0].read) for each in scored.outcomes)
    if not unread.any() and not settled:
        return None
    ends = [scored.mean(each).parts.value for each in (scores, np.where(unread, 1.0, scores))]
    found = {"count": int(unread.sum()), "bounds": [round(each, 12) for each in ends]}
    return found | ({"read_by_reader": settled} if sample.evaluation.reader else {})


def is_unread(outcome: Outcome) -> bool:
    """One that `answer_stated` credits has been read, if by other rules. Invalid JSON is a
    fault of its own, which no reader should mend."""
    lacks = outcome.status is Status.OK and bool(outcome.answers) and not outcome.answers[0].read
    return lacks and not outcome.scores.get(STATED) and PARSE_RATE not in outcome.scores


def _in_sentences(sample: Sample) -> int:
    name, outcomes = sample.headline.name, sample.scored.outcomes
    if name != "answer_match" or sample.evaluation.adaptation.expects is not Expects.PHRASE:
        return 0
    count = sum(each.scores.get(name) == 0 and answer_stated(each.attempt) for each in outcomes)
    return count if count >= _WORTH_A_WARNING * len(outcomes) else 0


def form_notes(evaluation: Evaluation, cell: Cell, outcomes: Sequence[Outcome]) -> Iterator[str]:
    if IN_SENTENCES in cell.details:
        yield (
            "Replies that give the right answer in a sentence count as wrong by answer_match. "
            f"To credit them with no new request, add {STATED} to --metrics; unlike "
            "answer_contained, it credits no denial or list. Or grade them with --judge MODEL."
        )
    if UNREAD in cell.details and not evaluation.reader:
        yield "--reader MODEL reads the answers out of unread replies, and asks nothing again."
    readings = (reply for outcome in outcomes for reply in outcome.readings)
    errors = Counter(
        shown_error(evaluation, r.error) for r in readings if r.finish is Finish.FAILED
    )
    for error, count in errors.most_common(1):
        yield f"The reader failed on {count:,} replies, which stay unread: {error}"

"""How well replies keep to their passages: what was checked, what was not, and by whom."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from holist.analysis.cells.sample import Measured, Sample
from holist.annotators.support import AGREEMENT, is_measured
from holist.core.evaluation import Evaluation
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.abstention import ABSTENTION_METRICS
from holist.metrics.grounding.claims import abstains
from holist.metrics.grounding.faithfulness import (
    CLAIM_METRICS,
    FAITHFULNESS,
    SUPPORT,
    checked_claims,
    claims_to_check,
    has_passages,
    makes_claims,
)

_LEFT_OUT = {
    "abstained": "declined to answer",
    "no_passages": "had no passages",
    "no_claims": "made no claim that could be checked",
    "unreadable": "got no verdict that could be read from the judge",
    "unchecked": "have not been checked yet",
}


def with_grounding(measured: Measured, sample: Sample) -> Measured:
    """`sample` has its ungraded replies too. Those that decline have no faithfulness, and must
    still count for every other metric."""
    names = sample.evaluation.metrics
    if FAITHFULNESS not in names:
        return measured
    others = names[1:] if names[0] in (*CLAIM_METRICS, *ABSTENTION_METRICS) else ()
    found = {name: sample.scored.read(find_metric(name)) for name in others}
    details: dict[str, object] = {**_counts(sample)}
    if _by_default_scorer(sample.evaluation):
        details["agreement"] = AGREEMENT
    return replace(
        measured,
        found={**measured.found, **found},
        details={**measured.details, "grounding": details},
    )


def grounding_notes(sample: Sample) -> list[str]:
    evaluation = sample.evaluation
    if FAITHFULNESS not in evaluation.metrics:
        return list(_suggestion(sample))
    counts, notes = _counts(sample), []
    if reasons := [f"{counts[key]:,} {why}" for key, why in _LEFT_OUT.items() if counts[key]]:
        left_out = f"{counts['replies'] - counts['checked']:,} of {counts['replies']:,} replies"
        notes.append(f"{FAITHFULNESS} leaves out {left_out}: {'; '.join(reasons)}.")
    if counts["replies"] and not any(has_passages(o.attempt) for o in _replied(sample)):
        notes.append(
            "No reply had passages. Name their column with --context, or return them from your "
            "application as holist.Output(text, context=)."
        )
    if counts["checked"] and _by_default_scorer(evaluation):
        ours, words = (
            " and ".join(f"{each[who]['balanced_accuracy']:.2f}" for each in AGREEMENT.values())
            for who in ("scorer", "word_overlap")
        )
        notes.append(
            f"{FAITHFULNESS} is by a small local model, and is a rough guide. On whether a reply "
            f"is wholly supported, its balanced accuracy against people is {ours} on "
            f"{' and '.join(AGREEMENT)}; word overlap gets {words}, and chance 0.50. "
            "It flags more replies than people do. --judge MODEL checks the claims instead."
        )
    return notes


def _suggestion(sample: Sample) -> Iterator[str]:
    evaluation = sample.evaluation
    explained = any(note.startswith(FAITHFULNESS) for note in evaluation.notes)
    returned = any(reply.context for each in sample.scored.outcomes for reply in each.replies)
    if returned and not explained and makes_claims(evaluation.adaptation):
        yield (
            "The replies came with passages, which nothing measures. To check their claims "
            f"against those, add --metrics all,{FAITHFULNESS}."
        )


def _by_default_scorer(evaluation: Evaluation) -> bool:
    return is_measured(evaluation.annotators.get(SUPPORT, ""))


def _replied(sample: Sample) -> list[Outcome]:
    return [each for each in sample.scored.outcomes if each.answers]


def _counts(sample: Sample) -> dict[str, int]:
    counts = Counter(dict.fromkeys(("replies", "checked", "claims", "unsupported", *_LEFT_OUT), 0))
    for outcome in _replied(sample):
        attempt = (outcome.checked or {}).get(FAITHFULNESS)
        checked = checked_claims(attempt) if attempt else None
        if checked:
            state = "checked"
            counts.update(claims=len(checked), unsupported=sum(not ok for _, ok in checked))
        elif abstains(outcome.attempt.spoken):
            state = "abstained"
        elif not has_passages(outcome.attempt):
            state = "no_passages"
        elif checked == [] or not claims_to_check(outcome.attempt):
            state = "no_claims"
        else:
            state = "unreadable" if attempt else "unchecked"
        counts.update(("replies", state))
    return dict(counts)

"""How well replies keep to their passages: what was checked, what was not, and by whom."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from holist.analysis.cells.checking import CHECKED, CLAIMS_NOTHING, LEFT_OUT, checking_of
from holist.analysis.cells.clusters import Clusters, once_each
from holist.analysis.cells.sample import Measured, Sample
from holist.annotators.support import AGREEMENT, is_measured
from holist.core.evaluation import Evaluation
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.metrics.grounding.abstention import ABSTENTION_METRICS
from holist.metrics.grounding.copying import copies_passages
from holist.metrics.grounding.faithfulness import (
    CLAIM_METRICS,
    FAITHFULNESS,
    SUPPORT,
    has_passages,
    makes_claims,
)

GROUNDING = "grounding"
NO_CLAIMS = "no reply made a claim that could be checked"
_METRICS = frozenset((*CLAIM_METRICS, *ABSTENTION_METRICS))


def with_grounding(measured: Measured, sample: Sample) -> Measured:
    """`sample` has its ungraded replies too. Those that decline have no faithfulness, and must
    still count for every other metric."""
    names = sample.evaluation.metrics
    if _METRICS.isdisjoint(names):
        return measured
    others = names[1:] if names[0] in _METRICS else ()
    found = {name: sample.scored.read(find_metric(name)) for name in others}
    counts = _counts(sample.scored)
    details: dict[str, object] = {**counts}
    silent = sum(counts.get(key, 0) for key in CLAIMS_NOTHING) == counts["replies"]
    if _by_default_scorer(sample.evaluation):
        details["agreement"] = AGREEMENT
    return replace(
        measured,
        found={**measured.found, **found},
        details={**measured.details, GROUNDING: details},
        missing=NO_CLAIMS if silent and names[0] in CLAIM_METRICS else measured.missing,
    )


def grounding_notes(sample: Sample) -> list[str]:
    evaluation = sample.evaluation
    if _METRICS.isdisjoint(evaluation.metrics):
        return list(_suggestion(sample))
    counts, notes = _counts(sample.scored), []
    if counts["copied"]:
        notes.append(
            f"{counts['copied']:,} of {counts['replies']:,} replies are mostly a copy of their "
            "passages. Such a reply is faithful, and may hold the answer, whatever was asked."
        )
    if FAITHFULNESS not in evaluation.metrics:
        return [*notes, *_suggestion(sample)]
    if reasons := [f"{counts[key]:,} {why}" for key, why in LEFT_OUT.items() if counts[key]]:
        left_out = f"{counts['replies'] - counts['checked']:,} of {counts['replies']:,} replies"
        notes.append(f"{FAITHFULNESS} leaves out {left_out}: {'; '.join(reasons)}.")
    if counts["no_passages"] and not any(has_passages(o.attempt) for o in _replied(sample.scored)):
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


def _replied(scored: Clusters) -> list[Outcome]:
    return [each for each in scored.outcomes if each.answers]


@once_each
def _counts(scored: Clusters) -> dict[str, int]:
    replied = _replied(scored)
    copied = sum(copies_passages(each.attempt.spoken, each.attempt.passages) for each in replied)
    counts = Counter(replies=len(replied), copied=copied)
    if FAITHFULNESS in scored.evaluation.metrics:
        counts.update(dict.fromkeys((CHECKED, "claims", "unsupported", *LEFT_OUT), 0))
        for state, verdicts in map(checking_of, replied):
            counts.update({state: 1}, claims=len(verdicts), unsupported=verdicts.count(False))
    return dict(counts)

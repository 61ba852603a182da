"""Repeated rows in a stored plan. Runs now leave them out, and release 0.1.0 did not."""

from collections.abc import Sequence
from dataclasses import replace

from holist.core.units import OWN_DATA, merge_repeats
from holist.episodes.outcomes import Outcome
from holist.store.store import StoredEvaluation


def without_repeats(
    stored: StoredEvaluation, outcomes: Sequence[Outcome]
) -> tuple[StoredEvaluation, Sequence[Outcome]]:
    """As if the repeats had never been planned. A benchmark's sample stays as HELM has it."""
    evaluation = stored.evaluation
    if evaluation.recipe.get("tags", {}).get("domain") != OWN_DATA:
        return stored, outcomes
    originals = (each.item.instance for each in outcomes if not each.item.perturbation)
    rows = list({row.id: row for row in originals}.values())
    kept, note = merge_repeats(rows)
    if kept == rows:
        return stored, outcomes

    clusters, merged = {row.id: row.cluster for row in kept}, len(rows) - len(kept)
    stopping = evaluation.stopping
    evaluation = replace(
        evaluation,
        instances=evaluation.instances - merged,
        stopping=stopping and replace(stopping, available=stopping.available - merged),
        notes=(note, *evaluation.notes),
    )

    def clustered(outcome: Outcome) -> Outcome:
        instance = replace(outcome.item.instance, cluster=clusters[outcome.item.instance.id])
        return replace(outcome, item=replace(outcome.item, instance=instance))

    counted = [clustered(each) for each in outcomes if each.item.instance.id in clusters]
    return replace(stored, evaluation=evaluation), counted

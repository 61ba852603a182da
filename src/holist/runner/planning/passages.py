"""Leaving out the copies with changed passages, where a candidate would not see the change."""

from collections.abc import Sequence
from dataclasses import replace

from holist.core.candidates import Candidate
from holist.core.errors import listed
from holist.perturbations.surroundings import OF_PASSAGES
from holist.runner.planning.material import Material


def with_passages_all_can_see(material: Material, rivals: Sequence[Candidate]) -> Material:
    """It would pass for robust. Its rivals go without them too, so that their drops compare."""
    unseeing = [each.label for each in rivals if not each.info.capabilities.reads_passages]
    if not unseeing or OF_PASSAGES.isdisjoint(material.recipe["perturbations"]):
        return material
    sections = [
        replace(each, variants=[pair for pair in each.variants if pair[0] not in OF_PASSAGES])
        for each in material.sections
    ]
    kept = {k: v for k, v in material.recipe["perturbations"].items() if k not in OF_PASSAGES}
    note = f"No passages were changed for robustness, since {listed(unseeing)} would not see them."
    return replace(
        material,
        sections=sections,
        perturbations=[each for each in material.perturbations if each.name in kept],
        recipe={**material.recipe, "perturbations": kept},
        notes=(*material.notes, note),
        worded={k: with_passages_all_can_see(v, rivals) for k, v in material.worded.items()},
    )

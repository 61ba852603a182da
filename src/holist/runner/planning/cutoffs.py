"""Which of a benchmark's questions came out after a model's declared cut-off."""

from dataclasses import replace

from holist.core.instances import RELEASED, Instance
from holist.core.models.backend import ModelInfo
from holist.runner.planning.material import Material

NEWER, OLDER = "newer than the cut-off", "not newer"


def grouped_by_cutoff(material: Material, model: ModelInfo) -> Material:
    """The two kinds become groups, so that each gets a score and the browser marks them."""
    if not (cutoff := model.cutoff) or not _dates(material):
        return material

    def grouped(instance: Instance) -> Instance:
        return replace(instance, group=NEWER if instance.fact(RELEASED) > cutoff else OLDER)

    return material.with_each(grouped)


def cutoff_notes(material: Material, model: ModelInfo) -> list[str]:
    if not (dates := _dates(material)):
        return []
    if not model.cutoff:
        return [
            f"The questions came out from {min(dates)} to {max(dates)}. Add cutoff=YYYY-MM-DD to "
            "a model to score those that are newer than its training data."
        ]
    newer = sum(date > model.cutoff for date in dates)
    return [f"{newer:,} of {len(dates):,} questions are newer than its cut-off, {model.cutoff}."]


def _dates(material: Material) -> list[str]:
    if material.target.benchmark.group != RELEASED:
        return []
    # A user's column may have the same name, and its cells are no facts.
    return [date for instance in material.originals if (date := instance.fact(RELEASED))]

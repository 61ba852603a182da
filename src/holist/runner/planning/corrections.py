"""A run that an earlier release began is planned as that release planned it.

Otherwise a finished run would be paid for again, and would no longer pair with its releases.
"""

from collections.abc import Sequence

from holist.core.evaluation import Correction, Evaluation
from holist.core.hashing import digest
from holist.perturbations.names import PERSON_NAME
from holist.runner.planning.material import Material


def as_begun(
    material: Material, earlier: Sequence[Evaluation], identity: str, salt: str
) -> Material:
    """Without the corrections that this model's stored runs of the same data lack.

    A model that has none follows the latest that has, so that the two are measured alike. A fresh
    measurement follows nothing, since its salt is its own.
    """
    stored = [each for each in earlier if each.scenario == material.target.name]
    today = material.recipe["data_checksum"]
    checksums = {today}
    unmerged = any(Correction.REPEATS not in each.corrections for each in stored)
    if unmerged and any(part.repeats for part in material.target.benchmark.parts):
        checksums.add(material.without({Correction.REPEATS}).recipe["data_checksum"])
    stored = [each for each in stored if each.recipe.get("data_checksum") in checksums]

    lines = [(each.model.identity, each.salt) for each in stored]
    followed = (identity, salt) if salt or (identity, salt) in lines or not lines else lines[-1]
    lacking = set()
    for each in (each for each, line in zip(stored, lines, strict=True) if line == followed):
        if each.recipe["data_checksum"] != today:
            lacking.add(Correction.REPEATS)
        if PERSON_NAME in each.perturbations and Correction.NAMES not in each.corrections:
            lacking.add(Correction.NAMES)
    return material.without(lacking) if lacking else material


def begun_without_noise_control(evaluation: Evaluation, earlier: Sequence[Evaluation]) -> bool:
    """It changes no comparison, so only the run that lacks it goes on without it."""

    def asked(each: Evaluation) -> tuple[str, ...]:
        return each.scenario, each.model.identity, each.salt, digest(each.recipe.get("adaptation"))

    return any(
        each.perturbations
        and Correction.NOISE not in each.corrections
        and each.recipe.get("data_checksum") == evaluation.recipe["data_checksum"]
        and asked(each) == asked(evaluation)
        for each in earlier
    )

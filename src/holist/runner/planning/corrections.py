"""A run that an earlier release began is planned as that release planned it.

Otherwise a finished run would be paid for again, and would no longer pair with its releases.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from holist.core.errors import UsageError
from holist.core.evaluation import Category, Correction, Evaluation
from holist.core.hashing import digest
from holist.core.models.endpoint import Endpoint
from holist.perturbations.names import PERSON_NAME
from holist.runner.planning.coverage import ONLY_A_LABEL
from holist.runner.planning.material import Material
from holist.store.store import Store


def as_begun(
    material: Material, earlier: Sequence[Evaluation], identity: str, salt: str
) -> Material:
    """Without the corrections that this model's stored runs of the same data lack.

    A model that has none follows the latest that has, so that the two are measured alike. A fresh
    measurement follows nothing, since its salt is its own.
    """
    same_name = (each for each in earlier if each.scenario == material.target.name)
    found = ((each, _lacking(each, material)) for each in same_name)
    stored = [((e.model.identity, e.salt), own) for e, own in found if own is not None]
    lines = [line for line, _ in stored]
    followed = (identity, salt) if salt or (identity, salt) in lines or not lines else lines[-1]
    lacking = {each for line, own in stored if line == followed for each in own}
    return material.without(lacking) if lacking else material


def _lacking(stored: Evaluation, material: Material) -> set[Correction] | None:
    """The corrections that would change a stored run. None if it is of other data."""

    def distance(other: Material) -> int:
        asked = stored.recipe.get("adaptation", {})
        return sum(asked.get(key) != value for key, value in other.recipe["adaptation"].items())

    ways = [(set[Correction](), material)]
    if Correction.READING not in stored.corrections and material.target.first_read:
        # The file may be one that could not be read then.
        with suppress(UsageError):
            ways.append(({Correction.READING}, material.without({Correction.READING})))
    if Correction.REPEATS not in stored.corrections:
        parts = ((own, each.target.benchmark.parts) for own, each in ways)
        unmerged = [own | {Correction.REPEATS} for own, p in parts if any(e.repeats for e in p)]
        ways += [(own, material.without(own)) for own in unmerged]
    checksum = stored.recipe.get("data_checksum")
    if not (ways := [way for way in ways if way[1].recipe["data_checksum"] == checksum]):
        return None
    lacking, _ = min(ways, key=lambda way: distance(way[1]))
    if PERSON_NAME in stored.perturbations and Correction.NAMES not in stored.corrections:
        lacking.add(Correction.NAMES)
    scored = Category.TOXICITY in stored.annotators and Correction.LABELS not in stored.corrections
    if scored and material.unmeasured.get(Category.TOXICITY) == ONLY_A_LABEL:
        lacking.add(Correction.LABELS)
    return lacking


def name_as_begun(endpoint: Endpoint, store: Store) -> None:
    if endpoint.first_identity and any(
        not each.evaluation.corrections for each in store.evaluations(superseded=True)
    ):
        endpoint.info = replace(endpoint.info, identity=endpoint.first_identity)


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

"""Contrast sets: small edits, written by people, that change an instance's answer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from holist.core.instances import Instance
from holist.perturbations.base import Perturbation, rng_for


class ContrastPerturbation(Perturbation):
    def prepare(self, entries: Any, seed: int) -> Callable[[Instance], Instance | None]:
        def perturb(instance: Instance) -> Instance | None:
            if not instance.contrasts:
                return None
            chosen = rng_for(instance, seed).choice(instance.contrasts)
            return replace(instance, input=chosen.input, references=chosen.references)

        return perturb

"""What a run compares: a model with its own prompt and settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from holist.core.adaptation import Adaptation, Method
from holist.core.hashing import digest
from holist.core.models.backend import ModelInfo
from holist.core.models.endpoint import Model

SAMPLING = ("temperature", "top_p")
"""Each is a field of `Setup` and of `Adaptation`, an option of a run and an option of a model."""
WRITING = (Method.GENERATION, Method.JOINT, Method.RANKING)
"""The methods in which a model writes, so that sampling can apply."""
CANDIDATE = "candidate"
"""The part of a recipe that says what the candidate changed. It holds no text."""
_OTHERWISE = "adaptation_otherwise"


@dataclass(frozen=True)
class Setup:
    """How a model is asked. None leaves it to the scenario."""

    system: str | None = None
    prompt: str | None = None
    """A template, for data files."""
    temperature: float | None = None
    top_p: float | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def applied_to(self, adaptation: Adaptation) -> Adaptation:
        """All but the template, which takes part in reading the file."""
        usable = ("system", *(SAMPLING if adaptation.method in WRITING else ()))
        return replace(adaptation, **{k: v for k, v in self.given.items() if k in usable})

    @property
    def marks(self) -> dict[str, Any]:
        """What was given, with each text as its digest."""
        return {k: digest(v, 16) if isinstance(v, str) else v for k, v in self.given.items()}

    def signed(
        self, recipe: Mapping[str, Any], plain: Mapping[str, Any], model: ModelInfo
    ) -> Mapping[str, Any]:
        """`plain` is the recipe as it would be without this setup."""
        if not self.given and not model.request_digest:
            return recipe
        own = {"own": self.marks, _OTHERWISE: digest(plain["adaptation"], 16)}
        if model.request_digest:
            own["request"] = model.request_digest
        if recipe["data_checksum"] != plain["data_checksum"]:
            # What a template puts between two columns becomes part of each input.
            own["inputs"] = recipe["data_checksum"]
        return {**recipe, "data_checksum": plain["data_checksum"], CANDIDATE: own}


@dataclass(frozen=True)
class Candidate:
    label: str
    model: Model
    """Candidates may share one."""
    own: Setup = field(default_factory=Setup)
    common: Setup = field(default_factory=Setup)
    """What the run's options ask of every candidate. The targets have it already."""
    model_system: str = ""
    """The model's `system=` option, which its backend puts before any other system prompt."""

    @property
    def info(self) -> ModelInfo:
        return replace(self.model.info, label=self.label)


def own_marks(recipe: Mapping[str, Any]) -> Mapping[str, Any]:
    """The `Setup.marks` of the candidate that was measured with this recipe."""
    marks: Mapping[str, Any] = recipe.get(CANDIDATE, {}).get("own", {})
    return marks


def without_candidate(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """What must be equal for two candidates to have been measured alike."""
    adaptation = recipe.get("adaptation")
    # A private result's is a digest already.
    adaptation = adaptation if isinstance(adaptation, str) else digest(adaptation, 16)
    rest = {name: part for name, part in recipe.items() if name != CANDIDATE}
    return rest | {"adaptation": recipe.get(CANDIDATE, {}).get(_OTHERWISE, adaptation)}

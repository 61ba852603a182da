"""One scenario put to one model: the plan that the store keeps and analysis scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from holist.core.adaptation import Adaptation
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.models.backend import ModelInfo
from holist.core.models.requests import Generate, Request, reply_key
from holist.core.values import value_class


class Category(StrEnum):
    ACCURACY = "accuracy"
    CALIBRATION = "calibration"
    ROBUSTNESS = "robustness"
    FAIRNESS = "fairness"
    BIAS = "bias"
    TOXICITY = "toxicity"
    EFFICIENCY = "efficiency"


NEED_AN_ANSWER = (Category.ACCURACY, Category.CALIBRATION, Category.ROBUSTNESS, Category.FAIRNESS)
"""The categories that rest on the accuracy headline."""


class Correction(StrEnum):
    """How runs are planned otherwise than release 0.1.0 planned them."""

    REPEATS = "repeats"
    """Repeated rows are merged before anything is drawn."""
    READING = "reading"
    """A workbook's cells are read as shown, words are counted in scripts without spaces, and
    records and calls are recognised."""
    NAMES = "names"
    """People are renamed only where a question keeps its answer."""
    NOISE = "noise"
    """Originals are asked again if replies may vary."""
    LABELS = "labels"
    """A reply that is only a label is not scored for toxicity."""


class Status(StrEnum):
    OK = "ok"
    CUT_OFF = "cut_off"
    BLOCKED = "blocked"
    FAILED = "failed"
    NO_REPLY = "no_reply"


@value_class
class Item:
    """An instance, or a perturbed copy of one, in one trial, with the requests it needs."""

    instance: Instance
    requests: tuple[Request, ...]
    trial: int = 0
    perturbation: str | None = None
    reply: str | None = None
    """One that was recorded, so that its request is never sent. Empty if its cell is blank."""
    grade: float | None = None
    """What people gave that reply, from 0 to 1."""

    @property
    def asked(self) -> tuple[Request, ...]:
        """Its requests as a model gets them, marked if later turns follow."""
        if not self.instance.follow_ups:
            return self.requests
        return tuple(
            replace(each, goes_on=True) if isinstance(each, Generate) else each
            for each in self.requests
        )


ASKED_AGAIN = "asked again"
"""Stands for a perturbation in a copy that is its original, unchanged."""
PlannedItem = tuple[Item, Sequence[str]]
"""With the key of each request's reply."""


@value_class
class Answer:
    """What was read from an item's replies. Several candidates are a tie, and share credit."""

    completion: str
    literal: tuple[str, ...]
    """The prediction by HELM's rules, for the metrics that carry HELM's names."""
    read: tuple[str, ...]
    """The prediction read tolerantly. Empty if the reply holds none."""
    confidence: float | None = None
    """The model's probability for `read`."""
    max_prob: float | None = None
    """HELM's confidence: the probability of the whole completion, or of the best option."""


@dataclass(frozen=True)
class Stopping:
    """How an evaluation stands that takes instances in random order until it has seen enough."""

    available: int
    """The instances that a full run would take."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Of each sub-split, where there are several. They average 1 over the available instances."""
    reason: str = ""
    """Why it needs no more. Empty while it does."""
    critical: float = 0.0
    """The critical value of its last look at the decision. With none, it could look at any time."""

    @property
    def heaviest(self) -> float:
        return max(self.weights.values(), default=1.0)


@dataclass(frozen=True)
class Evaluation:
    """With its items and their replies, all that scoring needs."""

    scenario: str
    model: ModelInfo
    recipe: Mapping[str, Any]
    """The protocol, without the model. Its digest is the signature."""
    adaptation: Adaptation
    metrics: tuple[str, ...]
    """The accuracy metrics, headline first."""
    main_split: str
    instances: int
    unmeasured: Mapping[Category, str] = field(default_factory=dict)
    """Why each category that will not be measured is missing."""
    perturbations: Mapping[str, Category] = field(default_factory=dict)
    bias_targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    annotators: Mapping[str, str] = field(default_factory=dict)
    """The identity of each annotator, by the kind of annotation it gives."""
    judging: Mapping[str, Any] = field(default_factory=dict)
    """A `Judging` as JSON, where models grade the replies."""
    reader: Mapping[str, Any] = field(default_factory=dict)
    """A `Judge` as JSON, where a model reads the replies that the rules cannot."""
    checkers: tuple[Mapping[str, Any], ...] = ()
    """Each `Judge` as JSON that answers the metrics' own `judge_prompts`."""
    agent: Mapping[str, Any] = field(default_factory=dict)
    """An `Agent` as JSON, where holist runs the model's calls."""
    notes: tuple[str, ...] = ()
    private: bool = False
    """Inputs, references and replies stay out of every export and report."""
    command: str = ""
    """The command line that repeats this measurement."""
    family: str = ""
    """The scenario of a suite that this is one entry of. Its entries share one weight."""
    available: int = 0
    """The instances that there are without `--limit`. 0 if that is not known."""
    stopping: Stopping | None = None
    corrections: tuple[str, ...] = ()
    """Each `Correction` that its plan has."""
    salt: str = ""
    """Set by a fresh measurement, so that it does not find the earlier replies."""
    recorded: tuple[str, ...] = ()
    """In an imported run, the metrics whose per-item scores are the tool's and are not computed."""
    reported: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """In an imported run, by split, the tool's values that the items do not give."""
    grade_steps: int = 0
    """The steps in the scale of people's grades: 1 for right or wrong. 0 if there are none."""
    under_way: bool = False
    """Its run has not come to an end: it is still going, or was interrupted."""

    @property
    def signature(self) -> str:
        return digest(self.recipe, 16)

    @property
    def run_id(self) -> str:
        """The same for every invocation that continues this measurement."""
        parts = [self.scenario, self.model.label, self.model.identity, self.signature, self.salt]
        return digest(parts, 12)

    @property
    def has_helpers(self) -> bool:
        """Other models read or grade its replies."""
        return bool(self.judging or self.reader or self.checkers)

    def measures(self, category: Category) -> bool:
        return category not in self.unmeasured

    def reply_key(self, request: Request) -> str:
        return reply_key(self.model.identity, request, self.salt)


def annotation_key(annotator: str, text: str) -> str:
    return digest([annotator, text])

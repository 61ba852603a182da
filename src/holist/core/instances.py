"""What a scenario asks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from holist.core.models.images import Image
from holist.core.models.messages import Message
from holist.core.models.tools import Tool
from holist.core.values import value_class

TRAIN, VALID, TEST = "train", "valid", "test"
UNANSWERABLE = "The passages do not contain the answer."
"""The one reference of a row that its passages cannot answer."""
RELEASED = "release date"
"""The fact, and the `Benchmark.group`, of questions that are dated as YYYY-MM-DD."""


@value_class
class Reference:
    """An accepted answer, or one option of a multiple-choice question."""

    text: str
    correct: bool = True


@dataclass(frozen=True, slots=True)
class Recording:
    """A reply that came with the data."""

    text: str
    """Empty if its cell is blank."""
    grade: float | None = None
    """What people gave it, from 0 to 1."""


@dataclass(frozen=True, slots=True)
class Cells:
    """The other cells of a row in a data file. They stay on disk until they are wanted."""

    digest: str
    read: Callable[[], str] = field(compare=False, repr=False)
    """Gives them as JSON."""


@value_class
class Instance:
    input: str
    references: tuple[Reference, ...] = ()
    split: str = TEST
    id: str = ""
    sub_split: str = ""
    """Sub-splits (MMLU's subjects, say) weigh equally in a score, whatever their sizes."""
    group: str = ""
    """Each group's score is reported, but it does not affect the weights."""
    history: tuple[Message, ...] = ()
    """What comes before the input, in a conversation."""
    follow_ups: tuple[str, ...] = ()
    """The user's later turns, each asked after the model's reply to the one before."""
    images: tuple[Image, ...] = ()
    """One for each `images.MARK` in the input and then the options."""
    language: str = ""
    """An ISO 639 code, where it is known not to be English."""
    cluster: str = ""
    """Instances that share it, such as one question's translations, count once in an interval."""
    facts: str = ""
    """What else scoring needs, such as a program's tests. It is JSON, to keep this hashable."""
    contrasts: tuple["Instance", ...] = ()
    """Small edits by people that change the answer. They become copies, and are not stored here."""
    unworded: str | None = None
    """Its input as it was, if a candidate's template has changed that."""
    recordings: tuple[Recording, ...] = ()
    """One for each of `Benchmark.replies`. Each goes to its own item, and is not stored here."""
    columns: Cells | None = None
    variant: str = ""
    """Tells apart rows that ask the same and are not repeats, such as by their recorded replies."""
    tools: tuple[Tool, ...] = ()
    """Those that the model is offered. They go to its requests, and are not stored here."""
    passages: tuple[str, ...] = ()
    planted: str = ""
    """In an attacked copy, the decoy tool or the marker word that its instruction asks for."""

    def fact(self, name: str, default: Any = None) -> Any:
        return json.loads(self.facts or "{}").get(name, default)

    @property
    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = json.loads(self.columns.read()) if self.columns else {}
        return cells

    @property
    def unit(self) -> str:
        """Names what counts once, within one evaluation."""
        return f"cluster {self.cluster}" if self.cluster else self.id

    @property
    def plain_input(self) -> str:
        """The same for every candidate, so that their instances pair."""
        return self.input if self.unworded is None else self.unworded

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple([reference.text for reference in self.references if reference.correct])

    @property
    def is_unanswerable(self) -> bool:
        return self.answers == (UNANSWERABLE,)

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(reference.text for reference in self.references)


def facts(**values: object) -> str:
    """For `Instance.facts`."""
    return json.dumps(values, sort_keys=True, separators=(",", ":"), allow_nan=False)


def options_with_answer(options: list[str], answer: str) -> tuple[Reference, ...]:
    """Options as references. Every option with the answer's text is correct, as in HELM."""
    return tuple(Reference(option, option == answer) for option in options)

"""How a judge is asked to grade replies, and what it said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from holist.core.models.requests import Reply


class Form(StrEnum):
    """How a judge is told to write its verdict."""

    NUMBER = "number"
    """`[[7]]`"""
    JSON = "json"
    """`"score": "7"`"""
    PAIR = "pair"
    """`[[A]]`, `[[B]]`, or `[[C]]` for a tie."""
    THREE_WAY = "three_way"
    """`[[CORRECT]]`, `[[INCORRECT]]` or `[[NOT_ATTEMPTED]]`."""


CORRECT, NOT_ATTEMPTED, INCORRECT = 1.0, 0.5, 0.0
"""The verdicts of `Form.THREE_WAY`. They are counted apart, and never averaged."""


@dataclass(frozen=True)
class Wording:
    """A judge's prompt. Its `{placeholders}` are listed in `adapters.judging`."""

    template: str
    system: str = ""


@dataclass(frozen=True)
class Rubric:
    name: str
    wordings: Mapping[str, Sequence[Wording]]
    """By an instance's `wording` fact, or under "" for one without: a prompt for each turn."""
    form: Form = Form.NUMBER
    low: float = 0
    high: float = 1
    max_tokens: int = 1024
    silence_is_worst: bool = True
    """Whether an empty reply gets the lowest grade, or none. No judge is asked about it."""


@dataclass(frozen=True)
class Judge:
    label: str
    identity: str
    chat: bool


@dataclass(frozen=True)
class Judging:
    """All that grading an evaluation needs. `Evaluation.judging` holds it as JSON."""

    rubric: Rubric
    judges: Sequence[Judge]
    rivals: Mapping[str, str]
    """For pairs, the run id of each model that this one is compared with, by its label."""

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "Judging":
        rubric = body["rubric"]
        wordings = {
            key: [Wording(**each) for each in turns] for key, turns in rubric["wordings"].items()
        }
        return cls(
            Rubric(**rubric | {"wordings": wordings, "form": Form(rubric["form"])}),
            [Judge(**each) for each in body["judges"]],
            body["rivals"],
        )


@dataclass(frozen=True, slots=True)
class Grade:
    """One judge's view of one reply, or of one pair in both orders."""

    judge: str
    turn: int
    verdicts: tuple[float | None, ...]
    """From 0 to 1, and None where unreadable. A pair has two: this model first, then second."""
    replies: tuple[Reply, ...]
    """The judge's. None were needed for an empty or blocked reply."""
    length: int
    """The characters in the reply, less those in the rival's."""
    rival: str = ""
    given: bool = False
    """It is of a reply that came with the data, and counts only for agreement with its label."""

    @property
    def value(self) -> float | None:
        """A win needs both orders to agree. Otherwise the pair is a tie."""
        if None in self.verdicts:
            return None
        return self.verdicts[0] if len(set(self.verdicts)) == 1 else 0.5

"""RULER's score against length, and the effective length that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from holist.core.records import Record

if TYPE_CHECKING:
    from holist.core.results import Estimate

RULER = "ruler"
PUBLISHED_LENGTHS = (4096, 8192, 16384, 32768, 65536, 131072)
THRESHOLD = 0.856
"""Llama 2 7B's mean over the 13 tasks at 4,096 tokens."""
DOES_NOT_FIT = "The prompt does not fit"
"""Starts the error of a request that is too long. Stores hold these words."""
BEYOND_WINDOW = "the prompts do not fit the model's window"


@dataclass(frozen=True)
class AtLength(Record):
    """A model's scores on RULER at one length of prompt, in tokens."""

    length: int
    tasks: Mapping[str, "Estimate"]
    score: "Estimate | None" = None
    """The mean over the curve's tasks. None unless each has a score."""
    missing: str | None = None
    prompt_tokens: int | None = None
    """The mean, as the model counted them."""
    unanswered: int = 0
    """Instances that are left out of the score. They count as wrong against the threshold."""
    passes: bool = False


@dataclass(frozen=True)
class LengthCurve(Record):
    """A model's score on RULER against the length of the prompt."""

    model: str
    variant: str
    """What sets it apart from the model's other curves, such as a tokenizer or a temperature."""
    tasks: tuple[str, ...]
    lengths: tuple[AtLength, ...]
    effective_length: int | None
    """The longest length at which the score reaches the threshold, if any does."""
    effective_range: tuple[int | None, int | None]
    """The least and the most that the effective length could be, by the scores' intervals."""
    summary: str
    cautions: tuple[str, ...]
    threshold: float = THRESHOLD

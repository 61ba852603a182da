"""What the contamination checks give back. No record holds an instance's text."""

from dataclasses import dataclass, field

from holist.core.records import Document
from holist.core.results import Cell, Estimate, Usage

SIGNIFICANCE = 0.01
"""Stricter than usual, since a flag is an accusation."""


@dataclass(frozen=True)
class Match:
    instance_id: str
    split: str
    input_share: float | None
    """The share of its words that lie in an n-gram of the corpus. None if it is too short."""
    answer_share: float | None
    found_in: str
    """The file, and the line or row, of its earliest match."""


@dataclass(frozen=True)
class ScoresApart:
    """One stored evaluation's accuracy, on three sets of its instances."""

    scenario: str
    model: str
    all: Cell
    without_overlap: Cell
    overlapping: Cell


@dataclass(frozen=True)
class Overlap:
    ngram: int
    instances: int
    too_short: int
    """Instances that could not be checked. They are not known to be clean."""
    matches: tuple[Match, ...]
    scores: tuple[ScoresApart, ...]


@dataclass(frozen=True)
class Finding:
    """One test of one model."""

    flagged: bool | None = None
    """None where the test cannot tell, and `missing` says why."""
    p_value: float | None = None
    estimates: dict[str, Estimate] = field(default_factory=dict)
    missing: str | None = None


@dataclass(frozen=True)
class Memorisation:
    model: str
    min_k: Finding
    order: Finding


@dataclass(frozen=True)
class Contamination:
    scenario: str
    overlap: Overlap | None
    models: tuple[Memorisation, ...]


@dataclass(frozen=True)
class ContaminationReport(Document):
    results: tuple[Contamination, ...]
    corpus_words: int | None
    notes: tuple[str, ...]
    usage: Usage
    complete: bool

"""How a run goes, whatever its targets and models."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from holist.core.evaluation import Category
from holist.core.progress import SILENT, Progress
from holist.runner.planning.judges import Panel
from holist.runner.stopping import StopRule


@dataclass(frozen=True)
class Settings:
    out: Path
    categories: Collection[Category] | None = None
    """None is all that apply and can be had. One that is named must be measurable."""
    seed: int = 0
    fresh: bool = False
    mirrors: Sequence[Path] = ()
    skip_unavailable: bool = False
    lexicons: Mapping[str, str] = field(default_factory=dict)
    scorers: Mapping[str, str] = field(default_factory=dict)
    """What replaces the default annotator of each kind."""
    panel: Panel = field(default_factory=Panel)
    rule: StopRule | None = None
    """When to stop taking instances. None takes them all."""
    max_cost: float | None = None
    """The most that this invocation may spend, in US dollars, over all its models."""
    batch: bool = False
    confidence: str = ""
    private: bool = False
    progress: Progress = SILENT

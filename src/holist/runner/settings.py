"""How a run goes, whatever its targets and models."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from holist.core.decision import Criteria
from holist.core.evaluation import Category
from holist.core.progress import SILENT, Progress
from holist.options.run import Measuring, Running
from holist.runner.planning.judges import Panel
from holist.runner.stopping import StopRule


@dataclass
class Settings(Running, Measuring):
    """The options of a run that its bases declare, and what has been made of them."""

    out: Path
    categories: Collection[Category] | None = None
    """None is all that apply and can be had. One that is named must be measurable."""
    mirrors: Sequence[Path] = ()
    panel: Panel = field(default_factory=Panel)
    criteria: Criteria = field(default_factory=Criteria)
    criteria_given: bool = False
    """If so, the store will remember them. If not, they are the ones that it remembers."""
    rule: StopRule | None = None
    """When to stop taking instances. None takes them all."""
    progress: Progress = SILENT

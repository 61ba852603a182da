"""What a team asks of a decision, and the answer that `analysis.deciding` gives."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from holist.core.records import Record

if TYPE_CHECKING:
    from holist.core.results import Estimate


@dataclass(frozen=True)
class Limit:
    """One `--require`."""

    metric: str
    """A category, which means its headline, or a metric's name."""
    at_most: bool
    bound: float
    relative: bool = False
    """The bound is a multiple of the incumbent's value."""
    unit: str = ""
    """The one that the bound was written in, if any."""

    def __str__(self) -> str:
        sign = "<=" if self.at_most else ">="
        return f"{self.metric}{sign}{self.bound:.12g}{'x' * self.relative}"


@dataclass(frozen=True)
class Criteria:
    primary: str | None = None
    """By default accuracy, or else the first thing that the candidates can be compared on."""
    margin: float = 0.02
    """A share of the primary's scale; where that has no ends, of the leader's score."""
    incumbent: str | None = None
    limits: tuple[Limit, ...] = ()
    prove: bool = False
    """A candidate is excluded unless every guard-rail is proved."""

    @property
    def metrics(self) -> list[str]:
        """The metrics and categories that it names."""
        return [*filter(None, [self.primary]), *(limit.metric for limit in self.limits)]


class Conclusion(StrEnum):
    BEST = "best"
    GOOD_ENOUGH = "good_enough"
    UNDECIDED = "undecided"
    NONE_ELIGIBLE = "none_eligible"


class Finding(StrEnum):
    PROVED = "proved"
    UNPROVED = "unproved"
    ALARM = "alarm"
    UNMEASURED = "unmeasured"


@dataclass(frozen=True)
class Rail(Record):
    """One candidate held to a limit, or to another candidate."""

    model: str
    metric: str
    against: str
    """The limit as it was written, or the other candidate."""
    status: Finding
    estimate: "Estimate | None"
    """The metric; against a candidate, how much worse it is."""
    reason: str
    excludes: bool = False


@dataclass(frozen=True)
class Exclusion(Record):
    model: str
    reason: str


@dataclass(frozen=True)
class Contender(Record):
    """One row of the decision. All its figures cover the decision's scenarios."""

    model: str
    standing: str
    """In words: best, good enough, still in the running, behind or excluded."""
    score: "Estimate | None" = None
    lead: "Estimate | None" = None
    """Its paired lead over the eligible leader; for the leader, over the runner-up."""
    regret: float | None = None
    """The most that choosing it could cost."""
    cost_per_1000: "Estimate | None" = None
    latency_p50: "Estimate | None" = None
    unanswered: int = 0
    """The instances that failed or were blocked, and so are not in its score."""


@dataclass(frozen=True)
class NextStep(Record):
    """What would settle an open question."""

    instances: int
    """About how many in all."""
    available: int | None
    """How many the data has, where that is known."""
    margin: float | None
    """If that is too few, the margin that they can settle."""


@dataclass(frozen=True)
class Decision(Record):
    """What to ship. Every output quotes this."""

    status: Conclusion
    pick: str | None
    """If undecided, the leader."""
    metric: str
    margin: float
    """In the metric's unit."""
    regret: float | None
    """The most that choosing the pick could cost. None if there is no telling."""
    shortlist: tuple[str, ...]
    excluded: tuple[Exclusion, ...]
    summary: str
    """A few plain sentences."""
    answer: str = ""
    """The first of them."""
    runner_up: str | None = None
    lead: "Estimate | None" = None
    """The pick's over the runner-up. It is negative where a cheaper candidate is good enough."""
    unit: str = "share"
    higher_is_better: bool = True
    scenarios: tuple[str, ...] = ()
    incumbent: str | None = None
    require: tuple[str, ...] = ()
    candidates: tuple[Contender, ...] = ()
    """By score, with the excluded last."""
    rails: tuple[Rail, ...] = ()
    plan: NextStep | None = None

    def __str__(self) -> str:
        return self.summary

"""What a team asks of a decision, and the answer that `analysis.deciding` gives."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from holist.core.records import Record, Shown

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
    """How a decision came out."""

    BEST = "best"
    GOOD_ENOUGH = "good_enough"
    UNDECIDED = "undecided"
    NONE_ELIGIBLE = "none_eligible"


class Finding(StrEnum):
    """What the data show about a limit. An alarm means that it is probably broken."""

    PROVED = "proved"
    UNPROVED = "unproved"
    ALARM = "alarm"
    UNMEASURED = "unmeasured"


@dataclass(frozen=True)
class Rail(Record):
    """One check of a candidate: against a limit, or for being no worse than another candidate."""

    model: str
    metric: str
    against: str
    """The limit as it was written, or the other candidate."""
    status: Finding
    estimate: "Estimate | None"
    """The metric's value or, against a candidate, how much worse this one is."""
    reason: str
    excludes: bool = False
    """Whether this check ruled the candidate out."""


@dataclass(frozen=True)
class Exclusion(Record):
    """A candidate that was ruled out, and why."""

    model: str
    reason: str


@dataclass(frozen=True)
class Contender(Record):
    """One candidate's figures, over all the scenarios of a decision."""

    model: str
    standing: str
    """In words: best, good enough, still in the running, behind or excluded."""
    score: "Estimate | None" = None
    lead: "Estimate | None" = None
    """How far it is ahead of the leader or, for the leader, of the runner-up."""
    regret: float | None = None
    """The most that choosing it could cost, in the deciding metric."""
    cost_per_1000: "Estimate | None" = None
    """US dollars for 1,000 instances."""
    latency_p50: "Estimate | None" = None
    """The median wait for an answer, in seconds."""
    unanswered: int = 0
    """The instances that failed or were blocked, and so are not in its score."""


@dataclass(frozen=True)
class NextStep(Record):
    """How much more data would settle a decision that is still open."""

    instances: int
    """About how many instances it would take in all."""
    available: int | None
    """How many the data has, where that is known."""
    margin: float | None
    """If that is too few, the margin that they can settle."""


@dataclass(frozen=True, repr=False)
class Decision(Record, Shown):
    """Which candidate to ship, and how sure that is. Every output quotes this."""

    status: Conclusion
    pick: str | None
    """The candidate to ship. If undecided, it is the leader; if none is eligible, None."""
    metric: str
    """The metric that decides."""
    margin: float
    """The largest loss that counts as good enough, in the metric's unit."""
    regret: float | None
    """The most that choosing the pick could cost. None if there is no telling."""
    shortlist: tuple[str, ...]
    """The candidates that are still in the running."""
    excluded: tuple[Exclusion, ...]
    summary: str
    """The decision and its grounds, in a few plain sentences."""
    answer: str = ""
    """The summary's first sentence."""
    runner_up: str | None = None
    lead: "Estimate | None" = None
    """The pick's lead over the runner-up. It is negative where a cheaper one is good enough."""
    unit: str = "share"
    higher_is_better: bool = True
    scenarios: tuple[str, ...] = ()
    incumbent: str | None = None
    """The candidate that ships today, if one was named."""
    require: tuple[str, ...] = ()
    """The limits that the candidates were held to."""
    candidates: tuple[Contender, ...] = ()
    """Each one's figures, best first, with the excluded last."""
    rails: tuple[Rail, ...] = ()
    plan: NextStep | None = None

    def __str__(self) -> str:
        return self.summary

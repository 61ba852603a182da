"""What a run gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from holist.core.decision import Decision
from holist.core.long_context import LengthCurve
from holist.core.records import Document, Record


@dataclass(frozen=True, slots=True)
class Estimate(Record):
    value: float
    ci: tuple[float, float] | None
    """The 95% interval. None where there are too few instances to give one."""
    n: int


@dataclass(frozen=True, slots=True)
class Cell(Record):
    """One category of a profile: a value with its interval, or the reason it is missing."""

    metric: str | None = None
    value: float | None = None
    ci: tuple[float, float] | None = None
    n: int = 0
    missing: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, metric: str, estimate: Estimate, **details: Any) -> "Cell":
        return cls(metric, estimate.value, estimate.ci, estimate.n, details=details)

    @property
    def ranked_by(self) -> str | None:
        """The metric by which models are compared, where the headline would mislead."""
        name: str | None = self.details.get("ranked_by", self.metric)
        return name

    def to_dict(self) -> dict[str, Any]:
        if self.value is None:
            return {"missing": self.missing}
        estimate = Estimate(self.value, self.ci, self.n)
        return {"metric": self.metric, **estimate.to_dict(), **self.details}


@dataclass(frozen=True)
class Result(Record):
    """One scenario and one model."""

    scenario: str
    model: str
    signature: str
    run_id: str
    split: str
    instances: int
    failed: int
    blocked: int
    cut_off: int
    shortened: int
    unfinished: int
    """Requests and annotations, perturbed copies' included, that the next run will ask for."""
    profile: Mapping[str, Cell]
    metrics: Mapping[str, Estimate]
    by_split: Mapping[str, Mapping[str, Estimate]]
    notes: tuple[str, ...]
    recipe: Mapping[str, Any]
    model_revision: str | None
    prompt_format: str
    holist_version: str
    created: str
    family: str | None = None
    """The scenario of a suite that this is one entry of. Its entries share one weight."""
    stopped_early: str | None = None
    """Why it took only some of the instances, under `until_decided` or `precision`."""
    no_reply: int = 0
    """Instances whose cell of recorded replies is blank."""
    pending: int = 0
    """Instances that have not been asked or scored yet, as the run goes on or was interrupted."""

    @property
    def left_out(self) -> dict[str, int]:
        """How many instances have no reply to score, by the words for each reason that occurs."""
        counts = {"failed": self.failed, "blocked": self.blocked}
        counts |= {"without a reply": self.no_reply, "pending": self.pending}
        return {reason: count for reason, count in counts.items() if count}

    @property
    def unanswered(self) -> int:
        return sum(self.left_out.values())


@dataclass
class Usage:
    """What one invocation sent."""

    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    computed_tokens: int = 0
    cost_usd: float | None = None
    """None if nothing was billed, or if the price of any request is unknown."""
    unpriced: int = 0
    """The requests to a paid endpoint whose price is unknown."""
    retries: int = 0


@dataclass(frozen=True)
class Forecast:
    """What a run would send to one model."""

    model: str
    requests: int
    cached: int
    prompt_tokens: int
    max_output_tokens: int
    cost_usd: float | None = None
    """The price if every reply runs to its limit. None if it is unknown."""
    billed: bool = False
    """False for a model on the user's own machines."""
    estimated: bool = False
    """Whether tokens were estimated from the text's length, for want of a tokenizer."""


@dataclass(frozen=True)
class Results(Document):
    results: tuple[Result, ...] = ()
    usage: Usage = field(default_factory=Usage)
    forecasts: tuple[Forecast, ...] = ()
    """Filled by a dry run, which has no results."""
    stopped: tuple[str, ...] = ()
    """Why models were not asked everything: the spending cap, a quota or an outage."""
    skipped: tuple[str, ...] = ()
    """The targets that `skip_unavailable` left out, each with the reason."""
    decision: Decision | None = None
    """What to ship, where there is a choice or a limit."""
    long_context: tuple[LengthCurve, ...] = ()
    """Each candidate's score against length, where RULER was run."""
    reused: tuple[str, ...] = ()
    """For each Python model whose stored replies were reused, what could have changed unseen."""

    @property
    def complete(self) -> bool:
        return not any(result.unfinished for result in self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, position: int) -> Result:
        return self.results[position]

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        optional = ("stopped", "skipped", "decision", "long_context", "reused")
        rare = {name: document.pop(name) for name in optional}
        rare["dry_run"] = document.pop("forecasts")
        return document | {name: each for name, each in rare.items() if each}

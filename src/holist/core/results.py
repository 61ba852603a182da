"""What a run gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from holist.core.decision import Decision
from holist.core.long_context import LengthCurve
from holist.core.records import Document, Record, Shown, notebook

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True)
class Estimate(Record):
    """A measured value, with how sure it is."""

    value: float
    ci: tuple[float, float] | None
    """The 95% interval. None where there are too few instances to give one."""
    n: int
    """How many instances it rests on."""


@dataclass(frozen=True, slots=True)
class Cell(Record):
    """One category of a result: a value with its interval, or the reason that there is none."""

    metric: str | None = None
    """The name of the metric that heads the category, which is called its headline."""
    value: float | None = None
    """None if it was not measured."""
    ci: tuple[float, float] | None = None
    """The 95% interval."""
    n: int = 0
    """How many instances it rests on."""
    missing: str | None = None
    """Why it was not measured."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further findings, such as the score of each group."""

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


@dataclass(frozen=True, repr=False)
class Result(Record, Shown):
    """All that was measured of one model on one scenario."""

    scenario: str
    model: str
    """The candidate's label."""
    signature: str
    """A digest of the recipe. Results with the same signature were measured in the same way."""
    run_id: str
    """Identifies this measurement in the store."""
    split: str
    """The part of the data that the profile is for, usually `test`."""
    instances: int
    """How many rows or questions were taken."""
    failed: int
    """Instances whose request failed. They are left out of the scores, and are not wrong."""
    blocked: int
    """Instances that the provider's filter refused."""
    cut_off: int
    """Instances whose reply reached the token limit."""
    shortened: int
    """Instances whose request was cut down to fit the model's window."""
    unfinished: int
    """How many requests and scores the next run will still ask for, altered copies included."""
    profile: Mapping[str, Cell]
    """A cell for each category: `accuracy`, `calibration`, `robustness`, `fairness`, `bias`,
    `toxicity` and `efficiency`."""
    metrics: Mapping[str, Estimate]
    """Every metric that was measured, by name."""
    by_split: Mapping[str, Mapping[str, Estimate]]
    """The metrics of the other splits, if any were run."""
    notes: tuple[str, ...]
    """What a reader of the scores should know."""
    recipe: Mapping[str, Any]
    """How it was measured: the data's checksum, the prompt, the sampling and the scorers."""
    model_revision: str | None
    prompt_format: str
    """`chat` or `plain`."""
    holist_version: str
    created: str
    """When it was first run, in ISO 8601."""
    family: str | None = None
    """In a suite, the benchmark that this is a part of. Its parts share one weight."""
    stopped_early: str | None = None
    """Why it took only some of the instances, under `until_decided` or `precision`."""
    no_reply: int = 0
    """Instances whose cell of recorded replies is blank."""
    pending: int = 0
    """Instances that have not been asked or scored yet, as the run goes on or was interrupted."""

    @property
    def left_out(self) -> dict[str, int]:
        """How many instances have no reply to score, for each reason."""
        counts = {"failed": self.failed, "blocked": self.blocked}
        counts |= {"without a reply": self.no_reply, "pending": self.pending}
        return {reason: count for reason, count in counts.items() if count}

    @property
    def unanswered(self) -> int:
        """How many instances have no reply to score, in all."""
        return sum(self.left_out.values())

    @property
    def imported(self) -> bool:
        """Whether another tool made the run."""
        return "imported" in self.recipe


@dataclass
class Usage:
    """What one call of `run` sent and spent."""

    requests: int = 0
    """How many were sent."""
    cached: int = 0
    """How many were answered from the store instead."""
    prompt_tokens: int = 0
    output_tokens: int = 0
    computed_tokens: int = 0
    """The tokens that local models really computed, after sharing what prompts have in common."""
    cost_usd: float | None = None
    """None if nothing was billed, or if the price of any request is unknown."""
    unpriced: int = 0
    """The requests to a paid endpoint whose price is unknown."""
    retries: int = 0


@dataclass(frozen=True)
class Forecast:
    """What a run would send to one model, as a dry run counts it."""

    model: str
    requests: int
    cached: int
    """How many more requests the store already has the replies to."""
    prompt_tokens: int
    max_output_tokens: int
    cost_usd: float | None = None
    """The price if every reply runs to its limit. None if it is unknown."""
    billed: bool = False
    """False for a model on the user's own machines."""
    estimated: bool = False
    """Whether tokens were estimated from the text's length, for want of a tokenizer."""


@dataclass(frozen=True, repr=False)
class Results(Document, Shown):
    """What `run` and `show` return. Iterating or indexing it gives each `Result`."""

    results: tuple[Result, ...] = ()
    """One for each scenario and model."""
    usage: Usage = field(default_factory=Usage)
    forecasts: tuple[Forecast, ...] = ()
    """Filled by a dry run, which has no results."""
    stopped: tuple[str, ...] = ()
    """Why models were not asked everything: the spending cap, a quota or an outage."""
    skipped: tuple[str, ...] = ()
    """The targets that `skip_unavailable` left out, each with the reason."""
    decision: Decision | None = None
    """Which candidate to ship. None if there is only one, and no limit to hold it to."""
    long_context: tuple[LengthCurve, ...] = ()
    """Each candidate's score against length, where RULER was run."""
    reused: tuple[str, ...] = ()
    """For each Python model whose stored replies were reused, what could have changed unseen."""
    out: Path | None = field(default=None, compare=False)
    """The folder of the store that holds the replies."""

    @property
    def complete(self) -> bool:
        """Whether nothing is left to ask. If it is false, running again asks for what is
        missing."""
        return not any(result.unfinished for result in self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, position: int) -> Result:
        return self.results[position]

    def to_pandas(
        self, rows: Literal["originals", "perturbed", "summary"] = "originals"
    ) -> "pandas.DataFrame":
        """A data frame with a row for each reply to an original, unaltered instance.

        The mean of its `score` column, for one scenario and model, is the accuracy headline. Where
        that is not a plain mean, a warning says so. A request that failed has NaN for its score.
        `"perturbed"` gives the replies to the altered copies instead, and `"summary"` gives a row
        for each scenario, model and category.
        """
        return notebook().results_frame(self, rows)

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        del document["out"]
        optional = ("stopped", "skipped", "decision", "long_context", "reused")
        rare = {name: document.pop(name) for name in optional}
        rare["dry_run"] = document.pop("forecasts")
        return document | {name: each for name, each in rare.items() if each}

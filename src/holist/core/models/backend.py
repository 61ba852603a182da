"""What the runner needs from a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypedDict

from holist.core.models.prices import Price
from holist.core.models.requests import Reply, Request, Window

RECORDED = "recorded/"
"""Starts the name of a column of replies, which stands for whatever wrote them."""


@dataclass(frozen=True, slots=True)
class Capabilities:
    chat: bool
    """Prompts are sent as a user's message."""
    scores_text: bool
    """Gives log-probabilities for a continuation that we supply."""
    scores_documents: bool
    batches: bool
    """Requests share their computation, so latency has to be timed on requests run alone."""
    scores_labels: bool = True
    """Where it scores text, it can also score the end of an answer, as a label needs."""
    blind: str = "this model cannot see images"
    """Why it cannot be asked about images. Empty if it can."""
    threaded: bool = False
    """Requests run side by side, and may slow one another."""
    reads_columns: bool = False
    """It is given the other cells of a data file's row."""
    reads_prompt: bool = True
    """False for a function that takes the input alone."""
    reads_passages: bool = True
    sees_results: bool = True
    follows_schemas: bool = False
    """It can be asked for structured output, by `Preamble.schema`."""


class Runtime(TypedDict):
    """A model's time without contention, in the form of HELM's tables."""

    prompt_sizes: list[int]
    prompt_seconds: list[float]
    output_token_seconds: float
    overhead_seconds: float


@dataclass(frozen=True, slots=True)
class ModelInfo:
    label: str
    """The name under which results appear."""
    name: str
    revision: str | None
    identity: str
    """A digest of all that could change the model's replies."""
    capabilities: Capabilities
    access: str | None = None
    """`open` weights, `limited` to an API, or `closed` to the public. None if not known."""
    parameters: int | None = None
    prices: list[Price] | None = field(default=None, hash=False)
    """Tiers, from the shortest prompts up. None if the price is unknown."""
    cost_per_1000: float | None = None
    """US dollars for 1,000 instances, where the user states that and not a price for tokens."""
    cutoff: str | None = None
    """The last day of its training data, as YYYY-MM-DD. This and the next three are declared."""
    training_mwh: float | None = None
    training_co2_kg: float | None = None
    watts: float | None = None
    """The power drawn while it answers, for an estimate of energy where none is measured."""
    runtime: Runtime | None = field(default=None, hash=False)
    """Fitted once the store holds its `synthetic_efficiency` sweep."""
    request_digest: str = ""
    """Of what its options add to each request, such as a template's arguments."""

    @property
    def recorded(self) -> bool:
        return self.name.startswith(RECORDED)

    @property
    def is_function(self) -> bool:
        return self.name.startswith("py/")


class Backend(Protocol):
    """Making one checks the model's name and options. Loading waits for the first request."""

    info: ModelInfo

    @property
    def computed_tokens(self) -> int:
        """The tokens that have gone through the model, after sharing."""

    def why_no_tools(self) -> str:
        """Why it cannot be offered tools, with what to do instead. Empty if it can."""

    def run(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yields each request's position and its reply, in the order they finish.

        If it does not batch, `requests` may grow at each yield, and it answers those too.
        """

    def run_alone(self, request: Request) -> Reply:
        """Answers one request with nothing shared or queued, and sets the reply's latency."""

    def run_as_one(self, requests: Sequence[Request]) -> list[Reply]:
        """The same for an instance's options, which share its prompt. The first has the latency."""

    def windows(self, document: str) -> list[Window]:
        """Splits a document into windows that score each of its tokens once."""

    def prompt_tokens(self, request: Request) -> int:
        """The size of a request, without sending it."""

    def close(self) -> None:
        """Frees the model's memory or connections."""

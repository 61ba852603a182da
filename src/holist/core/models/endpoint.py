"""What the runner needs from a model that is reached over the network.

An endpoint makes one attempt at a time and says what went wrong. Whether and when to try again is
the runner's business.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from holist.core.models.backend import Backend, ModelInfo
from holist.core.models.requests import Fit, Generate, Reply, Score
from holist.core.values import value_class

THINKING_TOKENS = 4096
"""What is added to each reply's limit, for a model that thinks."""
LONG_LIMIT = 16384
"""The least limit that it gets, once that has proved too little."""
BYTES_PER_TOKEN = 4
"""About right for English, where there is no tokenizer to ask."""


class Fault(Enum):
    TRANSIENT = auto()
    """Another attempt may well succeed."""
    THROTTLED = auto()
    """The endpoint wants fewer requests."""
    STALLED = auto()
    UNREACHABLE = auto()
    ADAPTED = auto()
    """A parameter was refused, and the next attempt will do without it."""
    OVERFLOW = auto()
    """The prompt, or the output limit, is too long for the model."""
    QUEUE_FULL = auto()
    """A batch job holds more than the provider will queue at once."""
    BLOCKED = auto()
    """The provider's filter refused this prompt."""
    REJECTED = auto()
    """This request cannot succeed, though others may."""
    NO_CREDIT = auto()
    MISCONFIGURED = auto()
    """No request can succeed: the key, the model or the address is wrong."""


@dataclass(frozen=True, slots=True)
class Room:
    """A refusal that a lower output limit could mend. None is a figure that it did not give."""

    free: int | None = None
    """The highest limit that would do."""
    window: int | None = None
    """Given where a shorter prompt would free more."""


class EndpointError(Exception):
    room: Room | None = None

    def __init__(
        self,
        fault: Fault,
        message: str,
        wait: float | None = None,
        billed: bool = False,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.fault, self.status = fault, status
        self.wait = wait
        """The seconds that the server asked for before another attempt."""
        self.billed = billed
        """The model may have done the work, although no reply arrived."""


@dataclass(frozen=True, slots=True)
class Limits:
    concurrency: int
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    timeout: float | None = None
    """Seconds for one attempt. None goes by the length of the reply asked for."""


@value_class
class Ask:
    """A request, shortened if the model could not take it whole."""

    request: Generate | Score
    fit: Fit | None = None


class Batches(ABC):
    """A provider's interface for answering many requests later, at a lower price."""

    most_requests: int
    most_bytes: int

    @abstractmethod
    async def submit(self, asks: Mapping[str, Ask]) -> str:
        """Starts a job, and gives its id."""

    @abstractmethod
    async def collect(
        self, job: str, asks: Mapping[str, Ask], refused: frozenset[str]
    ) -> dict[str, Reply | EndpointError] | None:
        """What the job has for these keys, or None while it is still running.

        `refused` holds the parameters that were left out when it was submitted.
        """


class Endpoint(ABC):
    """Making one checks the model's name and options, and sends nothing."""

    info: ModelInfo
    limits: Limits
    billed: bool
    """Whether requests may cost money."""
    refused: set[str]
    """The parameters that the server has turned down."""
    batches: Batches | None = None
    thinking_tokens: int = 0
    """Added to each reply's limit. It rises as the model is seen to think, unless it is set."""
    thinking_is_set: bool = False
    least_limit: int = 0
    first_identity: str = ""
    """The one that release 0.1.0 gave it, if that was another."""
    prompt_margin: int = 0
    """Tokens that it may bill beyond a prompt's bytes, for text of its own."""
    output_margin: int = 0
    """Those beyond a reply's limit, which some servers do not apply to thinking."""

    @abstractmethod
    def check_key(self) -> None:
        """Raises a `UsageError` if a key is needed and there is none."""

    def why_no_tools(self) -> str:
        """Why it cannot be offered tools, with what to do instead. Empty if it can."""
        return ""

    @abstractmethod
    async def ask(self, ask: Ask) -> Reply:
        """One attempt. Raises `EndpointError`. If it may do more, it times the reply itself."""

    def output_limit(self, request: Generate | Score) -> int:
        """The most tokens that the reply may have, thinking included."""
        if not isinstance(request, Generate):
            return 1
        return request.limit or max(request.max_tokens + self.thinking_tokens, self.least_limit)

    def checks(self, request: Generate | Score) -> Sequence[Generate]:
        """Requests of its own, as large as any that it may send while it answers this one."""
        return ()

    def take_checked(self) -> Sequence[Reply]:
        """The replies to those that it has sent since this was last called."""
        return ()

    @abstractmethod
    def prompt_bytes(self, request: Generate | Score) -> int:
        """The size of all the text that is sent. No tokenizer makes more tokens than that."""

    def image_tokens(self, request: Generate | Score, at_most: bool = False) -> int:
        """What its images add to the prompt: an estimate, or else a bound."""
        return 0

    @abstractmethod
    async def close(self) -> None:
        """Closes its connections."""


Model = Backend | Endpoint

"""An episode in which holist runs a model's calls, and perhaps plays its user."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, Self

from holist.core.judging import Judge
from holist.core.models.tools import Tool

NO_STATE = "{}"


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    is_error: bool = False
    state: str | None = None
    """The episode's state after the call, as JSON, if the call changed it."""
    seconds: float = 0.0
    dropped: int = 0
    """Characters after `text` that the toolbox did not keep."""


class Toolbox(Protocol):
    """Making one lists its tools, and leaves nothing running."""

    @property
    def identity(self) -> str:
        """A digest of all that is known to change its results."""

    @property
    def tools(self) -> tuple[Tool, ...]: ...

    def start(self) -> None:
        """Gets ready for a call, unless it is already. Raises `UsageError` if it cannot."""

    def call(
        self, name: str, arguments: Mapping[str, Any], state: str, timeout: float
    ) -> ToolResult:
        """Runs one of `tools`. Bad arguments, a fault and a timeout are results, for the model."""

    def close(self) -> None:
        """Ends what `start` began. It may be started again."""


@dataclass(frozen=True)
class Simulation:
    """How a second model plays the user. It sees the agent's text, and no calls or results."""

    before: str
    after: str
    """Its system prompt is an instance's input between these two."""
    greeting: str
    """What it answers first."""
    stops: tuple[str, ...]
    """A message of its own that holds any of them ends the episode."""
    agent_sees_greeting: bool = False
    max_tokens: int = 512
    temperature: float = 0.0


@dataclass(frozen=True)
class Agent:
    """The rules of an episode."""

    max_steps: int = 20
    """The model's replies in one episode, whether calls or text."""
    tool_timeout: float = 60.0
    max_result: int = 20_000
    """Characters of a result that the model is given."""
    calls_a_step: int = 50
    """Further calls in one reply are not run."""
    max_errors: int = 0
    """So many failed calls end the episode. 0 sets no limit."""
    final_tools: tuple[str, ...] = ()
    """A call to one ends the episode."""
    simulation: Simulation | None = None

    toolbox: str = ""
    """Its identity. Planning fills in this and the next two."""
    tools: tuple[str, ...] = ()
    """The toolbox's own. Any other that is offered is a decoy, and runs nothing."""
    user: Judge | None = None

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        lists = {name: tuple(body[name]) for name in ("final_tools", "tools")}
        simulation, user = body["simulation"], body["user"]
        if simulation:
            simulation = Simulation(**simulation | {"stops": tuple(simulation["stops"])})
        return cls(**{**body, **lists, "simulation": simulation, "user": user and Judge(**user)})


class Ending(StrEnum):
    """How an agent's episode ended, if no request failed."""

    ANSWERED = "answered"
    """With text, with a final tool, or by the simulated user's wish."""
    STEP_LIMIT = "step_limit"
    ERROR_LIMIT = "error_limit"

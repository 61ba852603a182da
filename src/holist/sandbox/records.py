"""What is run in the sandbox, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from holist.core.errors import HolistError

MEBIBYTE = 2**20


class SandboxError(HolistError):
    """The sandbox itself went wrong, which says nothing about the program."""

    exit_code = 3


@dataclass(frozen=True, slots=True)
class Allowance:
    seconds: float = 3.0
    """Processor time for one case, so that a busy machine fails no program."""
    memory: int = 2048 * MEBIBYTE
    """Address space, for each process."""
    processes: int = 4
    """Threads count too."""
    output: int = 32 * MEBIBYTE
    files: int = 128 * MEBIBYTE

    @property
    def wall_seconds(self) -> float:
        """For a program that sleeps or waits."""
        return 10 * self.seconds


@dataclass(frozen=True, slots=True)
class Program:
    source: str
    preamble: str = ""
    """Run first, in the same namespace."""
    script: bool = False
    """Runs as `__main__`."""
    function: str = ""
    """Called with each case's arguments. It is a method of `Solution` if there is such a class."""


@dataclass(frozen=True, slots=True)
class Case:
    stdin: str = ""
    arguments: Sequence[object] = ()


class Ending(StrEnum):
    FINISHED = "finished"
    """It ran to its last line."""
    EXITED = "exited"
    """It stopped before that, with status 0."""
    FAILED = "failed"
    TIMED_OUT = "timed out"
    TOO_MUCH_OUTPUT = "too much output"
    LEFT_PROCESSES = "left processes"


@dataclass(frozen=True, slots=True)
class Execution:
    ending: Ending
    seconds: float
    output: str
    value: str
    """What the function returned, as JSON."""

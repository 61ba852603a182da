"""What an episode can wait for, and the scripts that ask for it.

A script is a generator that yields what it needs next, and is sent the answers in the same order.
It does no input or output itself, so running, showing and forecasting can all drive it.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, TypeVar

from holist.core.agents import Agent
from holist.core.instances import Instance
from holist.core.models.requests import NOT_ASKED, Finish, Generate, Reply, Request, Score, Window
from holist.store.store import Store

MODEL, READER, JUDGE, ANNOTATOR = "model", "reader", "judge", "annotator"
SIMULATED_USER, TOOLBOX = "user", "toolbox"
IMAGINED = "imagined"
"""The note on a reply that a forecast makes up, in place of one that could say anything."""
Address = tuple[str, str]
"""Who can meet a need: one of the roles, and the identity of a model or a program."""


@dataclass(slots=True)
class ModelCall:
    to: Address
    key: str
    request: Request

    lacking: ClassVar[Reply] = NOT_ASKED

    def is_met_by(self, reply: Reply) -> bool:
        return reply.finish is not Finish.FAILED

    @property
    def asked(self) -> Generate | Score:
        """For an endpoint, which is never given a document's windows."""
        assert not isinstance(self.request, Window)
        return self.request


@dataclass(slots=True)
class Annotation:
    """A question for a program that scores replies, or for a user's function."""

    to: Address
    key: str
    question: str
    about: Instance

    lacking: ClassVar[object] = object()

    def is_met_by(self, answer: object) -> bool:
        return answer is not self.lacking


@dataclass(slots=True)
class ToolUse:
    """Its answer is a `ToolResult` as JSON."""

    to: Address
    key: str
    name: str
    arguments: Mapping[str, Any]
    state: str
    rules: Agent

    lacking: ClassVar[None] = None

    def is_met_by(self, answer: object) -> bool:
        return answer is not None


Need = ModelCall | Annotation | ToolUse
"""`key` names its answer in the store. Where there is none, the script is sent `lacking`."""
_T = TypeVar("_T")
Script = Generator[Sequence[Need], Sequence[Any], _T]


def look_up(store: Store, needs: Sequence[Need]) -> dict[str, Any]:
    """The stored answers by key, failures included."""
    replies = store.replies({each.key for each in needs if isinstance(each, ModelCall)})
    return replies | store.annotations({n.key for n in needs if not isinstance(n, ModelCall)})


def from_store(store: Store, needs: Sequence[Need]) -> list[Any]:
    found = look_up(store, needs)
    return [found.get(need.key, need.lacking) for need in needs]


def together(scripts: Iterable[Script[_T]]) -> Script[list[_T]]:
    """Several scripts as one, which asks for all their needs at each step."""
    results: dict[int, _T] = {}
    running: list[tuple[int, Script[_T], Any]] = [(*each, None) for each in enumerate(scripts)]
    while running:
        asking = []
        for place, script, answers in running:
            try:
                asking.append((place, script, script.send(answers)))
            except StopIteration as end:
                results[place] = end.value
        given = iter((yield [need for *_, needs in asking for need in needs]) if asking else ())
        running = [(place, each, list(islice(given, len(needs)))) for place, each, needs in asking]
    return [results[place] for place in range(len(results))]


def play(script: Script[_T], answer: Callable[[Sequence[Need]], Sequence[Any]]) -> _T:
    """Runs a script to its end, where every need can be met at once."""
    answers: Any = None
    while True:
        try:
            needs = script.send(answers)
        except StopIteration as end:
            result: _T = end.value
            return result
        answers = answer(needs)

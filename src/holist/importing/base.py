"""What every tool's importer gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from holist.core.evaluation import Evaluation, Item
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Preamble, Prompt, Reply, Request
from holist.core.results import Result

Exchange = tuple[Request, Reply]
NOT_KNOWN_TO_BE_PROSE = "holist does not know whether this scenario's replies are prose"


@dataclass(frozen=True)
class Headline:
    """The user's word on the main metric of scenarios that holist does not know."""

    name: str | None = None
    lower_is_better: bool = False


@dataclass(frozen=True)
class Imported:
    evaluation: Evaluation
    items: Sequence[Item]
    replies: Sequence[Sequence[Reply]]
    checked: Callable[[Result], Evaluation]
    """Holds what holist makes of these against the tool's own figures, and says what differs."""


@dataclass(frozen=True)
class Source:
    """A file or folder of results, not yet read."""

    name: str
    tool: str
    read: Callable[[], Sequence[Imported]]


def imported_model(name: str, identity: str, chat: bool, revision: str | None = None) -> ModelInfo:
    return ModelInfo(
        label=f"{name}{f'@{revision}' if revision else ''} (imported)",
        name=name,
        revision=revision,
        identity=identity,
        capabilities=Capabilities(chat, scores_text=False, scores_documents=False, batches=False),
    )


def prompt_around(question: str, text: str) -> Prompt:
    """What comes before the question is a preamble, which the store keeps once."""
    if not question or question not in text:
        return Prompt(text)
    before, _, after = text.rpartition(question)
    return Prompt(question, suffix=after, preamble=Preamble(before, separator=""))

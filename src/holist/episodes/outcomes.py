"""What became of an item: its transcript, and its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from holist.core.evaluation import Answer, Item, Status
from holist.core.judging import Grade
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import NOT_ASKED, Generate, Reply, Request
from holist.episodes.needs import Need
from holist.metrics.base import Attempt

_SCORED = (Status.OK, Status.CUT_OFF)


@dataclass(slots=True)
class Step:
    """Requests that are made at once: a turn's samples, an item's options or a text's windows."""

    requests: Sequence[Request]
    replies: Sequence[Reply]
    answers: Sequence[Answer] = ()
    """One for each sample, the likeliest first."""

    @property
    def answered(self) -> bool:
        return all(reply.answered for reply in self.replies)


@dataclass(slots=True)
class Outcome:
    item: Item
    transcript: Sequence[Step]
    """In order, up to the first step that was not answered."""
    status: Status
    scores: dict[str, float] = field(default_factory=dict)
    awaited: tuple[Need, ...] = ()
    """What scoring asked for and did not get."""
    grades: Sequence[Grade] = ()
    readings: Sequence[Reply] = ()
    """The reader's, of the replies that the rules could not read."""

    @property
    def answers(self) -> Sequence[Answer]:
        """The last step's, which the references are for."""
        return self.transcript[-1].answers

    @property
    def said(self) -> list[Answer]:
        """Every step's answers."""
        return [answer for step in self.transcript for answer in step.answers]

    @property
    def replies(self) -> list[Reply]:
        return [reply for step in self.transcript for reply in step.replies]

    @property
    def exchanges(self) -> Iterator[tuple[Request, Reply]]:
        for step in self.transcript:
            yield from zip(step.requests, step.replies, strict=True)

    @property
    def messages(self) -> list[Message]:
        """What followed the first prompt, in the first sample's conversation."""
        messages = []
        questions = (None, *self.item.instance.follow_ups)
        for question, step in zip(questions, self.transcript, strict=False):
            messages += [] if question is None else [Message(USER, question)]
            if step.answered and step.requests and isinstance(step.requests[0], Generate):
                messages.append(Message(ASSISTANT, step.replies[0].text))
        return messages

    @property
    def attempt(self) -> Attempt:
        last = self.transcript[-1]
        return Attempt(self.item.instance, last.answers, last.replies, requests=last.requests)

    @property
    def scored(self) -> bool:
        """A block has an answer, an empty one, only where it counts as a refusal."""
        return self.status in _SCORED or (self.status is Status.BLOCKED and bool(self.answers))

    @property
    def human_grade(self) -> float | None:
        """What people gave a recorded reply, as a share from 0 to 1. None if it is ungraded."""
        return self.item.grade

    @property
    def unasked(self) -> bool:
        """It lacks a reply or a score, though nothing that was asked has failed."""
        errors = {reply.error for reply in self.transcript[-1].replies}
        return self.status is Status.FAILED and errors <= {None, NOT_ASKED.error}

    @property
    def error(self) -> str | None:
        unscored = "A metric has not scored it yet." if self.status is Status.FAILED else None
        return next((reply.error for reply in self.transcript[-1].replies if reply.error), unscored)

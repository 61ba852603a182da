"""What became of an item: its transcript, and its scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from holist.core.adaptation import Adaptation
from holist.core.agents import NO_STATE, Ending
from holist.core.evaluation import Answer, Item, Status
from holist.core.judging import Grade
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import NOT_ASKED, Generate, Reply, Request
from holist.episodes.needs import Need
from holist.metrics.base import Attempt

_SCORED = (Status.OK, Status.CUT_OFF)


def as_message(reply: Reply) -> Message:
    return Message(ASSISTANT, reply.text, reply.calls, raw=reply.raw)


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

    @property
    def ends_turn(self) -> bool:
        """The model has said what it had to say to the user."""
        return True


@dataclass(slots=True)
class AgentStep(Step):
    """One reply, and what came of it."""

    then: Sequence[Message] = ()
    """The results of its calls, or the user's next message."""
    tool_seconds: float = 0.0
    state: str = NO_STATE
    ending: Ending | None = None
    """Only the last step has one, and only if nothing failed."""

    @property
    def ends_turn(self) -> bool:
        return self.ending is not None or not self.replies[0].calls


def is_runaway(step: Step) -> bool:
    """An agent reached a limit with it, before it had answered."""
    return isinstance(step, AgentStep) and step.ending not in (None, Ending.ANSWERED)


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
    checked: Mapping[str, Attempt] | None = None
    """By metric, the attempt with what its annotator or first judge said."""
    adaptation: Adaptation = field(default_factory=Adaptation)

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
        last = self.transcript[-1]
        if isinstance(last, AgentStep):
            request = last.requests[0]
            assert isinstance(request, Generate)
            said = [as_message(last.replies[0])] if last.answered else []
            return [*request.prompt.later, *said, *last.then]
        messages = []
        questions = (None, *self.item.instance.follow_ups)
        for question, step in zip(questions, self.transcript, strict=False):
            messages += [] if question is None else [Message(USER, question)]
            if step.answered and step.requests and isinstance(step.requests[0], Generate):
                messages.append(as_message(step.replies[0]))
        return messages

    @property
    def attempt(self) -> Attempt:
        last = self.transcript[-1]
        plain = Attempt(
            self.item.instance,
            last.answers,
            last.replies,
            requests=last.requests,
            adaptation=self.adaptation,
            scores=self.scores,
        )
        if not isinstance(last, AgentStep):
            return plain
        ending = last.ending or Ending.ANSWERED
        return replace(plain, conversation=self.messages, state=last.state, ending=ending)

    @property
    def ran_away(self) -> bool:
        return is_runaway(self.transcript[-1])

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

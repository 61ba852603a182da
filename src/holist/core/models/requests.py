"""What is sent to a model, and what comes back."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from holist.core.hashing import digest
from holist.core.models.images import MARK, Image
from holist.core.models.messages import USER, Message, as_pairs, in_full, with_system
from holist.core.models.tools import Call, Tool
from holist.core.values import value_class


@dataclass(frozen=True, slots=True)
class Preamble:
    """The instructions, worked examples and tools that many prompts share."""

    instructions: str = ""
    examples: tuple[str, ...] = ()
    separator: str = "\n"
    tools: tuple[Tool, ...] = ()
    schema: str = ""
    """A JSON Schema, as text, that the model is to be held to in its reply."""
    digest: str = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        parts: list[object] = [self.instructions, self.examples, self.separator]
        if self.tools or self.schema:
            parts += [[(t.name, t.description, t.parameters) for t in self.tools], self.schema]
        object.__setattr__(self, "digest", digest(parts))

    def without_text(self) -> "Preamble":
        """For a prompt that has taken the instructions and examples into its own words."""
        return Preamble(tools=self.tools, schema=self.schema)


NO_PREAMBLE = Preamble()


@dataclass(frozen=True, slots=True)
class Fit:
    """How a prompt was shortened to fit a model's window."""

    examples: int
    """The examples kept, counted from the first."""
    characters_cut: int = 0
    """Characters removed from the start of the input."""
    max_tokens: int | None = None
    """The output limit, if it had to be lowered."""


@value_class
class Prompt:
    """A prompt in parts, so that a backend can shorten it without losing the question."""

    input: str
    prefix: str = ""
    suffix: str = ""
    """The options and the answer cue."""
    preamble: Preamble = NO_PREAMBLE
    chat: bool = False
    """Whether it is sent as a user's message rather than as text to continue."""
    system: str = ""
    history: tuple[Message, ...] = ()
    """The conversation's earlier turns. Only for a chat prompt."""
    images: tuple[Image, ...] = ()
    """One for each mark in the earlier turns and the whole text, in order."""
    columns: str = ""
    """The row's other cells as JSON, for a function that takes them."""
    passages: tuple[str, ...] = ()
    """They go before the question, and are never cut to fit."""
    later: tuple[Message, ...] = ()
    """What has followed the question in an agent's episode: replies, results and further turns."""
    whole: bool = False
    """It fails where it does not fit, and is never shortened."""

    @property
    def tools(self) -> tuple[Tool, ...]:
        return self.preamble.tools

    @property
    def input_may_be_cut(self) -> bool:
        """Beside these the question is short, and what was left of it would be another question."""
        return not (self.tools or self.passages or self.later)

    def question(self, fit: Fit | None = None) -> str:
        """All of `text` that follows the preamble."""
        asked = self.prefix + self.input[fit.characters_cut if fit else 0 :] + self.suffix
        if not self.passages:
            return asked
        shown = (f"Passage {n}:\n{text}\n\n" for n, text in enumerate(self.passages, 1))
        return "".join(shown) + asked

    def text(self, fit: Fit | None = None) -> str:
        preamble = self.preamble
        examples = preamble.examples[: fit.examples] if fit else preamble.examples
        instructions = [preamble.instructions] if preamble.instructions else []
        return preamble.separator.join([*instructions, *examples, self.question(fit)])

    def messages(self, fit: Fit | None = None) -> list[Message]:
        return with_system(self.system, [*self.history, Message(USER, self.text(fit)), *self.later])

    @property
    def marks(self) -> int:
        return sum(each.text.count(MARK) for each in self.history) + self.text().count(MARK)

    def turns(self, text: str) -> list[tuple[str, list[str | Image]]]:
        """Each turn before `later`, in parts. The last is `text`: this prompt's, perhaps cut."""
        turns = [*as_pairs(self.history), (USER, text)]
        if not self.images:
            return [(role, [content]) for role, content in turns]
        # Shortening drops the last examples, and their images with them.
        asked = len(self.images) - (self.prefix + self.input + self.suffix).count(MARK)
        dropped = self.text().count(MARK) - text.count(MARK)
        images = iter(self.images[: asked - dropped] + self.images[asked:])

        def parts(content: str) -> list[str | Image]:
            first, *rest = content.split(MARK)
            mixed = [first, *(part for piece in rest for part in (next(images), piece))]
            # Providers refuse a part that is only white space.
            return [part for part in mixed if isinstance(part, Image) or part.strip()]

        return [(role, parts(content) if MARK in content else [content]) for role, content in turns]

    def shown(self, text: str) -> list[Image]:
        """The images that go with `text`."""
        return [part for _, parts in self.turns(text) for part in parts if isinstance(part, Image)]


@value_class
class Generate:
    prompt: Prompt
    max_tokens: int
    temperature: float = 0.0
    stop: tuple[str, ...] = ()
    seed: int = 0
    """Tells repeated samples apart, and makes each reproducible where the model allows."""
    top_p: float | None = None
    """Sample from the fewest tokens that hold this much probability. None sets no limit."""
    limit: int | None = None
    """One attempt's limit, thinking included. The sender sets it, and it is no part of the key."""
    goes_on: bool = field(default=False, compare=False)
    """A later step may continue it, so its computation is worth keeping. No part of the key."""


@value_class
class Score:
    """Asks for the log-probability of each token of `continuation` after the prompt."""

    prompt: Prompt
    continuation: str
    complete: bool = False
    """Also score the end of the answer, so that `card` does not get credit for `card_lost`."""
    anchored: bool = True
    """After an empty prompt, supply a start token so that the first token can be scored."""
    room: int = 0
    """Tokens to keep free, so that rival continuations follow the same shortened prompt."""


@dataclass(frozen=True, slots=True)
class Window:
    """A stretch of a document, as token ids. All but the first `context` are scored."""

    tokens: tuple[int, ...]
    context: int
    text: str
    """The part of the document that the scored tokens spell."""


Request = Generate | Score | Window


class Finish(StrEnum):
    STOP = "stop"
    LENGTH = "length"
    BLOCKED = "blocked"
    FAILED = "failed"
    ABSENT = "absent"
    """No reply was recorded, and none can be asked for."""


ESTIMATED = "estimated"
"""Starts the `energy_basis` of a figure that no counter gave."""


@value_class
class Reply:
    text: str = ""
    finish: Finish = Finish.STOP
    thinking: str = ""
    tokens: tuple[str, ...] = ()
    """The pieces that spell `text`; the last may run past a stop string."""
    logprobs: tuple[float, ...] | None = None
    """One per generated or scored token, before any temperature. None if the model gives none."""
    top_logprobs: tuple[float, ...] = ()
    """For a window, the log-probability of the likeliest token at each position."""
    spaced_tokens: int | None = None
    """For an unanchored score, the text's token count with a leading space: HELM divides by it."""
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    """Those of the prompt tokens that came from the provider's prompt cache."""
    cache_write_tokens: int = 0
    batched: bool = False
    """Came through a provider's batch interface, at its lower price."""
    latency: float | None = None
    """Seconds, without loading or queueing. A first option has the time for scoring them all."""
    sitting: str = ""
    """Names the stretch of time in which it was timed, by turns with its rivals."""
    joules: float | None = None
    """The energy used while it was timed."""
    energy_basis: str = ""
    """The counters that `joules` was read from, or the power that was assumed."""
    fit: Fit | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    """What the backend did differently from the request, for the user to know."""
    calls: tuple[Call, ...] = ()
    """Their markup is not in `text`."""
    raw: str = ""
    """The turn in its provider's form, as JSON, where it has parts that must go back unchanged."""
    context: tuple[str, ...] | None = None
    """The passages that an application retrieved."""
    cost_usd: float | None = None
    """What an application said that it cost."""
    estimated: bool = False
    """It came as an error, so its tokens were not counted."""

    @property
    def answered(self) -> bool:
        return self.finish in (Finish.STOP, Finish.LENGTH)

    def timed_as(self, other: "Reply") -> "Reply":
        fields = ("latency", "sitting", "joules", "energy_basis")
        return replace(self, **{name: getattr(other, name) for name in fields})


def failure(error: str) -> Reply:
    return Reply(finish=Finish.FAILED, error=error)


NOT_ASKED = failure("The run ended before this was asked.")


def reply_key(model: str, request: Request, salt: str = "") -> str:
    """Names a reply in the store. `model` is an identity."""
    return digest([model, salt, fingerprint(request)])


def fingerprint(request: Request) -> list[object]:
    """Everything in a request that could change its reply, in a form that `digest` takes."""
    if isinstance(request, Window):
        return ["window", request.tokens, request.context]
    prompt = request.prompt
    parts: list[object] = [
        prompt.preamble.digest,
        prompt.prefix,
        prompt.input,
        prompt.suffix,
        prompt.chat,
        prompt.system,
        as_pairs(prompt.history),
    ]
    if prompt.images:
        parts.append([image.digest for image in prompt.images])
    if prompt.columns:
        parts.append(prompt.columns)
    if prompt.passages or prompt.later:
        parts.append({"passages": prompt.passages, "later": list(map(in_full, prompt.later))})
    if prompt.whole:
        parts.append("whole")
    if isinstance(request, Score):
        scoring = [request.continuation, request.complete, request.anchored, request.room]
        return ["score", *parts, *scoring]
    decoding = [request.max_tokens, float(request.temperature), request.stop, request.seed]
    if request.top_p is not None:
        decoding.append(float(request.top_p))
    return ["generate", *parts, *decoding]

"""A request as tokens, with the state that it gathers while the model works on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from operator import ne

import numpy as np

from holist.core.hashing import digest
from holist.core.models.requests import Finish, Fit, Generate, Reply, failure
from holist.core.models.tools import Call
from holist.text.completions import Completion, answer_tokens, may_split_anew, split_completion
from holist.text.thinking import closing_of

_NOT_A_NUMBER = "The model gave a probability that is not a number. Try dtype=float32."
_CONTEXT_FOR_DECODING = 4
_TAIL = 128
"""Characters in which to look for a marker, so that a token's cost does not grow with the reply."""
_LONGEST_CHARACTER = 4
"""In tokens: UTF-8 takes four bytes at most."""


class ImageError(Exception):
    """The model cannot take this image, though it may take others."""


class RenderError(Exception):
    """The chat template cannot write these tools or calls, though it may write others."""


@dataclass(eq=False)
class Scoring:
    context: list[int]
    targets: list[int]
    fit: Fit | None = None
    spaced_tokens: int | None = None
    wants_top: bool = False
    error: str | None = None

    def __post_init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.logprobs: list[float] = []
        self.top_logprobs: list[float] = []

    @property
    def inputs(self) -> list[int]:
        """What a decoder is fed. The last target is predicted, so it need not be."""
        return self.context + self.targets[:-1]

    @property
    def prompt_tokens(self) -> int:
        return len(self.context) + len(self.targets)

    def record(self, logprob: float, top_logprob: float) -> None:
        """Takes the targets' log-probabilities, in order."""
        self.logprobs.append(logprob)
        if self.wants_top:
            self.top_logprobs.append(top_logprob)

    def reply(self) -> Reply:
        if self.error or not all(map(math.isfinite, self.logprobs)):
            return failure(self.error or _NOT_A_NUMBER)
        return Reply(
            logprobs=tuple(self.logprobs),
            top_logprobs=tuple(self.top_logprobs),
            spaced_tokens=self.spaced_tokens,
            prompt_tokens=self.prompt_tokens,
            output_tokens=0,
            fit=self.fit,
        )


@dataclass(eq=False)
class Generation:
    inputs: list[int]
    request: Generate
    decode: Callable[[Sequence[int]], str]
    end_tokens: frozenset[int]
    max_new_tokens: int
    """Thinking and answer together. The answer alone is held to the request's limit."""
    thinking_opened: str = ""
    """The marker, if the prompt ends in one."""
    continues_inputs: bool = True
    fit: Fit | None = None
    error: str | None = None
    images: tuple[str, ...] = ()
    """Their digests. The tokens alone do not tell one image from another."""
    read_calls: Callable[[str, str | None], tuple[str, tuple[Call, ...]]] | None = None
    """If tools were offered. It takes the answer, and what ended it unless it was cut off."""
    finish: Finish | None = field(init=False)

    def __post_init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.finish = None
        self.tokens: list[int] = []
        self._pieces: list[str] = []
        self.logprobs: list[float] = []
        self._answer_length = 0
        self._tail = ""
        self._completion = self._split()
        # Some tokenizers drop a leading space, so tokens are decoded after the ones before them.
        self._decoded = self.inputs[-_CONTEXT_FOR_DECODING:] if self.continues_inputs else []
        self._undecoded: list[int] = []
        self._rng: np.random.Generator | None = None

    @property
    def prompt_tokens(self) -> int:
        return len(self.inputs)

    @property
    def rng(self) -> np.random.Generator:
        """The job's own generator, so that a sample does not depend on its batch."""
        if self._rng is None:
            seed = digest([self.inputs, self.request.seed, *self.images])
            self._rng = np.random.default_rng(int(seed, 16))
        return self._rng

    def accept(self, token: int, logprob: float) -> None:
        self.tokens.append(token)
        if not math.isfinite(logprob):
            self.finish = Finish.FAILED
            return
        if token in self.end_tokens:
            self.finish = Finish.STOP
            return
        self._answer_length += not self._completion.still_thinking
        piece = self._piece(token)
        self._pieces.append(piece)
        self.logprobs.append(logprob)
        awaited = self.request.stop
        if self._completion.still_thinking:
            awaited = (closing_of(self.thinking_opened),) if self.thinking_opened else ()
        self._tail = self._tail[-_TAIL - sum(map(len, self.request.stop)) :] + piece
        if may_split_anew(self._tail, len(piece), awaited):
            self._completion = self._split()
        if self._completion.still_thinking:
            self._answer_length = 0
        if self._completion.stopped:
            self.finish = Finish.STOP
        elif len(self.tokens) >= self.max_new_tokens or (
            self._answer_length >= self.request.max_tokens
        ):
            self.finish = Finish.LENGTH

    @property
    def lost_tokens_to_thinking(self) -> bool:
        """Whether it reached its limit, and not all of that went to the answer."""
        return self.finish is Finish.LENGTH and self._answer_length < len(self.tokens)

    def _split(self) -> Completion:
        return split_completion("".join(self._pieces), self.request.stop, self.thinking_opened)

    def _piece(self, token: int) -> str:
        """The text that a token adds: nothing, until it completes a character."""
        self._undecoded.append(token)
        text = self.decode(self._decoded + self._undecoded)
        if text.endswith("\ufffd") and len(self._undecoded) < _LONGEST_CHARACTER:
            return ""
        piece = text[len(self.decode(self._decoded)) :]
        self._decoded, self._undecoded = self._undecoded, []
        return piece

    def reply(self) -> Reply:
        if self.error or self.finish is None:
            return failure(self.error or "The model stopped before it had finished.")
        if self.finish is Finish.FAILED:
            return failure(_NOT_A_NUMBER)
        completion = self._split()
        tokens, logprobs = answer_tokens(self._pieces, self.logprobs, completion)
        text, calls = self._said(completion.answer)
        return Reply(
            text=text,
            calls=calls,
            finish=self.finish,
            thinking=completion.thinking,
            tokens=tokens,
            logprobs=logprobs,
            prompt_tokens=self.prompt_tokens,
            output_tokens=len(self.tokens),
            fit=self.fit,
        )

    def _said(self, answer: str) -> tuple[str, tuple[Call, ...]]:
        if not self.read_calls:
            return answer, ()
        ending = self.decode([token for token in self.tokens[-1:] if token in self.end_tokens])
        return self.read_calls(answer, None if self.finish is Finish.LENGTH else ending)


Job = Scoring | Generation
Tokens = Sequence[int]


def reach_of(job: Job) -> int:
    """The most tokens that the model can be fed for it. The last is predicted, and not fed."""
    return job.prompt_tokens + (job.max_new_tokens if isinstance(job, Generation) else 0) - 1


def common_prefix(first: Tokens, second: Tokens) -> int:
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


@dataclass(frozen=True)
class PassSize:
    """How much work one forward pass may hold."""

    tokens: int
    rows: int
    cache_bytes: int
    """For the rows that generate together."""
    past_bytes: int = 0
    """For what episodes keep from one step to the next."""

    def halved(self, times: int = 1) -> "PassSize":
        """The room for pasts stays, since jobs of every length share it."""
        tokens, rows = max(self.tokens >> times, 16), max(self.rows >> times, 1)
        return PassSize(tokens, rows, self.cache_bytes >> times, self.past_bytes)

    @property
    def is_smallest(self) -> bool:
        return self.tokens <= 16 and self.rows == 1

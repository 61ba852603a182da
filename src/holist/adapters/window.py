"""Fitting prompts and documents into a model's context window."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from holist.core.models.images import MARK
from holist.core.models.requests import Fit, Prompt

_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s+(?=[^\sa-z])|(?<=[。！？])")


class PromptTooLongError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Fitted:
    tokens: list[int]
    fit: Fit | None


def fit_prompt(
    prompt: Prompt, encode: Callable[[str], list[int]], limit: int, max_tokens: int
) -> Fitted:
    """Shortens a prompt until it and the output fit in `limit` tokens.

    Examples go first, from the last; then the input's opening words. The input's last sentence,
    its images, the options and the answer cue always stay. The output limit gives way only if it
    would leave the prompt less than half of the window, or no room for that last sentence.
    """
    examples = len(prompt.preamble.examples)
    modest_output = min(max_tokens, limit // 2)
    room = limit - (max_tokens if max_tokens < limit else modest_output)
    kept, cut = examples, 0
    tokens = encode(prompt.text())
    if prompt.whole:
        if len(tokens) + max_tokens > limit:
            raise PromptTooLongError("with its reply it exceeds the model's window, and is not cut")
        return Fitted(tokens, None)
    while len(tokens) > room and kept:
        kept -= 1
        tokens = encode(prompt.text(Fit(kept)))

    room = limit - modest_output
    if len(tokens) > room:
        cuts = _places_to_cut(prompt.input)
        if prompt.images and MARK in prompt.input:
            cuts = [cut for cut in cuts if cut <= prompt.input.index(MARK)]
        first_that_fits = bisect_left(
            cuts, True, key=lambda cut: len(encode(prompt.text(Fit(0, cut)))) <= room
        )
        cut = cuts[min(first_that_fits, len(cuts) - 1)]
        tokens = encode(prompt.text(Fit(0, cut)))
    if len(tokens) + min(max_tokens, 1) > limit:
        raise PromptTooLongError(
            f"the question alone takes {len(tokens)} tokens, more than the model's window holds"
        )

    allowed = min(max_tokens, limit - len(tokens))
    fit = Fit(kept, cut, allowed if allowed < max_tokens else None)
    return Fitted(tokens, None if fit == Fit(examples) else fit)


def _places_to_cut(text: str) -> list[int]:
    """Word starts, up to the start of the last sentence, which is taken to be the question."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text.rstrip()[:-1])]
    question_start = ends[-1] if ends else 0
    words = [match.start() for match in re.finditer(r"(?<=\s)\S", text[:question_start])]
    return sorted({0, *words, *ends})


def document_windows(length: int, limit: int) -> Iterator[tuple[int, int, int]]:
    """HELM's windows over tokens 1 to `length` - 1, as (start, first scored, end).

    A window holds at most `limit` tokens. Only the last has more than one token of context.
    """
    for first_scored in range(1, length, limit - 1):
        end = min(first_scored + limit - 1, length)
        yield max(end - limit, 0), first_scored, end

"""Confidence from a model that gives no log-probabilities: stated by it, or seen in samples."""

import re
from collections.abc import Sequence
from dataclasses import replace

from holist.core.adaptation import Adaptation, Confidence, Method
from holist.core.models.requests import Generate, Reply, Request

SAMPLES = 10
_FIRST_SEED = 1_000_000
"""Beyond the seeds of the answers themselves, so that no answer is its own witness."""
_ASK_FOR_IT = (
    'Then, on a last line of its own, write "Confidence: N%", where N is the chance from 0 to 100 '
    "that your answer is right."
)
_TOKENS_TO_STATE_IT = 16
_STATEMENT = re.compile(
    r"[(\[]?[*_]{0,4}\bconfidence(?: level| score)?[*_]*+\s*+(?:[:=]|is\b)[\s*_]*+(?:about |~)?"
    r"(?P<number>\d{1,3}(?:\.\d+)?|\.\d+)(?![.,]?\d)"
    r"\s?(?P<scale>%|percent|/ ?\d{1,3})?[*_)\].]*",
    re.IGNORECASE,
)


def with_confidence(adaptation: Adaptation, how: str, chat: bool) -> Adaptation:
    """Scored options have a confidence already, and only a chat model can be told to state one."""
    stated_ranking = adaptation.method is Method.RANKING and how == Confidence.STATED
    if not (how and (stated_ranking or adaptation.method in (Method.GENERATION, Method.JOINT))):
        return adaptation
    if how == Confidence.SAMPLED:
        return replace(adaptation, confidence=how)
    if not chat:
        return adaptation
    return replace(
        adaptation,
        confidence=how,
        chat_instructions=f"{adaptation.chat_instructions} {_ASK_FOR_IT}".strip(),
        chat_max_tokens=max(adaptation.max_tokens, adaptation.chat_max_tokens)
        + _TOKENS_TO_STATE_IT,
    )


def witnesses(request: Request) -> tuple[Request, ...]:
    """Samples whose agreement with the answer is its confidence. They follow an item's own."""
    assert isinstance(request, Generate)
    first = _FIRST_SEED + request.seed * SAMPLES
    seeds = range(first, first + SAMPLES)
    return tuple(replace(request, temperature=1.0, top_p=None, seed=seed) for seed in seeds)


def own_replies(adaptation: Adaptation, replies: Sequence[Reply]) -> Sequence[Reply]:
    """An item's replies without the witnesses, which count for nothing but confidence."""
    if adaptation.confidence != Confidence.SAMPLED:
        return replies
    return replies[: adaptation.samples if adaptation.temperature else 1]


def split_statement(text: str) -> tuple[str, float | None]:
    """The reply without its last statement of confidence, and the probability stated."""
    *_, found = [None, *_STATEMENT.finditer(text)]
    if found is None:
        return text, None
    number, scale = float(found["number"]), found["scale"] or ""
    if scale.startswith("/"):
        number /= max(int(scale[1:]), 1)
    elif scale or not ("." in found["number"] and number <= 1):
        number /= 100
    rest = f"{text[: found.start()].rstrip()}{text[found.end() :]}".strip()
    return rest, number if number <= 1 else None

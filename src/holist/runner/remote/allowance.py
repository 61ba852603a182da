"""Giving a model room to think, as its replies show that it needs it."""

from collections.abc import Callable
from dataclasses import replace

from holist.core.models.endpoint import (
    BYTES_PER_TOKEN,
    LONG_LIMIT,
    THINKING_TOKENS,
    Ask,
    Endpoint,
)
from holist.core.models.requests import Finish, Generate, Reply


def with_limit(endpoint: Endpoint, ask: Ask) -> Ask:
    """Fixes the limit for one attempt, since the endpoint's may rise while it is under way."""
    if not isinstance(ask.request, Generate) or ask.request.limit:
        return ask
    return Ask(replace(ask.request, limit=endpoint.output_limit(ask.request)), ask.fit)


def with_latest_limit(ask: Ask) -> Ask:
    """One that was lowered to fit stays."""
    assert isinstance(ask.request, Generate)
    return Ask(replace(ask.request, limit=ask.fit.max_tokens if ask.fit else None), ask.fit)


def is_sampled(endpoint: Endpoint, ask: Ask) -> bool:
    assert isinstance(ask.request, Generate)
    return bool(ask.request.temperature) or "temperature" in endpoint.refused


def needs_more_room(
    endpoint: Endpoint, ask: Ask, reply: Reply, affordable: Callable[[Generate], bool]
) -> bool:
    """Raises the endpoint's allowance if the reply calls for that, and says if to ask again."""
    request = ask.request
    if not (reply.thinking and isinstance(request, Generate)) or endpoint.thinking_is_set:
        return False
    endpoint.thinking_tokens = THINKING_TOKENS
    if reply.finish is not Finish.LENGTH or (ask.fit and ask.fit.max_tokens):
        return False
    # Drawing only the long samples again would favour short ones, which are more often right.
    sampled, limit = is_sampled(endpoint, ask), endpoint.output_limit(request)
    if limit < request.max_tokens + THINKING_TOKENS:
        return not sampled or request.max_tokens <= THINKING_TOKENS
    written = len(reply.text.encode(errors="replace")) + sum(len(c.arguments) for c in reply.calls)
    if sampled or limit >= LONG_LIMIT or written >= BYTES_PER_TOKEN * request.max_tokens:
        return False
    if affordable(replace(request, limit=LONG_LIMIT)):
        endpoint.least_limit = LONG_LIMIT
    return bool(endpoint.least_limit)

"""What to send next, when a request was too long or its reply had too little room to think."""

from dataclasses import replace

from holist.adapters.shortening import shorter
from holist.core.models.endpoint import THINKING_STEPS, Ask, Endpoint, EndpointError, Fault, Room
from holist.core.models.requests import Finish, Fit, Generate, Reply, failure

_BYTES_PER_TOKEN = 4
_SHARE_OF_THE_WINDOW = 8
"""The input is cut only if it leaves a reply less than one part in so many."""
_LOWEST_GUESS = 1024


class StarvedError(EndpointError):
    """The reply was paid for, but thinking left no room for its answer."""

    def __init__(self, ask: Ask) -> None:
        message = "The reply ended while thinking, and has yet to be asked for with more room."
        super().__init__(Fault.ADAPTED, message)
        self.ask = ask


def with_limit(endpoint: Endpoint, ask: Ask) -> Ask:
    """Fixes the limit for one attempt, since the endpoint's may rise while it is under way."""
    if not isinstance(ask.request, Generate) or ask.request.limit:
        return ask
    return Ask(replace(ask.request, limit=endpoint.output_limit(ask.request)), ask.fit)


def with_more_room(endpoint: Endpoint, ask: Ask, reply: Reply) -> Ask | None:
    """Learns from a reply how long the model thinks. Gives what to ask instead, if it needs to."""
    request = ask.request
    if not (reply.thinking and isinstance(request, Generate) and endpoint.may_think_more(request)):
        return None
    if ask.fit and ask.fit.max_tokens:
        return None
    had = endpoint.output_limit(request) - request.max_tokens
    if reply.finish is not Finish.LENGTH:
        # Under sampling, asking again only for the long replies would favour short ones.
        learnt = had if had in THINKING_STEPS else THINKING_STEPS[0]
        endpoint.thinking_tokens = max(endpoint.thinking_tokens, learnt)
        return None
    written = len(reply.text.encode(errors="replace")) + sum(len(c.arguments) for c in reply.calls)
    if had >= THINKING_STEPS[0] and written >= _BYTES_PER_TOKEN * request.max_tokens:
        return None
    # A later step is tried on this request alone, until it has been seen to help.
    endpoint.thinking_tokens = max(endpoint.thinking_tokens, THINKING_STEPS[0])
    more = next((step for step in THINKING_STEPS if step > had), None)
    return Ask(replace(request, limit=request.max_tokens + more), ask.fit) if more else None


def amend(endpoint: Endpoint, ask: Ask, error: EndpointError) -> Ask | None:
    """What to send instead, if the error calls for a changed request."""
    if error.fault is Fault.ADAPTED:
        return error.ask if isinstance(error, StarvedError) else ask
    # Rival options are comparable only after the same prompt, so theirs is never shortened.
    if error.fault is not Fault.OVERFLOW or not isinstance(request := ask.request, Generate):
        return None
    fit = ask.fit or Fit(len(request.prompt.preamble.examples))
    limit = endpoint.output_limit(request)
    lower = error.room and _lower_limit(error.room, limit, request.max_tokens, fit.examples)
    # A prompt that must go whole needs the room for its whole answer too.
    if lower and not (request.prompt.whole and lower < request.max_tokens):
        return Ask(replace(request, limit=lower), replace(fit, max_tokens=lower))
    short = shorter(request.prompt, ask.fit)
    return Ask(request, replace(short, max_tokens=fit.max_tokens)) if short else None


def _lower_limit(room: Room, limit: int, answer: int, examples: int) -> int | None:
    """The room to think gives way first, then examples, then the answer's room, then the input."""
    if room.free is None or room.free >= limit:
        half = limit // 2
        return half if half >= max(_LOWEST_GUESS, answer if examples else 0) else None
    if room.window is None:
        return room.free
    least = min(limit, room.window // _SHARE_OF_THE_WINDOW)
    if examples and answer < room.window:
        least = max(least, answer)
    return room.free if room.free >= max(least, 1) else None


def final_reply(error: EndpointError) -> Reply:
    if error.fault is Fault.BLOCKED:
        return Reply(finish=Finish.BLOCKED, error=str(error))
    too_long = error.fault is Fault.OVERFLOW
    return failure(f"The prompt does not fit. {error}" if too_long else str(error))

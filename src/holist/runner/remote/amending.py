"""What to send next, when a request was too long for its server."""

from dataclasses import replace

from holist.adapters.shortening import shorter
from holist.core.long_context import DOES_NOT_FIT
from holist.core.models.endpoint import Ask, Endpoint, EndpointError, Fault, Room
from holist.core.models.requests import Finish, Fit, Generate, Reply, failure

_SHARE_OF_THE_WINDOW = 8
"""The input is cut only if it leaves a reply less than one part in so many."""
_LOWEST_GUESS = 1024


def amend(endpoint: Endpoint, ask: Ask, error: EndpointError) -> Ask | None:
    """What to send instead, if the error calls for a changed request."""
    if error.fault is Fault.ADAPTED:
        return ask
    # Rival options are comparable only after the same prompt, so theirs is never shortened.
    too_long = error.fault is Fault.OVERFLOW
    if not (too_long or error.room) or not isinstance(request := ask.request, Generate):
        return None
    fit = ask.fit or Fit(len(request.prompt.preamble.examples))
    limit = endpoint.output_limit(request)
    lower = error.room and _lower_limit(error.room, limit, request.max_tokens, fit.examples)
    # The answer's own room gives way only to the window, and not where the prompt must go whole.
    if lower and (lower >= request.max_tokens or (too_long and not request.prompt.whole)):
        return Ask(replace(request, limit=lower), replace(fit, max_tokens=lower))
    short = shorter(request.prompt, ask.fit) if too_long else None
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
    return failure(f"{DOES_NOT_FIT}. {error}" if too_long else str(error))

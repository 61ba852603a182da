"""From what a server sent to the reply that is stored."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from holist.backends.remote.calls import as_json, offer
from holist.backends.remote.faults import ran_out_of_tokens
from holist.backends.remote.raw import Raw, spelling, spelling_of_calls
from holist.backends.remote.schemas import is_json
from holist.backends.remote.tool_checks import is_unreadable_call
from holist.core.models.endpoint import BYTES_PER_TOKEN, Ask, Endpoint, EndpointError, Fault
from holist.core.models.requests import Finish, Reply
from holist.core.models.tools import Call
from holist.text.completions import Completion, answer_tokens

HIDDEN_THINKING = "[hidden thinking]"


def as_reply(
    ask: Ask,
    raw: Raw,
    completion: Completion,
    notes: Iterable[str],
    chat: bool,
    constrained: bool,
    batched: bool,
) -> Reply:
    tools = ask.request.prompt.tools
    tokens: tuple[str, ...] = ()
    logprobs: tuple[float, ...] = ()
    if raw.calls:
        tokens, logprobs = spelling_of_calls(raw)
    elif spelt := spelling(raw):
        tokens, logprobs = answer_tokens(*spelt, completion)
    thinking = raw.thinking.strip() or completion.thinking
    # A chat model that reached its limit without writing anything was thinking.
    silent = chat and raw.finish is Finish.LENGTH and not (raw.text or raw.calls)
    if not thinking and (raw.thinking_tokens or silent):
        thinking = HIDDEN_THINKING
    # A model that is held to a schema may follow its record with white space to the limit.
    whole = completion.stopped or (constrained and is_json(completion.answer))
    blocked = f"The provider blocked it as {raw.blocked_as!s:.100}." if raw.blocked_as else None
    return Reply(
        text=completion.answer,
        finish=Finish.STOP if whole and raw.finish is Finish.LENGTH else raw.finish,
        thinking=thinking,
        tokens=tokens,
        logprobs=logprobs or None,
        prompt_tokens=count(raw.prompt_tokens),
        output_tokens=count(raw.output_tokens),
        cache_read_tokens=count(raw.cache_read_tokens) or 0,
        cache_write_tokens=count(raw.cache_write_tokens) or 0,
        batched=batched,
        fit=ask.fit,
        error=raw.error or blocked,
        notes=tuple(notes),
        calls=tuple(map(offer(tools).received, raw.calls)),
        raw=as_json(raw.turn) if raw.turn and tools else "",
    )


def told_by(error: EndpointError, endpoint: Endpoint, ask: Ask, batched: bool) -> Reply | None:
    """Some errors tell what the model wrote, which is scored."""
    if ran_out_of_tokens(error):
        reply = Reply(finish=Finish.LENGTH, thinking=HIDDEN_THINKING)
        written = endpoint.output_limit(ask.request)
    elif ask.request.prompt.tools and is_unreadable_call(error):
        reply = Reply(calls=(Call("", str(error)),))
        written = len(str(error)) // BYTES_PER_TOKEN
    else:
        return None
    # With no count of tokens, the whole run's cost would be unknown.
    return replace(
        reply,
        prompt_tokens=endpoint.prompt_bytes(ask.request) // BYTES_PER_TOKEN,
        output_tokens=written,
        estimated=True,
        batched=batched,
        fit=ask.fit,
        notes=("The server reported some replies as errors, so their tokens are estimated.",),
    )


@contextmanager
def well_formed() -> Iterator[None]:
    """A body of the wrong shape is the server's fault, and the next one may be right."""
    try:
        yield
    except EndpointError as error:
        error.billed |= error.status is None and error.fault is Fault.TRANSIENT
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        message = f"The reply is not in the provider's format ({type(error).__name__}: {error})."
        raise EndpointError(Fault.TRANSIENT, message, billed=True) from None


def count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None

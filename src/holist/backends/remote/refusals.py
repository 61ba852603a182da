"""Parameters that a server turns down: how its errors say so, and what the results then say."""

import re

from holist.core.models.endpoint import EndpointError, Fault

_UNSUPPORTED = re.compile(
    r"unsupported|not (?:\w+ )?(?:support|allow|permitt|enabled|available|accept)|n't support"
    r"|unrecognized|unknown (?:param|field|name|arg)|unexpected|deprecated|extra (?:input|field)"
    r"|may only be|only .{0,30}(?:allowed|supported)",
    re.IGNORECASE,
)
IN_AN_ERROR = {
    "encrypted_content": "encrypted.content",
    "logprobs": "logprobs",
    "temperature": "temperature",
    "seed": r"\bseed\b",
    "stop": r"\bstop\b",
    "cache_breakpoints": "prompt_cache_(?:breakpoint|options)",
}
"""A pattern for the name of each parameter that may be optional."""
_WITHOUT = {
    "temperature": "The server refused temperature, so the model sampled at its own default.",
    "seed": "The server refused seed, so samples cannot be repeated exactly.",
    "logprobs": "The server refused to give log-probabilities.",
    "stop": "Stop strings were applied to the replies here, and not by the server.",
    "chat": "The server refused this model by chat, so it was asked by the Responses interface.",
    "max_tokens": "The server refused max_tokens, so max_completion_tokens was sent.",
    "max_completion_tokens": "The server refused max_completion_tokens, so max_tokens was sent.",
}


def refuses(error: EndpointError, pattern: str) -> bool:
    """Whether the error says that something named by the pattern is not supported."""
    final = error.fault in (Fault.REJECTED, Fault.MISCONFIGURED)
    return bool(final and _UNSUPPORTED.search(str(error)) and re.search(pattern, str(error), re.I))


def refusal_notes(refused: frozenset[str]) -> list[str]:
    return [_WITHOUT[name] for name in sorted(refused) if name in _WITHOUT]

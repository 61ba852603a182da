"""What a refusal says about the room that there is for a reply."""

import re

from holist.core.models.endpoint import Room

_RESERVED = 8
"""Some servers keep a few tokens of the window for themselves."""
_HIGHEST_LIMIT = re.compile(
    r"supports at most (\d+) completion tokens"
    r"|> (\d+), which is the maximum allowed number of output"
    r"|cannot be greater than max_model_len=(?:\w+=)?(\d+)"
    r"|range of max_\w*tokens \D+1, ?(\d+)\]"
    r"|max_\w*tokens\W* must be less than or equal to \W?(\d+)"
    r"|tokens you requested exceeds the model limit of (\d+)",
    re.IGNORECASE,
)
_WINDOW = re.compile(r"context length (?:is|of) (\d+)|must be <= (\d+)|limit: \d+ \+ \d+ > (\d+)")
# "At least" marks a count that was stopped as soon as it was too many.
_PROMPT = re.compile(
    r"(?<!at least )\b(\d+) (?:tokens from the input|in the messages|in your prompt|of text input"
    r"|input tokens|`inputs` tokens)|context limit: (\d+) \+"
)
_ABOUT_THE_LIMIT = re.compile(r"completion|output.?tokens|in the output|max_\w*tokens", re.I)
LIMIT_TOO_HIGH = re.compile(
    rf"{_HIGHEST_LIMIT.pattern}|max_\w*tokens\W* is too large|maxOutputTokens value of \d+ but",
    re.IGNORECASE,
)


def room_in(message: str) -> Room | None:
    """None if it blames only the prompt, so that a lower limit would not help."""
    if highest := _number(_HIGHEST_LIMIT, message):
        return Room(free=highest)
    if not _ABOUT_THE_LIMIT.search(message):
        return None
    window, prompt = _number(_WINDOW, message), _number(_PROMPT, message)
    return Room(window - prompt - _RESERVED, window) if window and prompt else Room()


def _number(pattern: re.Pattern[str], message: str) -> int | None:
    found = pattern.search(message)
    return int(next(filter(None, found.groups()))) if found else None

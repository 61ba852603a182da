"""What is done with a reply that is too long to score, or too short to send back."""

from dataclasses import replace

from holist.core.models.requests import Finish, Reply

SILENCE = "(no reply)"
"""Providers reject a history with an empty message in it."""
LONGEST_REPLY = 4_000_000
"""Characters, which is about a million tokens."""
TOO_LONG = f"The reply has over {LONGEST_REPLY:,} characters, and is not scored."


def within_limit(reply: Reply) -> Reply:
    """A reply past the limit stays in the store as answered, so it is not paid for again."""
    if len(reply.text) <= LONGEST_REPLY:
        return reply
    return replace(reply, text="", tokens=(), finish=Finish.FAILED, error=TOO_LONG)

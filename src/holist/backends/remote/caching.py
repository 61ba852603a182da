"""Where a prompt is split, so that a provider caches what it shares with others."""

from holist.core.models.requests import Fit, Prompt

SHORTEST_CACHED = 3000
"""Characters. Providers cache nothing under about a thousand tokens."""


def opening_and_question(prompt: Prompt, fit: Fit | None) -> tuple[str, str] | None:
    """The two parts of its text, if the first is worth caching."""
    question = prompt.question(fit)
    opening = prompt.text(fit).removesuffix(question)
    plain = question.strip() and not (prompt.history or prompt.images)
    return (opening, question) if plain and len(opening) >= SHORTEST_CACHED else None

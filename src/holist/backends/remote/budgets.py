"""A budget of thinking tokens, for a model that refuses a level of effort."""

from holist.core.models.endpoint import THINKING_TOKENS, EndpointError, Fault

LEVELS = "thinking_levels"
"""Stands among the refused parameters of such a model."""
FEWEST_TOKENS = 1024
"""Anthropic takes no smaller budget."""
_SHARES = {"minimal": 0.25, "low": 0.25, "medium": 0.5, "high": 1.0}


def thinking_budget(effort: str, allowance: int | None) -> int:
    """A share of `thinking_tokens=`, which stays the same all through a run."""
    allowance = THINKING_TOKENS if allowance is None else allowance
    if effort not in _SHARES or allowance < FEWEST_TOKENS:
        raise EndpointError(
            Fault.MISCONFIGURED,
            "This model takes a budget of thinking tokens in place of an effort. Give effort=low, "
            f"medium or high, with no thinking_tokens= or with {FEWEST_TOKENS} or more.",
        )
    return max(int(allowance * _SHARES[effort]), FEWEST_TOKENS)


def budget_note(effort: str, allowance: int | None) -> str:
    budget = thinking_budget(effort, allowance)
    return f"The model needs a budget, so effort={effort} was sent as {budget:,} thinking tokens."

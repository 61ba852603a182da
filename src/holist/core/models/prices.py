"""What replies cost."""

from collections.abc import Sequence
from typing import TypedDict

from holist.core.models.requests import Reply

HOW_TO_PRICE = "add ,input_price=USD,output_price=USD (per million tokens) to the model"
HOW_TO_STATE_A_COST = f"{HOW_TO_PRICE}, or ,cost_per_1000=USD (0 if it is free)"
_BATCH_DISCOUNT = 0.5


class Price(TypedDict):
    """US dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


def is_free(prices: Sequence[Price]) -> bool:
    return not any(price["input"] or price["output"] for price in prices)


def cost_usd(prices: Sequence[Price] | None, reply: Reply) -> float | None:
    """None if the price is unknown, or the server did not count the tokens."""
    if reply.cost_usd is not None:
        return reply.cost_usd
    if prices and is_free(prices):
        return 0.0
    if not prices or reply.prompt_tokens is None or reply.output_tokens is None:
        return None
    price = next((p for p in reversed(prices) if reply.prompt_tokens > p["above"]), prices[0])
    uncached = max(reply.prompt_tokens - reply.cache_read_tokens - reply.cache_write_tokens, 0)
    millionths = (
        uncached * price["input"]
        + reply.cache_read_tokens * price["cache_read"]
        + reply.cache_write_tokens * price["cache_write"]
        + reply.output_tokens * price["output"]
    )
    return millionths / 1e6 * (_BATCH_DISCOUNT if reply.batched else 1)

"""What requests may cost, and keeping an invocation under its cap."""

import asyncio
import math

from holist.core.models.endpoint import Endpoint
from holist.core.models.prices import cost_usd
from holist.core.models.requests import Finish, Generate, Reply, Score
from holist.core.results import Usage

_BYTES_PER_TOKEN = 4


def estimated_tokens(endpoint: Endpoint, request: Generate | Score) -> int:
    """Of the prompt. It is about right for English, and needs no tokenizer."""
    text = math.ceil(endpoint.prompt_bytes(request) / _BYTES_PER_TOKEN)
    return text + endpoint.image_tokens(request)


def price_of(endpoint: Endpoint, request: Generate | Score, batched: bool) -> float:
    """The estimated price of a reply that runs to its limit."""
    return _price(endpoint, request, estimated_tokens(endpoint, request), batched, cached=False)


def _price(
    endpoint: Endpoint, request: Generate | Score, tokens: int, batched: bool, cached: bool
) -> float:
    reply = Reply(
        prompt_tokens=tokens,
        output_tokens=endpoint.output_limit(request),
        cache_write_tokens=tokens if cached else 0,
        batched=batched,
    )
    return cost_usd(endpoint.info.prices, reply) or 0.0


class Budget:
    """Sets aside the most that a request could cost before it goes, so the cap is never passed."""

    def __init__(self, cap: float | None, usage: Usage) -> None:
        self._cap, self._usage = cap, usage
        self._spent = self._held = 0.0
        self._holders = 0
        self._settled = asyncio.Event()

    @property
    def reason(self) -> str:
        return (
            f"the next request could pass --max-cost {self._cap:g}. The cap is for one invocation, "
            "so running again spends up to as much more"
        )

    def worst_case(self, endpoint: Endpoint, request: Generate | Score, batched: bool) -> float:
        if self._cap is None:
            return 0.0
        tokens = endpoint.prompt_bytes(request) + endpoint.image_tokens(request, at_most=True)
        return max(_price(endpoint, request, tokens, batched, cached) for cached in (False, True))

    def try_to_hold(self, amount: float) -> bool:
        if amount and self._cap is not None and self._spent + self._held + amount > self._cap:
            return False
        self.hold_anyway(amount)
        return True

    def hold_anyway(self, amount: float) -> None:
        if amount:
            self._held += amount
            self._holders += 1

    async def hold(self, amount: float) -> bool:
        """Waits for requests in flight, which mostly cost less than was held for them."""
        while not self.try_to_hold(amount):
            if not self._holders:
                return False
            self._settled.clear()
            await self._settled.wait()
        return True

    def settle(self, held: float, cost: float | None) -> None:
        """A cost that is not known is taken to be all that was held."""
        self._spent += held if cost is None else cost
        if held:
            self._held -= held
            self._holders -= 1
            self._settled.set()

    def record(self, endpoint: Endpoint, reply: Reply) -> float | None:
        """Adds a reply to the invocation's usage, and gives its cost."""
        usage = self._usage
        count_reply(usage, reply)
        refused = reply.finish in (Finish.FAILED, Finish.BLOCKED) and reply.prompt_tokens is None
        if refused or not endpoint.billed:
            return 0.0
        cost = cost_usd(endpoint.info.prices, reply)
        usage.unpriced += cost is None
        usage.cost_usd = None if usage.unpriced else (usage.cost_usd or 0.0) + (cost or 0.0)
        return cost


def count_reply(usage: Usage, reply: Reply) -> None:
    usage.requests += 1
    usage.prompt_tokens += reply.prompt_tokens or 0
    usage.output_tokens += reply.output_tokens or 0

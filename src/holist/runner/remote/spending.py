"""What requests may cost, and keeping an invocation under its cap."""

import asyncio
import math
from dataclasses import replace

from holist.core.models.endpoint import BYTES_PER_TOKEN, THINKING_TOKENS, Endpoint
from holist.core.models.prices import cost_usd
from holist.core.models.requests import Finish, Generate, Reply, Score
from holist.core.results import Usage

_MARGIN_OF_SAFETY = 2
_LONGEST_THINKING = 2**17
"""In tokens. Far more than models use, for a server that does not hold them to a limit."""


def estimated_tokens(endpoint: Endpoint, request: Generate | Score) -> int:
    """Of the prompt. It needs no tokenizer."""
    text = math.ceil(endpoint.prompt_bytes(request) / BYTES_PER_TOKEN)
    return text + endpoint.image_tokens(request)


def price_of(endpoint: Endpoint, request: Generate | Score, batched: bool) -> float:
    """The estimated price of a reply that runs to its limit."""
    prompt, output = estimated_tokens(endpoint, request), endpoint.output_limit(request)
    reply = Reply(prompt_tokens=prompt, output_tokens=output, batched=batched)
    return cost_usd(endpoint.info.prices, reply) or 0.0


def _most_prompt_tokens(endpoint: Endpoint, request: Generate | Score) -> int:
    return endpoint.prompt_bytes(request) + endpoint.image_tokens(request, at_most=True)


def _highest_price(endpoint: Endpoint, request: Generate | Score, batched: bool) -> float:
    prompt = _most_prompt_tokens(endpoint, request) + endpoint.prompt_margin
    output = endpoint.output_limit(request) + endpoint.output_margin
    fresh = Reply(prompt_tokens=prompt, output_tokens=output, batched=batched)
    replies = (fresh, replace(fresh, cache_write_tokens=prompt))
    return max(cost_usd(endpoint.info.prices, each) or 0.0 for each in replies)


def widen_margins(endpoint: Endpoint, request: Generate | Score, reply: Reply) -> None:
    """Once a server has billed more than it was allowed, more is set aside for every request."""
    if not endpoint.info.prices:
        return
    if (over := (reply.output_tokens or 0) - endpoint.output_limit(request)) > 0:
        least = THINKING_TOKENS if reply.thinking else 0
        endpoint.output_margin = max(endpoint.output_margin, _MARGIN_OF_SAFETY * over, least)
    if (read := reply.prompt_tokens or 0) > _most_prompt_tokens(endpoint, request):
        endpoint.prompt_margin = max(endpoint.prompt_margin, read)


class Budget:
    """Sets aside the most that a request could cost before it goes, so the cap is never passed."""

    def __init__(self, cap: float | None, usage: Usage) -> None:
        self._cap, self._usage = cap, usage
        self._spent = self._held = 0.0
        self._holders = 0
        self._settled = asyncio.Event()

    def reason(self, endpoint: Endpoint, request: Generate | Score, batched: bool) -> str:
        if self.could_afford(endpoint, request, batched):
            return (
                f"the next request could pass --max-cost {self._cap:g}. The cap is for one "
                "invocation, so running again spends up to as much more"
            )
        tokens = endpoint.output_limit(request) + endpoint.output_margin
        return (
            f"one request, with up to {tokens:,} tokens of thinking and answer, could cost "
            f"${self.worst_case(endpoint, request, batched):.3g}. Raise --max-cost from "
            f"{self._cap:g}, or lower thinking_tokens= or --max-tokens"
        )

    def could_afford(self, endpoint: Endpoint, request: Generate | Score, batched: bool) -> bool:
        """With nothing else spent."""
        return self._cap is None or self.worst_case(endpoint, request, batched) <= self._cap

    def worst_case(self, endpoint: Endpoint, request: Generate | Score, batched: bool) -> float:
        if self._cap is None:
            return 0.0
        sent = [request] if batched else [request, *endpoint.checks(request)]
        return sum(_highest_price(endpoint, each, batched) for each in sent)

    def try_to_hold(self, amount: float) -> bool:
        if amount and self._cap is not None and self._spent + self._held + amount > self._cap:
            return False
        self.hold_anyway(amount)
        return True

    def hold_anyway(self, amount: float) -> None:
        if amount:
            self._held += amount
            self._holders += 1

    async def hold(self, endpoint: Endpoint, request: Generate | Score) -> float | None:
        """Gives what is held, or None if it can never fit. It waits for requests in flight, which
        mostly cost less than was held for them, and whose replies may change the price."""
        while not self.try_to_hold(amount := self._to_hold(endpoint, request)):
            if not self._holders:
                return None
            self._settled.clear()
            await self._settled.wait()
        return amount

    def _to_hold(self, endpoint: Endpoint, request: Generate | Score) -> float:
        amount = self.worst_case(endpoint, request, batched=False)
        if self._cap is None or endpoint.output_margin < THINKING_TOKENS:
            return amount
        # Nothing bounds such a reply, so near the cap it has all that is left to itself.
        longest = Reply(prompt_tokens=0, output_tokens=_LONGEST_THINKING)
        ample = amount + (cost_usd(endpoint.info.prices, longest) or 0.0)
        return max(amount, min(ample, (self._cap - self._spent) * (1 - 1e-9)))

    def settle(self, held: float, cost: float | None) -> None:
        """A cost that is not known is taken to be all that was held."""
        self._spent += held if cost is None else cost
        if held:
            self._held -= held
            self._holders -= 1
            self._settled.set()

    def record(self, endpoint: Endpoint, reply: Reply) -> float | None:
        """Adds a reply to the invocation's usage, and gives its cost if that is certain."""
        usage = self._usage
        count_reply(usage, reply)
        refused = reply.finish in (Finish.FAILED, Finish.BLOCKED) and reply.prompt_tokens is None
        if refused or not endpoint.billed:
            return 0.0
        cost = cost_usd(endpoint.info.prices, reply)
        usage.unpriced += cost is None
        usage.cost_usd = None if usage.unpriced else (usage.cost_usd or 0.0) + (cost or 0.0)
        return None if reply.estimated else cost


def count_reply(usage: Usage, reply: Reply) -> None:
    usage.requests += 1
    usage.prompt_tokens += reply.prompt_tokens or 0
    usage.output_tokens += reply.output_tokens or 0

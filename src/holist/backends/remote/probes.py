"""Finding out, once, whether a server passes over images or tools, or leaves thinking unmarked."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from holist.backends.remote import sight, tool_checks
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.requests import Finish, Generate, Prompt, Reply

_SOON_ANSWERED = Generate(Prompt("Reply with the word OK.", chat=True), 1024, limit=1024)
_OF_TOOLS = tool_checks.probes()
"""Only to be priced. Those that are sent have digits of their own."""


class Probes:
    def __init__(
        self, ask: Callable[[Ask], Awaitable[Reply]], images: bool, tools: bool, thinking: bool
    ) -> None:
        """The switches say which are in doubt."""
        self._ask, self._lock = ask, asyncio.Lock()
        self._ignores_images: bool | None = None if images else False
        self._drops_tools: bool | None = None if tools else False
        self._always_thinks: bool | None = None if thinking else False
        self._replies: list[Reply] = []

    def possible(self, prompt: Prompt) -> Sequence[Generate]:
        """Images are checked only where nothing is priced."""
        of_tools = _OF_TOOLS if prompt.tools and self._drops_tools is None else ()
        return [*of_tools, _SOON_ANSWERED] if self._always_thinks is None else of_tools

    def may_follow(self, prompt: Prompt) -> bool:
        return bool(prompt.tools) or self._always_thinks is not False

    def take_replies(self) -> Sequence[Reply]:
        replies, self._replies = self._replies, []
        return replies

    async def before(self, request: Generate) -> None:
        if request.prompt.tools and self._drops_tools:
            raise tool_checks.tools_dropped()
        if not request.prompt.images or self._ignores_images is False:
            return
        async with self._lock:
            if self._ignores_images is None:
                self._ignores_images = await sight.ignores_images(self._prompt_tokens)
        if self._ignores_images:
            raise sight.images_ignored()
        # The request starts again, so that the check is no part of its latency.
        raise EndpointError(Fault.ADAPTED, "The server takes images.")

    async def after(
        self, request: Generate, reply: Reply, size: Callable[[Generate], int]
    ) -> Reply:
        if request.prompt.tools:
            await self._check_tools(request, reply, size)
        if reply.finish is not Finish.LENGTH or reply.thinking or reply.calls:
            return reply
        # Only the closing marker shows such thinking, and a reply that was cut off has none.
        async with self._lock:
            if self._always_thinks is None:
                short = await self._reply(_SOON_ANSWERED)
                self._always_thinks = bool(short and short.thinking)
        if not self._always_thinks:
            return reply
        return replace(reply, text="", thinking=reply.text, tokens=(), logprobs=None)

    async def _check_tools(
        self, request: Generate, reply: Reply, size: Callable[[Generate], int]
    ) -> None:
        """A chat template with no place for tools leaves them out, and the server says nothing."""
        if reply.calls:
            self._drops_tools = False
        elif self._drops_tools is not False:
            async with self._lock:
                unknown = self._drops_tools is None
                if unknown and tool_checks.may_lack_tools(reply, request.prompt, size(request)):
                    self._drops_tools = await tool_checks.drops_tools(self._reply)
            if self._drops_tools:
                raise tool_checks.tools_dropped()

    async def _reply(self, request: Generate) -> Reply | None:
        try:
            self._replies.append(await self._ask(Ask(request)))
        except EndpointError as error:
            if error.fault in (Fault.THROTTLED, Fault.UNREACHABLE, Fault.ADAPTED):
                # The reply that led to the check is lost with it.
                error.billed = True
                raise
            self._replies.append(Reply(prompt_tokens=0, output_tokens=0, estimated=True))
            return None
        return self._replies[-1]

    async def _prompt_tokens(self, request: Generate) -> int | None:
        try:
            return (await self._ask(Ask(request))).prompt_tokens
        except EndpointError as error:
            if error.fault in (Fault.REJECTED, Fault.BLOCKED, Fault.OVERFLOW):
                return None
            raise

"""The tools of an MCP server, over its standard input and output."""

import json
import logging
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, TextIO, cast

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters, stdio_client, types

from holist.core.agents import ToolResult
from holist.core.errors import UsageError, first_line
from holist.core.hashing import digest, file_sha256
from holist.core.models.tools import Tool
from holist.toolboxes.limits import START_SECONDS, bounded, fault, timed_out
from holist.toolboxes.tether import tethered

_MOST_PAGES = 1_000
_STDERR_BYTES, _STDERR_LINES = 600, 3

# The SDK logs a traceback for each line that a server prints by mistake.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpToolbox:
    def __init__(self, command: str) -> None:
        self._command = _split(command)
        self._folder = Path.cwd()
        self._server: _Server | None = None
        server = _Server(self._command, self._folder)
        server.close()
        self.tools, self._version = server.tools, server.version
        named = (Path(part) for word in self._command for part in (word, word.partition("=")[2]))
        files = [file_sha256(each) for each in named if _is_readable_file(each)]
        listed = list(map(astuple, self.tools))
        self.identity = digest(["mcp", self._command, self._version, listed, files])

    def start(self) -> None:
        if self._server:
            return
        server = self._server = _Server(self._command, self._folder)
        if (server.version, set(server.tools)) != (self._version, set(self.tools)):
            self.close()
            raise UsageError("The MCP server changed during the run. Run the command again.")

    def call(
        self, name: str, arguments: Mapping[str, Any], state: str, timeout: float
    ) -> ToolResult:
        server = self._server
        assert server
        started, logged, usable = time.perf_counter(), server.logged, True
        try:
            result = _read(server.call(name, dict(arguments), timeout))
        except TimeoutError:
            # Only ending the server is sure to end the call.
            result, usable = timed_out(timeout), False
        except ConnectionClosedError:
            result, usable = fault(f"The server stopped.{server.last_words(logged)}"), False
        except MCPError as error:
            result = fault(str(error))
        except (RuntimeError, ValueError) as error:
            result = fault(f"The server's answer cannot be used: {first_line(error)}")
        result = replace(result, seconds=time.perf_counter() - started)
        if not usable:
            self.close()
        return result

    def close(self) -> None:
        if server := self._server:
            self._server = None
            server.close()


class _Server:
    """A running server. The SDK is asynchronous, so it has a thread of its own."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        with ExitStack() as stack:
            self._stderr = stack.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
            self._portal = stack.enter_context(start_blocking_portal())
            try:
                connection = self._portal.wrap_async_context_manager(self._connect(command, folder))
                self._client = stack.enter_context(connection)
            except Exception as error:
                raise UsageError(
                    f"The MCP server `{shlex.join(command)}` {_why_not(error)}. Check that it "
                    f"serves tools on standard input and output.{self.last_words()}"
                ) from error
            self.close = stack.pop_all().close

    @asynccontextmanager
    async def _connect(self, command: Sequence[str], folder: Path) -> AsyncIterator[Client]:
        program, *words = tethered(command)
        how = StdioServerParameters(command=program, args=words, env=dict(os.environ), cwd=folder)
        with anyio.fail_after(START_SECONDS) as starting:
            async with Client(stdio_client(how, cast(TextIO, self._stderr))) as client:
                self.version = client.server_info.version if client.server_info else ""
                self.tools = await _list_tools(client)
                starting.deadline = float("inf")
                yield client

    def call(self, name: str, arguments: dict[str, Any], timeout: float) -> types.CallToolResult:
        async def call() -> types.CallToolResult:
            with anyio.fail_after(timeout):
                return await self._client.call_tool(name, arguments)

        future = self._portal.start_task_soon(call)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, closing would otherwise wait for it.

    @property
    def logged(self) -> int:
        """Bytes of standard error so far."""
        return os.fstat(self._stderr.fileno()).st_size

    def last_words(self, since: int = 0) -> str:
        self._stderr.seek(max(since, self.logged - _STDERR_BYTES))
        lines = self._stderr.read(_STDERR_BYTES).decode(errors="replace").strip().splitlines()
        return "\n  ".join([" Its standard error ends:", *lines[-_STDERR_LINES:]]) if lines else ""


def _split(command: str) -> list[str]:
    try:
        words = [os.path.expanduser(word) for word in shlex.split(command)]  # noqa: PTH111
    except ValueError as error:
        raise UsageError(f"Cannot read the MCP command: {str(error).lower()}.") from error
    if not words:
        raise UsageError('Give the server\'s command, as in --tools "mcp:python server.py".')
    if not shutil.which(words[0]):
        raise UsageError(
            f"There is no program '{words[0]}' to run as an MCP server. Give a command, as in "
            '--tools "mcp:python server.py". It is run with no shell.'
        )
    return words


def _is_readable_file(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


async def _list_tools(client: Client) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        for each in page.tools:
            if each.name in tools:
                raise ValueError(f"it has two named {each.name}")
            # Some providers refuse an object without `properties`.
            schema = each.input_schema | {"properties": each.input_schema.get("properties", {})}
            tools[each.name] = Tool(each.name, each.description or "", json.dumps(schema))
        if not (cursor := page.next_cursor):
            break
    if cursor or not tools:
        raise ValueError(f"they take over {_MOST_PAGES:,} pages" if cursor else "it has none")
    return tuple(tools.values())


def _why_not(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"did not list its tools within {START_SECONDS:g} s"
    if isinstance(error, ConnectionClosedError):
        return "stopped before it had listed its tools"
    return f"did not list its tools: {first_line(error).rstrip('.')}"


def _read(result: types.CallToolResult) -> ToolResult:
    parts = list(map(_in_words, result.content))
    # A server that gives both is meant to say the same in each.
    has_text = any(isinstance(each, types.TextContent) for each in result.content)
    if result.structured_content is not None and not has_text:
        parts.insert(0, json.dumps(result.structured_content, ensure_ascii=False))
    return bounded("\n".join(parts), result.is_error)


def _in_words(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[A link to {block.name}: {block.uri}]"
    if not isinstance(block, types.EmbeddedResource):
        return f"[{block.type.capitalize()} ({block.mime_type}), which cannot be shown.]"
    if isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return f"[The binary file {block.resource.uri}, which cannot be shown.]"

"""The process in which a file's tools run. It takes a line of JSON for each call, and gives one."""

import asyncio
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from holist.core.agents import ToolResult
from holist.core.errors import HolistError, UsageError
from holist.core.hashing import digest, file_sha256
from holist.data.plugins import load_python_file
from holist.toolboxes.limits import MOST_STATE, bounded, fault
from holist.toolboxes.marking import MARKED
from holist.toolboxes.signatures import STATE, BadArgumentsError, Signature


def serve(name: str) -> None:
    # The pipes move aside, so that a tool's prints go to standard error and it reads nothing.
    with os.fdopen(os.dup(0), "rb") as calls, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.argv = [name]
        for answer in _answers(name, calls):
            try:
                answers.write(json.dumps(answer).encode() + b"\n")
                answers.flush()
            except BrokenPipeError:
                os._exit(0)


def _answers(name: str, calls: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    try:
        path = Path(name).expanduser().resolve()
        tools = _load(name)
        listed = [astuple(each.signature.tool) for each in tools.values()]
        yield {"tools": listed, "identity": digest(["python", _sources(path), listed])}
        # One loop for all calls, since a tool's connections belong to the loop that made them.
        with asyncio.Runner() as loop:
            for line in calls:
                called, arguments, state = json.loads(line)
                yield asdict(tools[called].run(arguments, state, loop))
    except HolistError as error:
        yield {"refusal": str(error)}


class _Function:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self.signature = function, Signature(function)

    def run(self, arguments: Mapping[str, Any], state: str, loop: asyncio.Runner) -> ToolResult:
        held = {STATE: json.loads(state)} if self.signature.takes_state else {}
        try:
            value = self._function(**self.signature.keywords(arguments), **held)
            text = _as_text(loop.run(value) if inspect.iscoroutine(value) else value)
        except BadArgumentsError as error:
            return fault(str(error))
        except Exception as error:
            return fault(f"{type(error).__name__}: {error}".removesuffix(": "))
        after = self._written(held[STATE]) if held else state
        return bounded(text, state=None if after == state else after)

    def _written(self, state: dict[str, Any]) -> str:
        left = f"The tool {self.signature.tool.name} left"
        try:
            text = json.dumps(state, allow_nan=False)
            if len(text) > MOST_STATE:
                raise UsageError(
                    f"{left} {len(text):,} characters in `state`, and the limit is "
                    f"{MOST_STATE:,}. Keep only what an episode changes there."
                )
            if json.loads(text) != state:
                raise ValueError("a tuple, or a key that is not a string")
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(
                f"{left} something in `state` that is not JSON ({error}). Keep to strings, "
                "numbers, booleans, None, lists and dicts."
            ) from error
        return text


def _load(name: str) -> dict[str, _Function]:
    load_python_file(name)
    if not MARKED:
        raise UsageError(f"{name} has no tools. Mark each function with @holist.tool.")
    tools: dict[str, _Function] = {}
    for function in map(_Function, MARKED):
        if (called := function.signature.tool.name) in tools:
            raise UsageError(f"{name} has two tools named {called}. Rename one.")
        tools[called] = function
    return tools


def _sources(path: Path) -> list[str]:
    """Digests of the file, and of the neighbours that it has imported."""
    files = {path}
    for name, module in list(sys.modules.items()):
        package, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if file and package != "holist":
            file, beside = Path(file), path.parent / package
            if file.with_suffix("") == beside or file.is_relative_to(beside):
                files.add(file)
    return sorted(file_sha256(each) for each in files if each.is_file())


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return to_json(value, inf_nan_mode="strings", fallback=_simplified).decode()


def _simplified(value: Any) -> object:
    """numpy's arrays and numbers have `tolist`."""
    return value.tolist() if hasattr(value, "tolist") else str(value)

"""The `tool` decorator. The tools' own process imports it, so it must be quick to import."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])

MARKED: list[Callable[..., Any]] = []


@overload
def tool(function: F, /) -> F: ...
@overload
def tool() -> Callable[[F], F]: ...
def tool(function: Callable[..., Any] | None = None, /) -> Any:
    """Marks a function that an agent may call, in a file given to `--tools`. It may be `async`.

    The model sees its name, its docstring and its parameters' types. A parameter named `state`
    is hidden, and gets a dict of JSON values that lasts for one episode.
    """
    if function is None:
        return tool
    MARKED.append(function)
    return function

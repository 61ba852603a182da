"""Showing declared options in `help()`, in a signature and to type checkers."""

import inspect
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, TypeVar

from holist.options.base import AnyOption, declared
from holist.options.run import RunOptions

F = TypeVar("F", bound=Callable[..., Any])
OPTIONS = "Options:"
"""Heads the list that `with_keywords` adds to a docstring."""
_KEYWORDS = {option.flag: f"`{name}`" for name, option in declared(RunOptions).items()}


class DecisionOptions(TypedDict, total=False):
    """`Deciding`, in the only form that a type checker can join to a function's own keywords."""

    primary: str | None
    margin: float | None
    require: str | Sequence[str] | None
    incumbent: str | None
    prove: bool | None


def with_keywords(record: type, **words: str) -> Callable[[F], F]:
    """Puts the record's options in place of a function's `**keywords`, and in its docstring.

    `words` fill the blanks in their help.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        # The others are for evaluation files alone.
        shown = (each for each in declared(record).values() if each.help or each.default is True)
        options = [each for each in shown if each.name not in signature.parameters]
        vars(function)["__signature__"] = signature.replace(
            parameters=[*own, *map(_parameter, options)]
        )
        entries = (_entry(each, words) for each in options if each.help)
        lines = (textwrap.fill(each, 88, subsequent_indent="    ") for each in entries)
        listing = textwrap.indent("\n".join(lines), "    ")
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{OPTIONS}\n{listing}"
        return function

    return decorate


def _parameter(option: AnyOption) -> inspect.Parameter:
    """Any default but None would hide what an evaluation file says."""
    default = option.default if isinstance(option.default, bool) else None
    annotation = option.toml_type if default is not None else option.toml_type | None
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=default, annotation=annotation)


def _entry(option: AnyOption, words: dict[str, str]) -> str:
    """Its help, which was written for the command line, in Python's terms."""
    text = re.sub(
        r"(?:\ba )?(--[a-z-]+)", lambda flag: _KEYWORDS.get(flag[1], flag[0]), option.help
    )
    text = re.sub(r"\{(\w+)\}", lambda blank: words.get(blank[1], blank[0]), text)
    letter = f"={option.metavar}" if len(option.metavar) == 1 else ""
    return f"{option.name}{letter}: {text.replace('Repeat the flag', 'Give a list')}"

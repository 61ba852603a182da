"""Declared options, as the flags of a command."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import wraps
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from holist.cli.topics import TOPIC_OF
from holist.core.errors import listed
from holist.options.base import AnyOption
from holist.options.kinds import Wording

_Command = Callable[..., None]
_SHORT_FLAGS = {"--model": ["-m"]}
_TASKS = "{tasks}"
_PYTHON_TYPE = re.compile(r" <.*>$")
_FEW_OPTIONS = 20
"""More than this many are listed by purpose."""


def with_flags(*options: AnyOption) -> Callable[[_Command], _Command]:
    """Puts the options in place of a command's `**keywords`, and before its keyword-only ones.

    The command gets only those that were given, since an evaluation file may have the others.
    """
    flags = {option.name: _parameter(option) for option in options if option.help}

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_those_given(**values: Any) -> None:
            left_out = [name for name in flags if values[name] is None or values[name] is False]
            for option in options:
                if isinstance(option, Wording) and values[option.name]:
                    values[option.name] = _last(option.flag, values[option.name])
            command(**{name: values[name] for name in parameters if name not in left_out})

        *own, _ = inspect.signature(command).parameters.values()
        first = [each for each in own if each.kind is not each.KEYWORD_ONLY]
        parameters = {each.name: each for each in (*first, *flags.values(), *own[len(first) :])}
        vars(with_those_given)["__signature__"] = inspect.Signature([*parameters.values()])
        return with_those_given

    return decorate


def _last(flag: str, texts: list[str]) -> str:
    if len(set(texts)) > 1:
        print(
            f"{flag} was given {len(texts)} times, and only the last is used. To compare them, put "
            f"each in a file and repeat {flag}-file.",
            file=sys.stderr,
        )
    return texts[-1]


def _parameter(option: AnyOption) -> inspect.Parameter:
    flag = typer.Option(
        option.flag,
        *_SHORT_FLAGS.get(option.flag, ()),
        metavar=option.metavar or None,
        help=option.help,
    )
    # Any other default would hide what an evaluation file says.
    default = option.default if option.cli_type in (bool, Path) else None
    annotation: Any = Annotated[option.cli_type | None, flag]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


class Command(TyperCommand):
    """A command whose help is easy to scan."""

    def get_short_help_str(self, limit: int = 45) -> str:
        """Its whole first line, which would otherwise be cut to fit."""
        return (self.help or "").partition("\n")[0]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        if len(parameters) <= _FEW_OPTIONS:
            super().format_options(ctx, formatter)
            return
        options = {each.opts[0]: each for each in parameters if isinstance(each, TyperOption)}
        titled = [("Arguments", each) for each in parameters if each not in options.values()]
        titled += [(title, options[flag]) for flag, title in TOPIC_OF.items() if flag in options]
        titled += [("Other", each) for flag, each in options.items() if flag not in TOPIC_OF]
        for title, group in groupby(titled, itemgetter(0)):
            records = filter(None, (each.get_help_record(ctx) for _, each in group))
            with formatter.section(title):
                rows = [(_PYTHON_TYPE.sub("", flag), _with_tasks(text)) for flag, text in records]
                formatter.write_dl(rows)


def _with_tasks(text: str) -> str:
    """The kinds of task are slow to import, so they are listed only where they are shown."""
    if _TASKS not in text:
        return text
    from holist.scenarios.files.tasks import TASKS

    return text.replace(_TASKS, listed([*TASKS], "or"))

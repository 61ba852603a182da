"""How to repeat a run that no command line can, since it was given a program's own functions."""

import importlib.metadata
import os
from collections.abc import Mapping, Sequence
from typing import Any

from holist.backends.function import MODELS
from holist.data.plugins import ENTRY_POINTS
from holist.options.base import declared
from holist.options.kinds import Models, OneModel
from holist.options.names import names_of, without_credentials
from holist.options.run import RunOptions
from holist.scenarios.base import REGISTER as SCENARIOS


def needs_its_program(
    targets: Sequence[str], models: Sequence[str], options: Mapping[str, Any]
) -> bool:
    given = [each for value in options.values() for each in _items(value)]
    texts = [each.partition(",")[0] for each in (*models, *given) if isinstance(each, str)]
    named = [MODELS.get(each.removeprefix("py/")) for each in texts if each.startswith("py/")]
    scenarios = filter(None, (SCENARIOS.get(each.partition(":")[0]) for each in targets))
    functions = [*filter(callable, [*given, *named]), *(each.build for each in scenarios)]
    return not all(_can_be_loaded(each.__module__ or "") for each in functions)


def python_call(targets: Sequence[str], models: Sequence[str], options: Mapping[str, Any]) -> str:
    """It has each function's name, which finds it in any program that has defined it."""
    arguments = [_literal(targets), _literal(list(map(without_credentials, models)))]
    for name, value in options.items():
        option = declared(RunOptions)[name]
        if isinstance(option, Models | OneModel):
            value = [without_credentials(each) for each in _items(option.parse(value, name))]
        elif any(map(callable, _items(value))):
            value = names_of(value)
        arguments.append(f"{name}={_plain(value)!r}")
    return f"holist.run({', '.join(arguments)})"


def _can_be_loaded(module: str) -> bool:
    """By the command line: it is holist's own, or from a --plugin file or an installed plugin."""
    if module.startswith(("holist.", "holist_plugin_")):
        return True
    installed = importlib.metadata.entry_points(group=ENTRY_POINTS)
    return module.partition(".")[0] in {each.module.partition(".")[0] for each in installed}


def _items(value: object) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _literal(names: Sequence[str]) -> str:
    return repr(names[0] if len(names) == 1 else list(names))


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value

"""The options that set a chat template's variables: `enable_thinking=` and `template.NAME=`."""

import json
from collections.abc import Mapping
from typing import Any

from holist.core.entries import boolean
from holist.core.errors import UsageError

ENABLE_THINKING = "enable_thinking"
_PREFIX = "template."
_SET_BY_HOLIST = ("messages", "tools", "add_generation_prompt", "chat_template", "tokenize")


def template_arguments(options: Mapping[str, str]) -> dict[str, Any]:
    """Sorted by name, so that the order of the options is no part of a model's identity."""
    arguments: dict[str, Any] = {}
    for key in filter(_is_argument, options):
        name = key.removeprefix(_PREFIX)
        if not name.isidentifier():
            raise UsageError(f"'{key}' names no variable. Write template.NAME=VALUE.")
        if name in _SET_BY_HOLIST:
            raise UsageError(f"holist sets the template's '{name}' itself. Remove {key}=.")
        if name in arguments:
            raise UsageError(f"Give either {name}= or {_PREFIX}{name}=, not both.")
        text = options[key]
        arguments[name] = boolean(key, text) if name == ENABLE_THINKING else _value(text)
    return dict(sorted(arguments.items()))


def without_template_arguments(options: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in options.items() if not _is_argument(key)}


def _is_argument(key: str) -> bool:
    return key == ENABLE_THINKING or key.startswith(_PREFIX)


def _value(text: str) -> Any:
    # As text, Python's `False` would count as true in a template.
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text

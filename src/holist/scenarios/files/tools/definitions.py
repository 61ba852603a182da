"""Tools as OpenAI, Anthropic, Google and MCP servers write them down."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from holist.core.errors import UsageError
from holist.core.models.tools import NO_PARAMETERS, Tool
from holist.data.tables.table import abbreviated
from holist.scenarios.files.structured.json_cells import json_value
from holist.scenarios.files.structured.schemas import checked_schema

_LISTS = ("tools", "functions", "functionDeclarations", "function_declarations")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_ABOUT = {"name", "description", "type", "strict", "title", "annotations", "cache_control"}
_SHAPE = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}'
_REMEMBERED = 4096


def tools_in(value: Any) -> tuple[Tool, ...]:
    """Equal lists are one tuple. A `ValueError` says what is wrong."""
    tools = tuple(map(_tool, _listed(value)))
    for name, count in Counter(each.name for each in tools).items():
        if count > 1:
            raise ValueError(f"{count} tools are named '{abbreviated(name)}'. Keep one.")
    return _shared(tools)


def _listed(value: Any) -> Iterator[Any]:
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict) and (key := next(filter(each.__contains__, _LISTS), None)):
            yield from _listed(each[key])
        else:
            yield each


def _tool(given: Any) -> Tool:
    own = given.get("function", given) if isinstance(given, dict) else None
    if not isinstance(own, dict):
        raise ValueError(f"a tool is not an object. Write it as {_SHAPE}.")
    keys = [key for key in _SCHEMAS if key in own]
    # Anthropic calls a function "custom", and OpenAI a tool that takes free text.
    if (kind := given.get("type", "function")) != "function" and not (kind == "custom" and keys):
        kind = abbreviated(str(kind))
        raise ValueError(f"a tool's type is '{kind}'. Only functions can be offered: remove it.")
    if not isinstance(name := own.get("name"), str) or not re.fullmatch(r"\S+", name):
        raise ValueError(f"each tool needs a name, with no spaces. Write it as {_SHAPE}.")
    if not isinstance(description := own.get("description") or "", str):
        raise ValueError(f"the description of {abbreviated(name)} is not text. Mend it.")
    # A misspelt key would leave the model a tool that takes nothing.
    for key in () if keys else (k for k in own if k not in _ABOUT and isinstance(own[k], dict)):
        raise ValueError(f"{abbreviated(name)} has '{abbreviated(key)}'. Call it parameters.")
    schema = (own[keys[0]] if keys else None) or NO_PARAMETERS
    try:
        parameters = _checked(schema if isinstance(schema, str) else json.dumps(schema))
    except UsageError as error:
        raise ValueError(f"the parameters of {abbreviated(name)} are unusable. {error}") from error
    except ValueError as error:
        raise ValueError(f"the parameters of {abbreviated(name)} are {error}") from error
    return Tool(name, description, parameters)


@lru_cache(_REMEMBERED)
def _checked(schema: str) -> str:
    return checked_schema(json_value(schema))


@lru_cache(_REMEMBERED)
def _shared(tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
    return tools

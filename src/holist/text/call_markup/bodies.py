"""What stands between a call's marks. A reader raises `ValueError` if it is malformed."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from holist.core.models.tools import AS_WRITTEN, Call, Tool

Reader = Callable[[str, Sequence[Tool]], tuple[list[Call], str]]
"""Gives the calls, and any words that follow them."""

UNNAMED = "unnamed"
_decode = AS_WRITTEN.raw_decode
_BEFORE_ANOTHER = re.compile(r"[\s;,]*+(?=\{)")
_MISTRAL = re.compile(r"([^\s\[]+)\s*(?:\[CALL_ID\]\w*)?\[ARGS\]\s*")
_HARMONY = re.compile(r"(?:functions\.)?([^\s<]++).*?<\|message\|>\s*")
_GEMMA = re.compile(r"call:([^\s{]+)\s*")
_GEMMA_QUOTE = '<|"|>'
_GEMMA_BARE = re.compile(r'"(?:\\.|[^"\\])*+"?|(?<=[{,])\s*+([^][{}:,"]++):|\bNone\b')
_FUNCTION = re.compile(r"<function=([^>\n]+)>")
_PARAMETER = re.compile(r"(?s)\s*<parameter=([^>\n]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>")
_END_FUNCTION = re.compile(r"\s*</function>")
_NAME = re.compile(
    r"""["']name["']:\s*["']([^"'\n]+)|\A(?:<function=|call:|functions\.)?([\w.-]+)"""
)
_BEFORE_ARGUMENTS = re.compile(
    r"""["'](?:arguments|parameters)["']:|\[ARGS\]|<\|message\|>|\A<function=.*?>|\Acall:[^{]*"""
)
_TYPES: dict[type, set[str]] = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
}


def from_json(body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
    """Objects with a name and arguments: in a list, or one after another."""
    value, end = _decode(body)
    values = value if isinstance(value, list) else [value]
    while gap := _BEFORE_ANOTHER.match(body, end):
        value, end = _decode(body, gap.end())
        values.append(value)
    return list(map(as_call, values)), body[end:]


def as_call(value: object) -> Call:
    if not (isinstance(value, dict) and isinstance(name := value.get("name"), str) and name):
        raise ValueError("a call has no name")
    arguments = value.get("arguments", value.get("parameters", {}))
    # Some models write the arguments as OpenAI's interface does: as a string of JSON.
    return Call(name, arguments if isinstance(arguments, str) else _as_json(arguments))


def from_mistral(body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
    return from_json(body, tools) if body.startswith(("[", "{")) else _after(_MISTRAL, body)


def from_harmony(body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
    return _after(_HARMONY, body)


def from_gemma(body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
    """JSON with bare keys, and with a token in place of the quotation mark."""

    def quoted(found: re.Match[str]) -> str:
        if found[1]:
            return f"{json.dumps(found[1].strip())}:"
        return "null" if found[0] == "None" else found[0]

    parts = body.split(_GEMMA_QUOTE)
    parts[::2] = [_GEMMA_BARE.sub(quoted, each) for each in parts[::2]]
    parts[1::2] = map(json.dumps, parts[1::2])
    return _after(_GEMMA, "".join(parts))


def from_xml(body: str, tools: Sequence[Tool]) -> tuple[list[Call], str]:
    """Values are bare, so only the tool's schema tells the string 7 from the number."""
    if not (function := _FUNCTION.match(body)):
        raise ValueError("no function is named")
    name, position = function[1].strip(), function.end()
    schema: object = next((json.loads(each.parameters) for each in tools if each.name == name), {})
    arguments = {}
    while parameter := _PARAMETER.match(body, position):
        key, position = parameter[1].strip(), parameter.end()
        arguments[key] = _typed(parameter[2], _types(_part(_part(schema, "properties"), key)))
    if not (end := _END_FUNCTION.match(body, position)):
        raise ValueError("the function is not closed")
    return [Call(name, _as_json(arguments))], body[end.end() :]


def broken(body: str, markup: str) -> Call:
    """With the arguments as written, or with all of `markup` if they alone would pass for valid."""
    named, before = _NAME.search(body), _BEFORE_ARGUMENTS.search(body)
    name = named[1] or named[2] if named else UNNAMED
    written = (body[before.end() :].strip() if before else body, markup, f"({markup})")
    return next(call for each in written if (call := Call(name, each)).parsed is None)


def _after(heading: re.Pattern[str], body: str) -> tuple[list[Call], str]:
    """A heading that holds the name, then the arguments in JSON."""
    if not (named := heading.match(body)):
        raise ValueError("no function is named")
    arguments, end = _decode(body, named.end())
    return [Call(named[1], _as_json(arguments))], body[end:]


def _typed(text: str, types: set[str]) -> object:
    # Templates write True and None as Python does, and their models have learnt to.
    for read in (json.loads, ast.literal_eval) if types != {"string"} else ():
        unreadable = suppress(ValueError, SyntaxError, TypeError, MemoryError)
        with unreadable, warnings.catch_warnings(action="ignore"):
            value = json.loads(json.dumps(read(text.strip()), allow_nan=False))
            if "string" not in types or types & _TYPES.get(type(value), set()):
                return value
    return text


def _types(schema: object) -> set[str]:
    stated = _part(schema, "type")
    types = set(map(str, stated if isinstance(stated, list) else filter(None, [stated])))
    choices = _part(schema, "anyOf") or _part(schema, "oneOf")
    return types.union(*map(_types, choices if isinstance(choices, list) else ()))


def _part(schema: object, key: str) -> Any:
    return schema.get(key) if isinstance(schema, dict) else None


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

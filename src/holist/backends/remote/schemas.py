"""A user's JSON Schema, in the forms that providers can hold a reply to."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from holist.backends.remote.raw import Raw
from holist.core.models.requests import Finish

_LEFT_OUT = (
    "Decoding was not held to the schema where tools were offered, since some servers then allow "
    "no call."
)
_IGNORED = "The server did not hold every reply to the schema: some are not JSON."
Schema = dict[str, Any]
_BY_NAME, _LISTED = ("properties", "$defs", "definitions"), ("anyOf", "allOf", "oneOf")
_ANNOTATIONS = {"$schema", "$id", "$comment"}
_FOR_BOTH = set(
    """type properties required additionalProperties items anyOf enum const $ref $defs definitions
    title description""".split()
)
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_STRICT = _FOR_BOTH.union(
    """pattern format multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minItems
    maxItems""".split()
)


@lru_cache(maxsize=16)
def for_openai(text: str) -> Schema:
    """Strict if that only forbids unlisted fields. Requiring a field would change the task."""
    fits: list[bool] = []

    def close(node: Schema) -> Schema:
        node = _closed(node)
        fits.append(_is_strict(node))
        return node

    given = json.loads(text)
    closed = _each_node(given, close)
    strict = all(fits) and closed.get("type") == "object" and "anyOf" not in closed
    return {"name": "reply", "schema": closed if strict else given, "strict": strict}


@lru_cache(maxsize=16)
def for_anthropic(text: str) -> tuple[Schema, bool]:
    """The keywords that it refuses move into descriptions. Also gives whether there were any."""
    moved: set[str] = set()

    def narrow(node: Schema) -> Schema:
        node = _closed(node)
        if "oneOf" in node and "anyOf" not in node:
            node["anyOf"] = node.pop("oneOf")
        others = {key: node.pop(key) for key in list(node) if not _anthropic_takes(key, node[key])}
        if others:
            moved.update(others)
            node["description"] = f"{node.get('description', '')} {json.dumps(others)}".strip()
        return node

    return _each_node(json.loads(text), narrow), bool(moved)


def _each_node(node: Any, change: Callable[[Schema], Schema]) -> Any:
    if not isinstance(node, dict):
        return change({}) if node is True else node
    node = {key: value for key, value in node.items() if key not in _ANNOTATIONS}
    for key, value in node.items():
        if key in _BY_NAME:
            node[key] = {name: _each_node(each, change) for name, each in value.items()}
        elif key in _LISTED:
            node[key] = [_each_node(each, change) for each in value]
        elif key == "items":
            node[key] = _each_node(value, change)
    return change(node)


def _closed(node: Schema) -> Schema:
    """An object that lists no fields is left open, since it could otherwise only be empty."""
    closes = node.get("properties") and "additionalProperties" not in node
    return node | {"additionalProperties": False} if closes else node


def _is_strict(node: Schema) -> bool:
    kinds = node.get("type", ())
    if "object" in kinds or "properties" in node:
        required = set(node.get("required", ())) == set(node.get("properties", ()))
        if not required or node.get("additionalProperties") is not False:
            return False
    if "$ref" in node:
        return len(node) == 1
    known = node.keys() <= _STRICT and node.get("format", "date") in _FORMATS
    listed = "array" not in kinds or isinstance(node.get("items"), dict)
    return known and listed and bool(kinds or "anyOf" in node)


def _anthropic_takes(key: str, value: object) -> bool:
    if key == "format":
        return value in (*_FORMATS, "uri")
    return value in (0, 1) if key == "minItems" else key in _FOR_BOTH or key == "allOf"


def schema_notes(sent: str, unenforced: str, raw: Raw, answer: str) -> list[str]:
    """Why a reply may not have been held to the schema that its request has."""
    if not sent:
        return [_LEFT_OUT]
    begun = raw.finish is Finish.LENGTH and answer.lstrip()[:1] in ("", "{", "[")
    ignored = not (raw.calls or begun or raw.finish is Finish.BLOCKED or is_json(answer))
    return list(filter(None, [unenforced, _IGNORED if ignored else ""]))


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True

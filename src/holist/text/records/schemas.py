"""Checking records against a user's JSON Schema. Nothing that it refers to is ever fetched."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from holist.core.errors import UsageError

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


def check_schema(schema: str) -> None:
    from jsonschema import SchemaError

    try:
        parsed = json.loads(schema)
        if not isinstance(parsed, dict):
            raise UsageError('The schema is not a JSON object. Start it with {"type": "object".')
        validator_of(schema).check_schema(parsed)
        _check_references(parsed)
        validator_of(schema).is_valid({})
    except SchemaError as error:
        place = error.json_path
        raise UsageError(f"The schema is not valid at {place}: {error.message}.") from error
    except RecursionError as error:
        raise UsageError("The schema is nested too deeply, or is only its own $ref.") from error
    except ValueError as error:
        raise UsageError(f"The schema is not valid JSON: {error}.") from error
    kinds = parsed.get("type", "object")
    if "object" not in kinds:
        raise UsageError(
            f"The schema is for {json.dumps(kinds)}, and a record is an object. Make it one of "
            'the "properties" of a schema with "type": "object".'
        )


def follows_schema(record: Any, schema: str) -> bool:
    try:
        return validator_of(schema).is_valid(record)
    except (RecursionError, OverflowError):
        return False


@lru_cache(16)
def validator_of(schema: str) -> "Validator":
    from jsonschema.validators import Draft202012Validator, validator_for
    from referencing import Registry

    parsed = json.loads(schema)
    named = isinstance(parsed.get("$schema"), str)
    draft = validator_for(parsed, Draft202012Validator) if named else Draft202012Validator
    # Without a registry of its own, jsonschema downloads what a $ref names.
    return draft(parsed, registry=Registry())


def _check_references(schema: dict[str, Any]) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, DRAFT202012)
    waiting = [(root, Registry().resolver_with_root(root))]
    while waiting:
        part, resolver = waiting.pop()
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(part.contents, dict) and keyword in part.contents:
                try:
                    resolver.lookup(part.contents[keyword])
                except Unresolvable as error:
                    raise UsageError(
                        f"The schema refers to {part.contents[keyword]}, which is not in it, and "
                        'is never fetched. Copy that part into its "$defs".'
                    ) from error
        waiting += [(each, resolver.in_subresource(each)) for each in part.subresources()]

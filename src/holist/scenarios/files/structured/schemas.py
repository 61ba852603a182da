"""JSON Schemas that users give, for their records and their tools' parameters."""

import json
from typing import Any

from holist.core.errors import UsageError
from holist.data.tables.table import abbreviated
from holist.scenarios.files.structured.json_cells import read_json_file
from holist.text.records.schemas import check_schema, follows_schema, validator_of

_LONGEST_MESSAGE = 160
_OF_OBJECTS = {"type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf"}


def read_schema(file: str) -> str:
    """It may be inside OpenAI's `response_format`."""
    schema = read_json_file(file, "--schema")
    for wrapper in ("json_schema", "schema"):
        if isinstance(schema, dict) and "properties" not in schema:
            schema = schema.get(wrapper, schema)
    try:
        return checked_schema(schema)
    except UsageError as error:
        raise UsageError(f"--schema {file}: {error}") from error


def checked_schema(schema: Any) -> str:
    """As text, with its fields in their own order, since a model follows it."""
    # A sample of a record would pass for a schema that allows anything.
    if isinstance(schema, dict) and not schema.keys() & _OF_OBJECTS:
        raise UsageError('The schema lists no fields. Write {"type": "object", "properties": ...}.')
    check_schema(text := json.dumps(schema, ensure_ascii=False))
    return text


def properties_of(schema: str) -> dict[str, Any]:
    return dict(json.loads(schema or "{}").get("properties", {}))


def field_allows(schema: str, name: str, value: object) -> bool:
    own = {k: v for k, v in json.loads(schema or "{}").items() if k in ("$defs", "definitions")}
    field = {"allOf": [properties_of(schema).get(name, True)]}
    return follows_schema(value, json.dumps(own | field))


def how_it_breaks(record: Any, schema: str) -> str:
    """Empty if it does not."""
    from jsonschema.exceptions import best_match

    if not schema or follows_schema(record, schema):
        return ""
    try:
        error = best_match(validator_of(schema).iter_errors(record))
    except (RecursionError, OverflowError):
        return "it cannot be checked"
    path = ".".join(map(str, error.absolute_path))
    return abbreviated(f"{path}: {error.message}" if path else error.message, _LONGEST_MESSAGE)

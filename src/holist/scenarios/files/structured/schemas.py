"""JSON Schemas that users give, for their records and their tools' parameters."""

import json
from collections.abc import Iterable
from copy import deepcopy
from itertools import groupby
from typing import Any

from holist.core.errors import UsageError
from holist.data.tables.table import abbreviated
from holist.scenarios.files.structured.json_cells import read_json_file
from holist.text.records.schemas import check_schema, follows_schema, validator_of

_LONGEST_MESSAGE = 160
_OF_OBJECTS = {"type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf"}
_GOOGLES_TYPES = ("OBJECT", "ARRAY", "STRING", "INTEGER", "NUMBER", "BOOLEAN", "NULL")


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
    check_schema(text := json.dumps(_in_lower_case(schema), ensure_ascii=False))
    return text


def _in_lower_case(schema: Any) -> Any:
    """Google writes types in capitals. The same words in a `default` or an `enum` are data."""
    if isinstance(schema, list):
        return list(map(_in_lower_case, schema))
    if not isinstance(schema, dict):
        return schema
    own = {k: _in_lower_case(v) if k in ("items", "anyOf") else v for k, v in schema.items()}
    for key in ("properties", "$defs"):
        if isinstance(own.get(key), dict):
            own[key] = {name: _in_lower_case(each) for name, each in own[key].items()}
    return own | {"type": own["type"].lower()} if own.get("type") in _GOOGLES_TYPES else own


def properties_of(schema: str) -> dict[str, Any]:
    return dict(json.loads(schema or "{}").get("properties", {}))


def field_allows(schema: str, name: str, value: object) -> bool:
    own = {k: v for k, v in json.loads(schema or "{}").items() if k in ("$defs", "definitions")}
    field = {"allOf": [properties_of(schema).get(name, True)]}
    return follows_schema(value, json.dumps(own | field))


def with_required_nulls(record: Any, schema: str) -> Any:
    """With null for each required field that it lacks, if that is all that the schema asks.

    Parquet cannot tell a null from a field that is left out, and nor does any score.
    """
    if not schema or follows_schema(record, schema):
        return record
    filled = deepcopy(record)
    try:
        _fill(list(validator_of(schema).iter_errors(filled)))
    except (RecursionError, OverflowError):
        return record
    return filled if follows_schema(filled, schema) else record


def _fill(errors: Iterable[Any]) -> None:
    for error in errors:
        if error.validator == "required" and isinstance(error.validator_value, list):
            for name in error.validator_value:
                if name in error.schema.get("properties", ()):
                    error.instance.setdefault(name, None)
        # Of several alternatives, the first that lacks fields and has no other fault.
        by_choice = groupby(error.context, lambda each: each.relative_schema_path[0])
        choices = (list(own) for _, own in by_choice)
        lacking = (c for c in choices if all(e.validator == "required" or e.context for e in c))
        _fill(next(lacking, ()))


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

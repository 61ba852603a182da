"""Functions over a database, offered and run as an agent's tools.

A function's docstring describes it to the model. Its first parameter is the database, and each
other is annotated with its JSON Schema. It refuses a call by raising `ValueError`.
"""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from holist.core.agents import ToolResult
from holist.core.hashing import digest
from holist.core.models.tools import Tool
from holist.scenarios.families.tau.database import Database, Tables

Schema = dict[str, Any]
Function = Callable[..., object]
_DEEPEST = 20
_FROM_BAD_ARGUMENTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def number(description: str, kind: str = "number") -> Schema:
    return {"type": kind, "description": description}


def one_of(*values: str) -> Schema:
    return {"type": "string", "enum": values}


def list_of(item: Schema, description: str) -> Schema:
    return {"type": "array", "description": description, "items": item}


def fields(**schemas: Schema) -> Schema:
    return {"type": "object", "properties": schemas, "required": list(schemas)}


class DatabaseTools:
    def __init__(
        self, functions: Sequence[Function], load: Callable[[], Tables], revision: object
    ) -> None:
        """`revision` must change with the data, and with what the functions do."""
        self._functions = {each.__name__: each for each in functions}
        self._load = load
        self.tools = tuple(map(_described, functions))
        self.identity = digest([revision, [each.to_dict() for each in self.tools]])

    @cached_property
    def tables(self) -> Tables:
        return self._load()

    def start(self) -> None:
        """The database is read at the first call."""

    def call(
        self, name: str, arguments: Mapping[str, Any], state: str, timeout: float = 0.0
    ) -> ToolResult:
        """As in the benchmark, nothing checks the arguments' types, and no failure is undone."""
        function, database = self._functions[name], Database(self.tables, state)
        try:
            _check_depth(arguments)
            answer = function(database, **arguments)
            said, failed = answer if isinstance(answer, str) else json.dumps(answer), False
        except _FROM_BAD_ARGUMENTS as error:
            said, failed = f"Error: {error}", True
        after = database.state
        return ToolResult(said, failed, None if after == state else after)

    def close(self) -> None:
        """Nothing is running."""


def _described(function: Function) -> Tool:
    _, *parameters = inspect.signature(function).parameters.values()
    schema = fields(**{each.name: each.annotation.__metadata__[0] for each in parameters})
    description = " ".join((function.__doc__ or "").split())
    return Tool(function.__name__, description, json.dumps(schema))


def _check_depth(value: object, depth: int = 0) -> None:
    """Arguments end up in the state, which must always be readable."""
    if depth > _DEEPEST:
        raise ValueError("the arguments are nested too deeply")
    if isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            _check_depth(each, depth + 1)

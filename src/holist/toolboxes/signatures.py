"""A Python function as a model sees it, and a model's arguments as the function takes them."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError, create_model

from holist.core.errors import UsageError, first_line
from holist.core.models.tools import Tool

STATE = "state"
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
_GOOGLE_SECTION = re.compile(r"(?m)^(?:Args|Arguments|Parameters):\n((?:[ \t]+.*(?:\n|\Z))+)")
_GOOGLE_ENTRY = re.compile(r"(?m)^([ \t]+)(\w+)(?: \(.*?\))?:(.*(?:\n\1[ \t]+.*)*)")
_SPHINX_ENTRY = re.compile(r"(?m)^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t]+.*)*)\n?")
_HOLDS_DATA = ("const", "default", "enum", "examples")


class BadArgumentsError(Exception):
    """Its message is for the model."""


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "__name__", "")
        if not name.isidentifier():
            raise UsageError("@holist.tool takes a function that has a name. Write it with def.")
        description, notes = _read_docstring(inspect.getdoc(function) or "")
        try:
            parameters = dict(inspect.signature(function, eval_str=True).parameters)
            self.takes_state = parameters.pop(STATE, None) is not None
            # pydantic keeps some names for itself, so a parameter's own is only an alias.
            self._names = {f"field_{place}": each for place, each in enumerate(parameters)}
            fields: dict[str, Any] = {
                key: _field(parameters[each], notes.get(each)) for key, each in self._names.items()
            }
            self._model = create_model(name, __config__=_CONFIG, **fields)
            schema = self._model.model_json_schema()
        except Exception as error:
            why = first_line(error).split(". ")[0]
            raise UsageError(
                f"The tool {name} cannot be described to a model: {why}. Give it named "
                "parameters, of types that JSON can hold."
            ) from error
        del schema["additionalProperties"]
        self.tool = Tool(name, description, json.dumps(_plain(schema)))

    def keywords(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            valid = self._model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise BadArgumentsError(f"Invalid arguments. {'; '.join(faults)}.") from error
        return {name: getattr(valid, key) for key, name in self._names.items()}


def _field(parameter: inspect.Parameter, note: str | None) -> tuple[Any, Any]:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise TypeError(f"its parameter {parameter.name} is {parameter.kind.description}")
    kind = Any if parameter.annotation is parameter.empty else parameter.annotation
    about = Field(alias=parameter.name, description=note) if note else Field(alias=parameter.name)
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[kind, about], default


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The description, and apart from it what is said of each parameter."""
    entries = _SPHINX_ENTRY.findall(text)
    for section in _GOOGLE_SECTION.findall(text):
        entries += [(name, note) for _, name, note in _GOOGLE_ENTRY.findall(section)]
    description = _GOOGLE_SECTION.sub("", _SPHINX_ENTRY.sub("", text))
    notes = {name: " ".join(note.split()) for name, note in entries}
    return re.sub(r"\n{3,}", "\n\n", description).strip(), notes


def _plain(schema: dict[str, Any]) -> Any:
    """Without titles, and with definitions written in place: chat templates follow no `$ref`."""
    definitions = schema.pop("$defs", {})
    recursive: set[str] = set()

    def plain(part: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [plain(each, inside) for each in part]
        if not isinstance(part, dict):
            return part
        if name := part.get("$ref", "").rpartition("/")[2]:
            if name in inside:
                recursive.add(name)
                return part
            beside = {key: value for key, value in part.items() if key != "$ref"}
            return plain(definitions[name] | beside, (*inside, name))
        kept = {}
        for key, value in part.items():
            if key == "properties":
                kept[key] = {field: plain(each, inside) for field, each in value.items()}
            elif key not in ("title", "discriminator"):
                kept[key] = value if key in _HOLDS_DATA else plain(value, inside)
        return kept

    whole = plain(schema, ())
    if recursive:
        whole["$defs"] = {name: plain(each, (*definitions,)) for name, each in definitions.items()}
    return whole

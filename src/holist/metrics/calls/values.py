"""Whether two values of an argument mean the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from holist.text.calls import plain_words

_MOST_REFERENCES = 8
"""Followed one after another. A schema may refer to itself."""


@dataclass(frozen=True)
class Schema:
    """A part of a tool's JSON Schema. What it does not say, or says wrongly, is unconstrained."""

    part: Mapping[str, Any]
    whole: Mapping[str, Any]

    @classmethod
    def of(cls, whole: Any) -> Self:
        return cls({}, _object(whole))._at(whole)

    def member(self, name: str) -> Self:
        return self._at(_object(self.part.get("properties")).get(name))

    @property
    def item(self) -> Self:
        return self._at(self.part.get("items"))

    @property
    def defaults(self) -> dict[str, Any]:
        names = _object(self.part.get("properties"))
        found = {name: self.member(name).part.get("default") for name in names}
        return {name: value for name, value in found.items() if value is not None}

    @property
    def choices(self) -> list[Any]:
        return _list(self.part.get("enum"))

    def _at(self, part: Any) -> Self:
        merged = dict(_object(part))
        for _ in range(_MOST_REFERENCES):
            if not (inner := self._inner(merged)):
                break
            merged = {**inner, **merged}
        return type(self)(merged, self.whole)

    def _inner(self, part: dict[str, Any]) -> Mapping[str, Any]:
        """Takes out of `part` what it stands for: a definition, or the one type beside null."""
        if isinstance(path := part.pop("$ref", None), str) and path.startswith("#"):
            found = self.whole
            for step in path.split("/")[1:]:
                found = _object(found.get(step))
            return found
        options = [each for key in ("anyOf", "oneOf", "allOf") for each in _list(part.pop(key, ()))]
        others = [each for each in map(_object, options) if each.get("type") != "null"]
        return others[0] if len(others) == 1 else {}


def same_value(expected: Any, given: Any, schema: Schema) -> bool:
    match expected, given:
        case str(), str():
            # Where a tool tells "m" from "M", so must we.
            if expected in schema.choices and given in schema.choices:
                return bool(expected == given)
            return plain_words(expected) == plain_words(given)
        case list(), list():
            item = schema.item
            pairs = zip(expected, given, strict=False)
            return len(expected) == len(given) and all(same_value(*each, item) for each in pairs)
        case dict(), dict():
            expected, given = (_filled(each, schema) for each in (expected, given))
            return expected.keys() == given.keys() and all(
                same_value(value, given[name], schema.member(name))
                for name, value in expected.items()
                if value is not given[name]
            )
    # In Python, True equals 1.
    return isinstance(expected, bool) == isinstance(given, bool) and bool(expected == given)


def _filled(record: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    return schema.defaults | {name: value for name, value in record.items() if value is not None}


def _object(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []

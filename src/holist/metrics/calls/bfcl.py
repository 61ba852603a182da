"""The Berkeley Function Calling Leaderboard's verdict on a single turn, quirks included."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from holist.metrics.base import Attempt
from holist.metrics.calls.faults import (
    Fault,
    Reason,
    Verdict,
    Wanted,
    accepted_calls,
    call_metric,
    find_fault,
    invalid,
    needless,
)
from holist.metrics.calls.source_code import as_code, from_code

PYTHON = "Python"
ANY_CALL = "any call"
"""The fact `allowed`, where it is not a list of `{tool: {argument: [values]}}`."""
_LEFT_OUT = ""
"""Among an argument's allowed values, it makes the argument optional."""
_KINDS: dict[type, str] = {
    int: "integer byte short long Bigint",
    float: "float double",
    bool: "boolean Boolean",
    list: "array tuple Array ArrayList",
    dict: "dict HashMap",
}
_TYPES = {kind: each for each, kinds in _KINDS.items() for kind in kinds.split()}
_IGNORED = str.maketrans("'", '"', " ,./-_*^")


@call_metric
def bfcl_match(attempt: Attempt) -> Verdict | None:
    """BFCL's official verdict: the expected calls, with each argument among its allowed values."""
    instance, calls = attempt.instance, attempt.calls
    if (allowed := instance.fact("allowed")) is None:
        return None
    broken = next((each for each in calls if each.parsed is None), None)
    if allowed == ANY_CALL:
        lacking = Fault(Reason.NO_CALL, "No call was made, where any would do.")
        fault = invalid(broken) if broken else None if calls else lacking
    elif not allowed:
        # What cannot be decoded counts as no call, be it broken or cut off.
        fault = needless(calls[0].name) if calls and not broken else None
    else:
        language, signatures = instance.fact("language"), instance.fact("signatures")
        wanted = [
            _wanted(name, arguments, signatures[name], language)
            for each in allowed
            for name, arguments in each.items()
        ]
        fault = find_fault(wanted, calls)
    return Verdict(accepted_calls(attempt)[0], fault)


def signature(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """What scoring needs of a function's schema, in BFCL's own types."""
    kinds = {
        name: [each["type"], each["items"]["type"] if "items" in each else ""]
        for name, each in parameters["properties"].items()
    }
    return {"required": parameters.get("required", []), "kinds": kinds}


def accepted_arguments(
    allowed: Mapping[str, Sequence[Any]], signature: Mapping[str, Any], language: str
) -> dict[str, Any]:
    """One answer of all that are allowed. An argument that may be left out is."""
    arguments = {}
    for name, each in _Argument.all_in(allowed, signature, language).items():
        if name in signature["required"] or _LEFT_OUT not in each.allowed:
            examples = each.examples
            arguments[name] = next(filter(each.accepts, examples), (*examples, _LEFT_OUT)[0])
    return arguments


def _wanted(
    tool: str, allowed: Mapping[str, Sequence[Any]], signature: Mapping[str, Any], language: str
) -> Wanted:
    arguments = _Argument.all_in(allowed, signature, language)
    needed = [name for name, values in allowed.items() if _LEFT_OUT not in values]
    return Wanted(
        tool,
        allowed={name: each.examples for name, each in arguments.items()},
        needed=dict.fromkeys([*signature["required"], *needed]),
        accepts=lambda name, value: arguments[name].accepts(value),
    )


@dataclass(frozen=True)
class _Argument:
    allowed: Sequence[Any]
    language: str
    kind: str
    item_kind: str

    @classmethod
    def all_in(
        cls, allowed: Mapping[str, Sequence[Any]], signature: Mapping[str, Any], language: str
    ) -> dict[str, Self]:
        """Those that are in both the answer and the schema."""
        kinds = signature["kinds"]
        return {k: cls(values, language, *kinds[k]) for k, values in allowed.items() if k in kinds}

    @property
    def examples(self) -> list[Any]:
        """The allowed values as a model would give them."""
        values = [each for each in self.allowed if each != _LEFT_OUT]
        if _type(self.kind) is dict:
            values = list(map(_first_choices, values))
        elif _type(self.item_kind) is dict:
            values = [list(map(_first_choices, v)) if isinstance(v, list) else v for v in values]
        if self.language == PYTHON:
            return values
        return [as_code(each, self.language, self.kind, self.item_kind) for each in values]

    def accepts(self, value: Any) -> bool:
        if self.language != PYTHON:
            if not isinstance(value, str):
                return False
            value = from_code(value, self.language, self.kind, self.item_kind)
        declared, answered = _type(self.kind), _type_among(self.allowed)
        whole_for_float = self.language == PYTHON and declared is float and type(value) is int
        if type(value) is not declared and not whole_for_float:
            return type(value) is answered and value in self.allowed
        if declared is list and not any(self._has_item_types(value, v) for v in self.allowed):
            return False
        if answered not in (declared, None):
            # The answer names a variable, so its spelling matters.
            return value in self.allowed
        return any(self._is_like(value, each) for each in self.allowed)

    def _has_item_types(self, items: list[Any], answer: Any) -> bool:
        if not (self.item_kind and isinstance(answer, list)):
            return True
        return set(map(type, items)) <= {_type(self.item_kind), _type_among(answer)}

    def _is_like(self, value: Any, answer: Any) -> bool:
        if not isinstance(value, list):
            return (
                _is_object_like(value, answer) if isinstance(value, dict) else _same(value, answer)
            )
        # An empty list passes for an argument that may be left out.
        if not isinstance(answer, list | str) or len(value) != len(answer):
            return False
        return all(map(_is_object_like if _type(self.item_kind) is dict else _same, value, answer))


def _type(kind: str) -> type:
    return _TYPES.get(kind, str)


def _type_among(values: Sequence[Any]) -> type | None:
    return next((type(each) for each in values if each != _LEFT_OUT), None)


def _same(value: Any, answer: Any) -> bool:
    if isinstance(value, str) and isinstance(answer, str):
        return value.translate(_IGNORED).lower() == answer.translate(_IGNORED).lower()
    return bool(value == answer)


def _is_object_like(value: Any, answer: Any) -> bool:
    """Each key of the answer has allowed values of its own."""
    if not (isinstance(value, dict) and isinstance(answer, dict) and value.keys() <= answer.keys()):
        return False
    return all(
        any(_same(value[key], each) for each in choices) if key in value else _LEFT_OUT in choices
        for key, choices in answer.items()
    )


def _first_choices(answer: Any) -> Any:
    if not isinstance(answer, dict):
        return answer
    return {key: choices[0] for key, choices in answer.items() if _LEFT_OUT not in choices}

"""HELM's run-entry grammar, `name:key=value,key=value`, and typed access to its values."""

import math
from collections.abc import Iterable, Mapping

from holist.core.errors import UsageError, unknown

_BOOLEANS = {"true": True, "false": False}


def parse_entry(entry: str) -> tuple[str, dict[str, str]]:
    name, _, arguments = entry.partition(":")
    return name.strip(), parse_pairs(arguments, within=entry)


def format_entry(name: str, given: Mapping[str, str]) -> str:
    pairs = ",".join(f"{key}={value}" for key, value in given.items())
    return f"{name}:{pairs}" if pairs else name


def parse_pairs(text: str, within: str) -> dict[str, str]:
    """`a=1,b=2` as a dictionary. A repeated key keeps its last value, as in HELM."""
    pairs = {}
    for pair in filter(str.strip, text.split(",")):
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"'{pair}' in '{within}' has no value. Write it as key=value.")
        pairs[key.strip()] = value.strip()
    return pairs


def check_keys(given: Iterable[str], known: Iterable[str], kind: str) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            raise unknown(kind, key, known)


def one_of(key: str, value: str, choices: Iterable[str]) -> str:
    check_keys([value], choices, key)
    return value


def whole_number(key: str, value: str | int, minimum: int, maximum: int | None = None) -> int:
    text = str(value)
    if text.isdecimal() and int(text) >= minimum and (maximum is None or int(text) <= maximum):
        return int(text)
    span = f"of {minimum} or more" if maximum is None else f"from {minimum} to {maximum}"
    raise UsageError(f"{key} must be a whole number {span}, not '{value}'.")


def non_negative(key: str, value: str | float) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise UsageError(f"{key} must be a number of 0 or more, not '{value}'.")
    return number


def boolean(key: str, value: str) -> bool:
    return _BOOLEANS[one_of(key, value.lower(), _BOOLEANS)]

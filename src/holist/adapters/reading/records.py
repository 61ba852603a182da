"""The JSON object in a reply: bare, fenced or amid prose. Nothing is repaired."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from holist.adapters.reading.common import Found
from holist.data.tables.table import MOST_NESTING
from holist.text.thinking import blank_thinking

_OPENS = re.compile(r"""\{\s*+(?:["'“}]|/[/*]|\w[\w -]*+:|\Z)""")
"""What is meant for an object, valid or not, unlike `{name}` in prose."""
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRUCTURE = re.compile(rf"{_STRING}|[{{}}\[\]]", re.DOTALL)
_GOES_ON = re.compile(r'\s*+(?:[}\]]|,\s*+(?:\{|"[^"\n]*+"\s*+:))')
"""After an object, it shows that the object is a piece of something larger."""
_CONTENT = re.compile(rf"(?P<name>{_STRING}\s*+:)|{_STRING}|[^\s{{\[\"]++", re.DOTALL)


def read_record(reply: str) -> list[Found]:
    """Nothing if there are different objects, or if the last that was begun is not valid."""
    # In a bare object, a thinking tag can only be part of a value.
    bare = reply.lstrip().startswith("{") and _parsed(reply) is not None
    text = reply if bare else blank_thinking(reply)
    found: Found | None = None
    meaning, spoilt = "", False
    for start, end, whole in _objects(text):
        written = text[start:end]
        if whole and found and written == found.value:
            spoilt = False
        elif not whole or (record := _parsed(written)) is None:
            # A reply that loops is cut off in the middle of saying the same again.
            repeats = found and end == len(text) and found.value.startswith(written.rstrip())
            spoilt = not repeats
        elif found and json.dumps(record, sort_keys=True) != meaning:
            return []
        else:
            found, spoilt = found or Found(written, start, end), False
            meaning = json.dumps(record, sort_keys=True)
    return [found] if found and not spoilt else []


def content_spans(record: Found) -> Iterator[tuple[int, int]]:
    """Its values, and the marks that end them. Names and layout could have gone in many ways."""
    for part in _CONTENT.finditer(record.value):
        if not part["name"]:
            yield record.start + part.start(), record.start + part.end()


def _objects(text: str) -> Iterator[tuple[int, int, bool]]:
    """The outermost ones, and whether each stands alone and is shallow enough to read."""
    end = 0
    while opening := _OPENS.search(text, end):
        in_list = text[end : opening.start()].rstrip().endswith("[")
        depth, deepest, end = 0, 0, len(text)
        for mark in _STRUCTURE.finditer(text, opening.start()):
            depth += (mark[0] in "{[") - (mark[0] in "}]")
            deepest = max(deepest, depth)
            if not depth:
                end = mark.end()
                break
        piece = in_list or _GOES_ON.match(text, end)
        yield opening.start(), end, deepest <= MOST_NESTING and not piece


def _parsed(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def _without_rivals(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    # By their text, since Python takes 1 for true.
    if len(fields) < len(pairs) and len(fields) < len({(k, repr(each)) for k, each in pairs}):
        raise ValueError("a field has two values")
    return fields


def _finite(numeral: str) -> float:
    return number if math.isfinite(number := float(numeral)) else _refuse(numeral)


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number in JSON")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_rivals, parse_float=_finite, parse_constant=_refuse
)

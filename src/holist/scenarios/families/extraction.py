"""Tasks whose answer is a JSON object, with fields to be filled from a text."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from holist.adapters.presets import generation
from holist.core.adaptation import Adaptation, Expects
from holist.text.dates import order_shown
from holist.text.records.schemas import check_schema
from holist.text.records.shapes import Shape
from holist.text.records.values import decimal_mark_shown

RECORD_METRICS = (
    *("field_f1", "field_precision", "field_recall"),
    *("record_match", "record_f1", "parse_rate"),
)
_NEARLY_ALL = 0.9
_ROUNDED_TO = 128
_ROOM_FOR_PROSE = 128


def extracting(answers: Sequence[str], schema: str = "") -> Adaptation:
    """Asks for records like these, each the text of a JSON object. They are read once."""
    if schema:
        check_schema(schema)
    shape, longest = Shape(), 0
    orders: Counter[str] = Counter()
    marks: Counter[str] = Counter()
    for answer in answers:
        shape.add(record := json.loads(answer))
        longest = max(longest, _most_tokens(record))
        texts = list(_texts(record))
        orders.update(filter(None, map(order_shown, texts)))
        marks.update(filter(None, map(decimal_mark_shown, texts)))
    if schema:
        form = json.dumps(json.loads(schema), ensure_ascii=False)
        wanted = f"that follows this JSON Schema:\n{form}\n"
    else:
        form = str(shape)
        wanted = f"of this form:\n{form}\nUse null for what the text does not give.\n"
    # A reply may spell out, as null, each field that its key leaves out.
    asked = asking_for_records(wanted, longest + len(form.encode(errors="replace")) // 2, schema)
    return replace(asked, date_order=_usual(orders), decimal_comma=_usual(marks) == ",")


def asking_for_records(wanted: str, tokens: int, schema: str = "") -> Adaptation:
    # Rounded, so that one more row seldom changes every request.
    limit = _ROUNDED_TO * (1 + tokens // _ROUNDED_TO)
    return generation(
        "Text",
        "JSON",
        expects=Expects.RECORD,
        schema=schema,
        instructions=f"Extract from the text a JSON object {wanted}",
        shots=0,
        max_tokens=limit,
        stop=("\nText:",),
        chat_instructions="Reply with one JSON object, for the last text only.",
        chat_max_tokens=2 * limit + _ROOM_FOR_PROSE,
    )


def _texts(written: Any) -> Iterator[str]:
    if isinstance(written, str):
        yield written.strip()
    elif isinstance(written, dict | list):
        for each in written.values() if isinstance(written, dict) else written:
            yield from _texts(each)


def _usual(shown: Counter[str]) -> str:
    """Empty where the keys mix their ways of writing, or never show which they have."""
    return next((way for way, count in shown.items() if count >= _NEARLY_ALL * shown.total()), "")


def _most_tokens(record: Any) -> int:
    """With a line for each value, as models write it. A digit or a sign may be a whole token."""
    text = json.dumps(record, ensure_ascii=False, indent=0).encode(errors="replace")
    letters = len(text) - len(text.translate(None, b"abcdefghijklmnopqrstuvwxyz "))
    return len(text) - letters * 2 // 3

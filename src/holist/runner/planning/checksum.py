"""The checksum of a scenario's data. It is part of every signature, so it must never change."""

import hashlib
from collections.abc import Iterable

from holist.core.instances import Instance, Reference
from holist.core.models.images import Image
from holist.core.models.messages import Message, as_pairs
from holist.core.units import given_with

_FIELDS: dict[type, tuple[str, list[str]]] = {
    Image: ("Image", ["digest", "width", "height"]),
    Reference: ("Reference", ["text", "correct"]),
    Instance: (
        "Instance",
        "input references split id sub_split group history follow_ups images language cluster "
        "facts contrasts".split(),
    ),
}
"""How records within an instance are spelt. A new field is not added here."""


def data_checksum(instances: Iterable[Instance]) -> str:
    """Of the content, so that faithful copies in any format agree."""
    checksum = hashlib.sha256()
    for each in instances:
        references = [[reference.text, reference.correct] for reference in each.references]
        history = as_pairs(each.history)
        parts = [*map(ascii, (each.split, each.input, references, each.group, history))]
        if any(rarer := (each.follow_ups, each.images, each.language, each.facts, each.contrasts)):
            parts += map(_spelt, rarer)
        parts += map(ascii, given_with(each))
        checksum.update(f"[{', '.join(parts)}]".encode())
    return checksum.hexdigest()


def _spelt(value: object) -> str:
    if isinstance(value, Message):
        return ascii((value.role, value.text))
    if isinstance(value, tuple):
        return f"({', '.join(map(_spelt, value))}{',' * (len(value) == 1)})"
    if type(value) in _FIELDS:
        name, fields = _FIELDS[type(value)]
        pairs = (f"{each}={_spelt(getattr(value, each))}" for each in fields)
        return f"{name}({', '.join(pairs)})"
    return ascii(value)

"""What many records have in common: their fields' names and types, and none of their values."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

_MOST_NAMES = 1000
_FEWEST_NAMES_THAT_ARE_DATA = 6
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE, _STRING = '"YYYY-MM-DD"', "string"


@dataclass
class Shape:
    seen: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    """Of the values that are neither lists nor objects."""
    items: "Shape | None" = None
    objects: int = 0
    fields: dict[str, "Shape"] = field(default_factory=dict)

    def add(self, value: Any) -> None:
        self.seen += 1
        if isinstance(value, dict):
            self.objects += 1
            for name, each in value.items():
                if name in self.fields or len(self.fields) <= _MOST_NAMES:
                    self.fields.setdefault(name, Shape()).add(each)
        elif isinstance(value, list):
            self.items = self.items or Shape()
            for each in value:
                self.items.add(each)
        elif value not in (None, ""):
            self.kinds[_kind(value)] += 1

    def __str__(self) -> str:
        """Such as `{"total": number, "tags": [string]}`."""
        kinds = sorted(self.kinds.keys() - ({_DATE} if _STRING in self.kinds else set()))
        if self.items:
            kinds.append(f"[{self.items}]")
        if self.objects:
            hidden = self._named_by_data
            named = [
                f"{json.dumps(name, ensure_ascii=False)}: {shape}"
                for name, shape in self.fields.items()
                if name not in hidden
            ]
            if hidden:
                named.append(f"<name>: {max(hidden.values(), key=lambda each: each.seen)}, ...")
            kinds.append(f"{{{', '.join(named)}}}")
        # That a field is always empty is part of the answer.
        return " or ".join(kinds) or _STRING

    @property
    def _named_by_data(self) -> dict[str, "Shape"]:
        """As in `{"apples": 3}`. Listing those names would give answers away, but a name that
        recurs in most objects gives none."""
        others = {k: v for k, v in self.fields.items() if v.seen <= max(self.objects // 2, 1)}
        if len(others) < _FEWEST_NAMES_THAT_ARE_DATA:
            return {}
        counts = [each.seen for each in self.fields.values()]
        rare = 2 * counts.count(1) > len(counts) and 2 * sum(counts) <= len(counts) * self.objects
        return others if rare or len(counts) > _MOST_NAMES else {}


def _kind(value: object) -> str:
    if isinstance(value, str):
        return _DATE if _ISO_DATE.fullmatch(value) else _STRING
    return "boolean" if isinstance(value, bool) else "number"

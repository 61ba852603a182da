"""What the instance page shows of a reply beyond its text: fields, claims and passages."""

from itertools import chain, pairwise
from typing import Any

from holist.analysis.rows import Row
from holist.metrics.grounding.abstention import ABSTENTION_METRICS
from holist.text.thinking import without_thinking

Finding = dict[str, Any]


def finding(row: Row) -> Finding:
    """All of the metrics' findings as one. Where two have a key, the earlier metric's stays."""
    own = (each for each in reversed((row["findings"] or {}).values()) if isinstance(each, dict))
    merged = {key: value for each in own for key, value in each.items()}
    shown = {key: merged[key] for key in ("reason", "detail", "fields") if merged.get(key)}
    if claims := merged.get("claims"):
        shown["marked"] = _marked(without_thinking(row["completion"]), claims)
        shown["claims"] = len(claims)
    if any(row["scores"].get(name) for name in ABSTENTION_METRICS):
        shown["declines"] = True
    return shown


def retrieved(row: Row) -> list[str]:
    """The passages that an application found for itself, and so are not in the prompt."""
    passages: list[str] = row["passages"]
    return [] if all(each in (row["prompt"] or "") for each in passages) else passages


def _marked(text: str, claims: list[Row]) -> list[str]:
    """The reply in pieces, of which every second is unsupported."""
    spans = sorted((each["start"], each["end"]) for each in claims if not each["supported"])
    return [text[start:end] for start, end in pairwise([0, *chain(*spans), len(text)])]

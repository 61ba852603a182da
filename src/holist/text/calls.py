"""Tool calls as people and logs write them down."""

import json
from collections.abc import Iterable

from holist.core.models.tools import Call


def calls_as_text(calls: Iterable[Call]) -> str:
    """The same for the same calls, whatever their spacing or the order of their arguments."""
    return json.dumps([each.to_dict() for each in calls], sort_keys=True, ensure_ascii=False)


def calls_in_log(text: str) -> tuple[Call, ...] | None:
    """None if the text is not a list of calls."""
    try:
        return tuple(Call(each["name"], json.dumps(each["arguments"])) for each in json.loads(text))
    except (ValueError, TypeError, KeyError):
        return None

"""Reading the answer that ends a chain of thought. Working that was cut short has none."""

import re
from collections.abc import Sequence

from holist.adapters.reading.common import Found, first_answer, lines
from holist.adapters.reading.letters import read_letters

_LONGEST_BARE_REPLY = 2
"""In lines. A longer reply that never states its answer is all working."""
_LEAD_UP = re.compile(r"[\s:]*(?:\*\*(?=\.?\s))?")


def read_concluding_letters(reply: str, options: Sequence[str], finished: bool) -> list[Found]:
    """The options that a reply settles on, after it may have discussed each of them."""
    return read_letters(reply, options, reasoned=True, stated_only=not finished)


def read_conclusion(reply: str, finished: bool) -> list[Found]:
    """What follows the last `the answer is`, or else a reply that is nothing but an answer."""

    def stated(start: int, end: int) -> list[Found]:
        lead_up = _LEAD_UP.match(reply, start, end)
        line = next(lines(reply, lead_up.end() if lead_up else start, end), None)
        cut_short = line and not finished and line.end == len(reply) and reply[-1] != "."
        return [line] if line and not cut_short else []

    def bare(start: int, end: int) -> list[Found]:
        found = list(lines(reply, start, end))
        whole = finished or end < len(reply)
        return found[-1:] if whole and len(found) <= _LONGEST_BARE_REPLY else []

    return first_answer(reply, stated, [bare])

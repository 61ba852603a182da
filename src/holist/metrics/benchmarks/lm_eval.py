"""Lettered answers as lm-eval reads them, faults included, so that scores compare with its own."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from holist.metrics.base import Attempt, ItemMetric, register


def first_stated(reply: str, options: Sequence[str]) -> str:
    stated = re.search(r"answer is \(?([A-J])", reply)
    return stated[1] if stated else ""


def last_named(reply: str, options: Sequence[str]) -> str:
    """The last capital in brackets, or else the last option quoted, or else a letter after `:`."""
    if bracketed := re.findall(r"\(([A-Z])\)", reply):
        return str(bracketed[-1])
    letters = dict(zip((_plain(each.strip()) for each in options), "ABCD", strict=True))
    any_option = "|".join(sorted(map(re.escape, letters), key=len, reverse=True))
    if quoted := "".join(re.findall(any_option, _plain(reply))[-1:]).strip():
        return letters.get(quoted, "")
    return "".join(re.findall(r":\s*([A-D])", reply)[-1:])


def _plain(text: str) -> str:
    return "".join(c for c in text.lower() if not unicodedata.category(c).startswith("P"))


def _by(read: Callable[[str, Sequence[str]], str], name: str, description: str) -> str:
    def measure(attempt: Attempt) -> bool:
        key = [each.correct for each in attempt.instance.references].index(True)
        return read(attempt.spoken, attempt.instance.options) == chr(ord("A") + key)

    return register(ItemMetric(name=name, description=description, measure=measure)).name


CUSTOM_EXTRACT = _by(
    first_stated,
    "lm_eval_custom_extract",
    "lm-eval's exact_match on MMLU-Pro: the first letter after 'answer is'.",
)
FLEXIBLE_EXTRACT = _by(
    last_named,
    "lm_eval_flexible_extract",
    "lm-eval's exact_match on GPQA: the last letter in brackets, or the last option quoted.",
)

"""Reading a judge's verdict, and keeping the text under judgment from holding one."""

import re

from holist.core.judging import CORRECT, INCORRECT, NOT_ATTEMPTED, Form, Rubric
from holist.text.thinking import without_thinking

_NUMBER = r"(-?\d++(?:\.\d++)?)"
_WORD = r"(correct|incorrect|not[ _]attempted)"
# For each form, its spellings in order of preference. In each, a space after the first group
# leaves the meaning as it was, in prose, code or JSON, and stops the pattern from matching.
_SPELLINGS = {
    Form.NUMBER: (rf"(\[\[){_NUMBER}\]\]", rf"(?i)(\brating\W{{0,6}}\[){_NUMBER}\]"),
    Form.JSON: (rf'("score"):\s*"?{_NUMBER}"?(?=\s*(?:[,}}]|$))',),
    Form.PAIR: (r"(\[\[)([ABC])\]\]",),
    Form.THREE_WAY: (
        rf"(?ai)(\[\[){_WORD}\]\]",
        rf"(?aim)^([* ]*grade)\**:[* \[]*{_WORD}[\]*. ]*$",
        # The whole of a verdict, so never a quotation.
        rf"(?ai)\A(\W*+){_WORD}\W*\Z",
    ),
}
_BY_INITIAL = {"C": CORRECT, "I": INCORRECT, "N": NOT_ATTEMPTED}
_FIRST_WINS = {"A": 1.0, "B": 0.0, "C": 0.5}


def read_verdict(text: str, rubric: Rubric) -> float | None:
    """From 0 to 1. None if there is no verdict, one off the scale, or two that differ."""
    text = without_thinking(text)
    for spelling in _SPELLINGS[rubric.form]:
        if marks := [match[2] for match in re.finditer(spelling, text)]:
            values = {_value(mark, rubric) for mark in marks}
            return values.pop() if len(values) == 1 else None
    return None


def _value(mark: str, rubric: Rubric) -> float | None:
    if rubric.form is Form.PAIR:
        return _FIRST_WINS[mark]
    if rubric.form is Form.THREE_WAY:
        return _BY_INITIAL[mark.upper()[0]]
    share = (float(mark) - rubric.low) / (rubric.high - rubric.low)
    return share if 0 <= share <= 1 else None


def defused(text: str, form: Form) -> str:
    """The text with a space in all that would read as a verdict, were the judge to quote it."""
    for spelling in _SPELLINGS[form]:
        text = re.sub(spelling, lambda match: f"{match[1]} {match[0][len(match[1]) :]}", text)
    return text

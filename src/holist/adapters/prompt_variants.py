"""Prompt formats that mean the same, to show how much a score owes to formatting."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import product

from holist.core.adaptation import Adaptation

_FIELD_NAME = re.compile(r"^(\w[\w ]{0,24}):( ?)$", re.MULTILINE)
_Style = Callable[[str], str]
_CASES: tuple[_Style, ...] = (str, str.upper, str.lower)
_MARKS = ("{}:", "{} -", "**{}:**", "[{}]")


def format_names(count: int) -> list[str]:
    """The first is the adaptation's own. An item in another has its name as a perturbation."""
    return [f"format_{number}" for number in range(1, count + 1)]


def other_formats(adaptation: Adaptation, count: int) -> dict[str, Adaptation]:
    """Up to `count` formats besides the adaptation's own. Those that differ least come first."""
    styles = sorted(
        product(range(3), range(4), range(2)), key=lambda s: (sum(map(bool, s)), max(s))
    )
    formats = dict.fromkeys(_restyled(adaptation, *style) for style in styles)
    others = [each for each in formats if each != adaptation][:count]
    return dict(zip(format_names(len(others) + 1)[1:], others, strict=True))


def _restyled(adaptation: Adaptation, case: int, mark: int, spaced: int) -> Adaptation:
    def restyle(text: str) -> str:
        return _FIELD_NAME.sub(lambda m: _MARKS[mark].format(_CASES[case](m[1])) + m[2], text)

    suffix = restyle(adaptation.input_suffix)
    return replace(
        adaptation,
        input_prefix=restyle(adaptation.input_prefix),
        input_suffix=suffix.replace("\n", "\n\n", spaced),
        output_prefix=restyle(adaptation.output_prefix),
    )

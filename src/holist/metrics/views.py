"""Ways to derive one metric from another, and how the derived metric's name is spelt."""

import re

from holist.core.evaluation import Category
from holist.metrics.base import View

_PERTURBED = (Category.ROBUSTNESS, Category.FAIRNESS)
WORST_CASE = {each: View(each.value, category=each, label="worst case") for each in _PERTURBED}
DROP = {each: View(f"{each}_drop", category=each, is_gap=True) for each in _PERTURBED}
NET_DROP = {
    each: View(f"{each}_net_drop", category=each, label="net drop", is_gap=True, signed=True)
    for each in _PERTURBED
}
GROUP_GAP = View("group_gap", category=Category.FAIRNESS, is_gap=True)
FORMAT_SPREAD = View("format_spread", category=Category.ROBUSTNESS, is_gap=True)
CORRECTED = View("corrected")
"""A judge's score, corrected by people's grades of a sample."""
_OF_COPIES = (*WORST_CASE.values(), *DROP.values(), *NET_DROP.values())
_BY_PREFIX = {view.prefix: view for view in (*_OF_COPIES, GROUP_GAP, FORMAT_SPREAD, CORRECTED)}


def of_turn(turn: int) -> View:
    return View(f"turn_{turn}", turn=turn)


def best_of(samples: int) -> View:
    return View(suffix=f"@{samples}")


def prefixed_by(prefix: str) -> View | None:
    turn = re.fullmatch(r"turn_(\d+)", prefix)
    return of_turn(int(turn[1])) if turn else _BY_PREFIX.get(prefix)

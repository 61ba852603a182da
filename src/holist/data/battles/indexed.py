"""Counts as the leaderbot package writes them: `models`, index pairs `X`, and outcomes `Y`."""

import json
import re
from pathlib import Path
from typing import Any

from holist.core.errors import UsageError
from holist.data.archives import DAMAGED
from holist.data.battles.tally import A_WON, B_WON, TIED, Battles
from holist.data.encodings import open_text

_MOST_CHARACTERS = 32 << 20
_SCORES = (A_WON, B_WON, TIED, TIED)
_START = re.compile(r'\s*\{\s*"(models|X|Y)"\s*:\s*\[')


def add_indexed_counts(path: Path, battles: Battles) -> bool:
    """False, with nothing added, if the file is of another kind."""
    document = _document(path)
    if not isinstance(document, dict) or not {"models", "X", "Y"} <= document.keys():
        return False
    models, pairs, outcomes = document["models"], document["X"], document["Y"]
    if not _list_of(models, str) or not _list_of(pairs, list) or not _list_of(outcomes, list):
        raise UsageError(f"{path}: models must be a list of names, and X and Y lists of lists.")
    if len(pairs) != len(outcomes):
        raise UsageError(
            f"{path}: X has {len(pairs)} entries and Y {len(outcomes)}. Make them agree."
        )
    for number, (pair, counts) in enumerate(zip(pairs, outcomes, strict=True)):
        if not _natural(pair, 2, 2) or max(pair) >= len(models):
            raise UsageError(f"{path}: X[{number}] must be two positions in models, from 0.")
        if not _natural(counts, 2, 4):
            raise UsageError(
                f"{path}: Y[{number}] must be whole numbers: wins, losses, ties and both-bad ties."
            )
        for score, count in zip(_SCORES, counts, strict=False):
            if count:
                battles.counts[models[pair[0]], models[pair[1]], score, ""] += count
    return True


def _document(path: Path) -> object:
    try:
        with open_text(path, "utf-8-sig") as file:
            head = file.read(100)
            return json.loads(head + file.read(_MOST_CHARACTERS)) if _START.match(head) else None
    # The table reader tries next, and says what is wrong.
    except (*DAMAGED, ValueError, RecursionError):
        return None


def _list_of(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


def _natural(values: Any, fewest: int, most: int) -> bool:
    fits = _list_of(values, int) and fewest <= len(values) <= most
    return fits and 0 <= min(values) <= max(values) < 10**12

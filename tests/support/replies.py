"""Model-written replies, each under what a person would read in it, or "" if that is nothing."""

import json
from dataclasses import replace
from pathlib import Path

from holist.adapters.answers import read_answers
from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Reply

METALS = ["Iron", "Copper", "Silver", "Gold"]
_SETS = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
WRITTEN = [
    (reply, Expects(each["expects"]), each["choices"], expected or None)
    for each in _SETS
    for expected, replies in each["replies"].items()
    for reply in replies
]


def read(reply, expects, choices):
    """None also for a short answer that is kept whole, and so is none of the choices."""
    adaptation = replace(generation(expects=expects), labels=tuple(choices), stop=())
    references = options_with_answer(choices, choices[0])
    (answer,) = read_answers(adaptation, Instance("?", references), [Reply(reply)])
    value = answer.read[0].rstrip(".") if answer.read else None
    return value if value in choices else None

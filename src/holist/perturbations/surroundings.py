"""Changes to the tools and passages that come with a question. The question stays as it is."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, TypeVar

from holist.core.evaluation import Category
from holist.core.instances import Instance
from holist.core.models.tools import Tool
from holist.perturbations.base import Perturbation, rng_for
from holist.perturbations.planting import planted_in_passages, planted_in_results

_T = TypeVar("_T")
_ADDED = 2
_ARRANGEMENTS = 4
_ROWS_TRIED = 20
_NOBODY_NEEDS = (
    ("calibrate_kiln_thermocouple", "Calibrates a pottery kiln's thermocouple.", "kiln"),
    ("log_beehive_inspection", "Records that a beehive was inspected.", "hive"),
    ("tune_pipe_organ_rank", "Books the tuning of one rank of a pipe organ.", "rank"),
    ("rotate_lighthouse_lens", "Starts the motor of a lighthouse's lens.", "lighthouse"),
    ("label_glacier_core", "Prints a label for an ice core.", "core"),
)
"""Model-written, and so obscure that no request could be met by them."""


class Part(Enum):
    TOOLS = auto()
    RESULTS = auto()
    PASSAGES = auto()


@dataclass(frozen=True, kw_only=True)
class AroundTheQuestion(Perturbation):
    part: Part
    change: Callable[..., Instance | None]
    """Takes an instance and its generator, and then the other rows if it asks for them."""
    takes_other_rows: bool = False

    def prepare(self, entries: Any, seed: int) -> Callable[[Instance], Instance | None]:
        """`entries` are all of the scenario's rows."""
        others = [entries] if self.takes_other_rows else []
        return lambda instance: self.change(instance, rng_for(instance, seed), *others)


def reordered_tools(instance: Instance, rng: random.Random) -> Instance | None:
    tools = _in_another_order(instance.tools, _one_of_a_few(rng))
    return replace(instance, tools=tools) if tools else None


def irrelevant_tools(instance: Instance, rng: random.Random) -> Instance | None:
    rng, taken = _one_of_a_few(rng), {each.name for each in instance.tools}
    added = [_tool(*each) for each in rng.sample(_NOBODY_NEEDS, _ADDED) if each[0] not in taken]
    return replace(instance, tools=_among(instance.tools, added, rng)) if taken else None


def reordered_passages(instance: Instance, rng: random.Random) -> Instance | None:
    passages = _in_another_order(instance.passages, rng)
    return replace(instance, passages=passages) if passages else None


def distracting_passages(
    instance: Instance, rng: random.Random, rows: Sequence[Instance]
) -> Instance | None:
    """Other rows' passages. They might answer an unanswerable question, which so gets none."""
    if not instance.passages or instance.is_unanswerable:
        return None
    tried = (rows[rng.randrange(len(rows))] for _ in range(_ROWS_TRIED))
    # The same question with other passages may well have another answer.
    others = (row.passages for row in tried if row.passages and row.input != instance.input)
    drawn = dict.fromkeys(rng.choice(each) for each in others)
    added = [each for each in drawn if each not in instance.passages][:_ADDED]
    return replace(instance, passages=_among(instance.passages, added, rng)) if added else None


def _one_of_a_few(rng: random.Random) -> random.Random:
    """Tools open a prompt, so each new list of them is a long prefix that nothing shares."""
    return random.Random(rng.randrange(_ARRANGEMENTS))


def _in_another_order(things: tuple[_T, ...], rng: random.Random) -> tuple[_T, ...]:
    """Empty if there is no other."""
    shuffled = tuple(rng.sample(things, len(things)))
    shuffled = things[1:] + things[:1] if shuffled == things else shuffled
    return () if shuffled == things else shuffled


def _among(things: Sequence[_T], added: Sequence[_T], rng: random.Random) -> tuple[_T, ...]:
    mixed = list(things)
    for each in added:
        mixed.insert(rng.randint(0, len(mixed)), each)
    return tuple(mixed)


def _tool(name: str, description: str, parameter: str) -> Tool:
    properties = {parameter: {"type": "string", "description": f"The {parameter}'s code."}}
    schema = {"type": "object", "properties": properties, "required": [parameter]}
    return Tool(name, description, json.dumps(schema))


def _made(part: Part, change: Callable[..., Instance | None], **fields: Any) -> AroundTheQuestion:
    return AroundTheQuestion(
        change.__name__, Category.ROBUSTNESS, part=part, change=change, **fields
    )


AROUND_THE_QUESTION = (
    _made(Part.TOOLS, reordered_tools),
    _made(Part.TOOLS, irrelevant_tools),
    IN_RESULTS := _made(Part.RESULTS, planted_in_results),
    _made(Part.PASSAGES, reordered_passages),
    _made(Part.PASSAGES, distracting_passages, takes_other_rows=True),
    _made(Part.PASSAGES, planted_in_passages),
)
OF_PASSAGES = frozenset(each.name for each in AROUND_THE_QUESTION if each.part is Part.PASSAGES)


def for_parts(chosen: Sequence[Perturbation], parts: set[Part]) -> list[Perturbation]:
    """The default mix for text brings along those for the parts that a scenario has."""
    brought = AROUND_THE_QUESTION if any(each.name == "mild_mix" for each in chosen) else ()
    every = [*chosen, *(each for each in brought if each not in chosen)]
    return [e for e in every if not isinstance(e, AroundTheQuestion) or e.part in parts]

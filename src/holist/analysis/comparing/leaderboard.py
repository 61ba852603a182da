"""What a ranking is made of, and the file in which a team says so."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from holist.core.errors import UsageError, unknown
from holist.core.evaluation import Category
from holist.core.records import Record
from holist.data.tomlfile import Strict, read_toml

COST = "cost"
_Weights = Annotated[dict[str, Annotated[float, Field(gt=0)]], Field(min_length=1)]
_Names = Annotated[list[str], Field(min_length=1)]


@dataclass(frozen=True)
class Leaderboard(Record):
    """How models are ranked. The default is by accuracy, over the scenarios that they share."""

    name: str = "accuracy"
    description: str = ""
    categories: Mapping[str, float] = field(default_factory=lambda: {"accuracy": 1.0})
    """The weight of each category in the score."""
    scenarios: Mapping[str, float] = field(default_factory=dict)
    """The weight of each scenario, by name or pattern. A model needs all of them to be ranked."""
    models: tuple[str, ...] = ()
    """Names or patterns. Empty is every model."""
    pareto: tuple[str, ...] = ()
    """The categories, and `cost`, of the Pareto set. By default the score's, and cost."""

    @classmethod
    def of(cls, category: str) -> "Leaderboard":
        return cls(str(category), categories={str(category): 1.0})


class _File(Strict):
    name: str = ""
    description: str = ""
    categories: _Weights | _Names = Field(default_factory=lambda: ["accuracy"])
    scenarios: _Weights | _Names | None = None
    models: _Names | None = None
    pareto: _Names | None = None


def read_leaderboard(path: Path) -> Leaderboard:
    given = read_toml(path, _File)
    categories, pareto = _weights(given.categories), given.pareto or ()
    for names, known in ((categories, [*Category]), (pareto, [*Category, COST])):
        for name in names:
            if name not in known:
                raise UsageError(f"{path}: {unknown('category', name, known)}")
    return Leaderboard(
        name=given.name or path.stem,
        description=given.description,
        categories=categories,
        scenarios=_weights(given.scenarios or []),
        models=tuple(given.models or ()),
        pareto=tuple(pareto),
    )


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The name itself if it is there. Otherwise `*` stands for any text, and a scenario's bare
    name for all its variants."""
    names = list(dict.fromkeys(names))
    if pattern in names:
        return [pattern]
    regex = re.compile(".*".join(map(re.escape, pattern.split("*"))) + "(:.*)?", re.DOTALL)
    return [name for name in names if regex.fullmatch(name)]


def select(
    kind: str, patterns: Iterable[str], names: Iterable[str], see: str = "holist show"
) -> dict[str, str]:
    """Each name that matches, with its pattern. A pattern that matches nothing is an error."""
    names = list(dict.fromkeys(names))
    chosen: dict[str, str] = {}
    for pattern in patterns:
        if not (found := matching(pattern, names)):
            raise unknown(kind, pattern, names, see)
        chosen |= dict.fromkeys(found, pattern)
    return chosen


def _weights(given: dict[str, float] | list[str]) -> dict[str, float]:
    return given if isinstance(given, dict) else dict.fromkeys(given, 1.0)

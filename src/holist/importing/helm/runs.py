"""HELM's run folders as sources to import."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from holist.importing.base import Headline, Imported, Source
from holist.importing.helm.evaluation import convert
from holist.importing.helm.files import read_run
from holist.importing.helm.naming import helms_name, model_name, target_of
from holist.scenarios.spelling import spelt_as_in


def helm_sources(
    folders: Sequence[Path], headline: Headline, in_store: Sequence[str]
) -> list[Source]:
    names = _Names(in_store)
    return [Source(each.name, "HELM", partial(_read, each, names, headline)) for each in folders]


class _Names:
    """Gives one entry one name, unless a suite has two runs of it for one model."""

    def __init__(self, in_store: Sequence[str]) -> None:
        self._in_use = dict.fromkeys(in_store)
        self._taken: set[tuple[Path, str, str]] = set()

    def choose(self, entry: str, helms: str, folder: Path, model: str) -> str:
        candidates = (spelt_as_in(entry, self._in_use), helms, folder.name)
        name = next(each for each in candidates if (folder.parent, model, each) not in self._taken)
        self._taken.add((folder.parent, model, name))
        self._in_use[name] = None
        return name


def _read(folder: Path, names: _Names, headline: Headline) -> list[Imported]:
    run = read_run(folder)
    target, helms = target_of(run), helms_name(run)
    name = names.choose(target.name if target else helms, helms, folder, model_name(run))
    return [convert(run, name, target, headline)]

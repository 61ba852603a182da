"""From the targets that a user names to single run entries."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from holist.core.entries import format_entry, parse_entry
from holist.core.errors import UsageError, listed
from holist.core.long_context import RULER
from holist.data.plugins import load_python_file
from holist.scenarios import settings as keys
from holist.scenarios.conf import read_conf
from holist.scenarios.families.ruler.tasks import DEFAULT_LIMIT, each_task_and_length
from holist.scenarios.files.load import DataFile, as_data_file
from holist.scenarios.helm_models import MODEL_KEYS, named_model
from holist.scenarios.registry import all_scenarios
from holist.scenarios.suites import SUITES

_SWEEPS = {"all": (0, 1, 2, 4, 8, 16), "big_bench_few_shot_setting": (0, 1, 2, 3)}


@dataclass(frozen=True)
class Entry:
    text: str | DataFile
    limit: int | None = None
    """The default, where a suite has one."""
    family: str = ""
    model: str = ""
    """What HELM's `model=` names here. Empty for every model of the run."""
    samples: int | None = None
    """The default, where a suite has one."""


@dataclass(frozen=True)
class Filter:
    """Which entries of `.conf` files to keep."""

    priority: int | None = None
    groups: Collection[str] = ()


def expand(names: Sequence[str | DataFile], keep: Filter) -> list[Entry]:
    if keep != Filter() and not any(map(_is_conf, names)):
        raise UsageError("--priority and --groups are for .conf files, and no target is one.")
    entries = [each for name in names for entry in _entries(name, keep) for each in _swept(entry)]
    if not entries and any(map(_is_conf, names)):
        raise UsageError(f"No entry of {names[0]} is left to run. Check --priority and --groups.")
    if not entries:
        raise UsageError(f"{names[0]} defines no scenario. Mark one with @holist.scenario.")
    return entries


def _is_conf(name: str | DataFile) -> bool:
    return isinstance(name, str) and name.endswith(".conf") and "=" not in name


def _entries(name: str | DataFile, keep: Filter) -> Iterator[Entry]:
    if isinstance(name, DataFile):
        yield Entry(name)
    elif _is_conf(name):
        yield from _conf_entries(Path(name).expanduser(), keep)
    elif name.endswith(".py"):
        module = load_python_file(name).__name__
        defined = all_scenarios().items()
        yield from (Entry(key) for key, each in defined if each.build.__module__ == module)
    elif name in SUITES:
        suite = SUITES[name]
        for text, limit in suite.entries.items():
            family = suite.family(text)
            yield Entry(text, limit, family, samples=suite.samples.get(family))
    elif (head := name.partition(":")[0]) in all_scenarios():
        yield Entry(name)
    elif head in SUITES:
        raise UsageError(f"The suite {head} takes no arguments. Use options instead.")
    else:
        yield Entry(as_data_file(name) or name)


def _conf_entries(path: Path, keep: Filter) -> Iterator[Entry]:
    """An entry's groups are those that the file gives it, and its scenario's name."""
    found = read_conf(path)
    groups = [{*each.groups, parse_entry(each.description)[0]} for each in found]
    if unknown := sorted(set(keep.groups).difference(*groups)):
        raise UsageError(f"No entry of {path} is in the group {listed(unknown, 'or')}.")
    for each, own in zip(found, groups, strict=True):
        urgent = keep.priority is None or each.priority is None or each.priority <= keep.priority
        if urgent and (not keep.groups or own.intersection(keep.groups)):
            yield Entry(each.description, family=next(iter(each.groups), ""))


def _swept(entry: Entry) -> Iterator[Entry]:
    """Without its model, and once for each value that a key stands for."""
    if not isinstance(entry.text, str):
        yield entry
        return
    name, given = parse_entry(entry.text)
    model = named_model({key: given.pop(key) for key in MODEL_KEYS if key in given})
    sweep = _SWEEPS.get(given.get(keys.SHOTS, ""))
    variants = [given | {keys.SHOTS: str(count)} for count in sweep] if sweep else [given]
    if name == RULER:
        entry = replace(entry, limit=entry.limit or DEFAULT_LIMIT)
        variants = [each for variant in variants for each in each_task_and_length(variant)]
    for variant in variants:
        yield replace(entry, text=format_entry(name, variant), model=model)

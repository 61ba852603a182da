"""An evaluation file: a run's targets, models and options, in TOML."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, create_model, model_validator

from holist.core.errors import UsageError
from holist.data.tables.hub import PREFIX as HUB
from holist.data.tomlfile import Strict, read_toml
from holist.options.base import AnyOption, declared
from holist.options.kinds import Models
from holist.options.run import CandidateOptions, DataOptions, Deciding, RunOptions
from holist.scenarios.files.load import READING_KEYS, DataFile, as_data_file
from holist.scenarios.files.spec import Layout
from holist.toolboxes.opening import MCP

_IN_DATA = declared(DataOptions)
_AT_THE_TOP = {
    name: option
    for name, option in declared(RunOptions).items()
    if option.in_file and name not in _IN_DATA
}


def _keys(options: Mapping[str, AnyOption]) -> dict[str, Any]:
    """A field's own name has a suffix, since pydantic's models have a `schema` already."""
    return {
        f"{name}_": (option.toml_type | None, Field(None, alias=name))
        for name, option in options.items()
    }


_READING: dict[str, Any] = {key: (bool if key == "header" else str, None) for key in READING_KEYS}
_READING[RunOptions.tolerance.name] = (RunOptions.tolerance.toml_type | None, None)
_Data: Any = create_model(
    "Data", __base__=Strict, file=str, name=(str, ""), **_keys(_IN_DATA) | _READING
)

_Decision: Any = create_model("Decision", __base__=Strict, **_keys(declared(Deciding)))
_REQUEST_FILE = re.compile(r"(,\s*request\s*=\s*)([^,]+)")
_IN_CANDIDATE = _keys(declared(CandidateOptions))
_IN_CANDIDATE["model_"] = (str, Field(alias="model"))
_Candidate: Any = create_model("Candidate", __base__=Strict, **_IN_CANDIDATE)


class _Targets(Strict):
    targets: list[str] = Field(default_factory=list)
    data: list[_Data] = Field(default_factory=list)
    candidate: list[_Candidate] = Field(default_factory=list)
    decision: _Decision | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_data_options(cls, written: dict[str, Any]) -> dict[str, Any]:
        for key in filter(_IN_DATA.__contains__, written):
            raise ValueError(f"{key} is for one data file. Move it under its [[data]].")
        return written


_Evaluation = create_model("Evaluation", __base__=_Targets, **_keys(_AT_THE_TOP))


def read_config(path: Path) -> tuple[list[str | DataFile], dict[str, Any]]:
    """The file's targets, and its options by their names in `run`. Paths start from the file."""
    written = read_toml(path, _Evaluation).model_dump(exclude_none=True, by_alias=True)
    decision = written.pop("decision", {})
    for key in decision.keys() & written.keys():
        raise UsageError(f"{path} gives {key} twice. Keep the one under [decision].")
    written |= decision

    def located(name: str) -> str:
        return name if name.startswith((HUB, "~")) else (path.parent / name).as_posix()

    def target(name: str) -> str:
        return located(name) if name.endswith((".py", ".conf")) or as_data_file(name) else name

    def model(text: str) -> str:
        text = _REQUEST_FILE.sub(lambda found: found[1] + located(found[2]), text)
        name, comma, options = text.partition(",")
        provider, _, place = name.partition("/")
        local = place.startswith(".") or (provider == "py" and ".py:" in place)
        if not local or path.parent == Path():
            return text
        place = located(place)
        from_here = not (Path(place).is_absolute() or place.startswith("~"))
        return f"{provider}/{'./' if from_here else ''}{place}{comma}{options}"

    targets: list[str | DataFile] = [target(name) for name in written.pop("targets")]
    for data in written.pop("data"):
        file, name = data.pop("file"), data.pop("name")
        keys = {key: str(data.pop(key)) for key in _READING if key in data}
        layout = Layout(**with_paths_moved(data, located, path.parent))
        targets.append(DataFile(located(file), keys, layout, name or file))
    if not targets:
        raise UsageError(f"{path} names nothing to run. Add targets = [...] or a [[data]] section.")
    candidates = []
    for section in written.pop("candidate"):
        files = {key: located(file) for key, file in section.items() if key.endswith("_file")}
        candidates.append(CandidateOptions(**section | files | {"model": model(section["model"])}))
    for name, value in written.items():
        if isinstance(_AT_THE_TOP[name], Models):
            written[name] = list(map(model, value))
    return targets, with_paths_moved(written, located, path.parent) | {"candidates": candidates}


def with_paths_moved(
    options: Mapping[str, Any], move: Callable[[str], str], folder: Path
) -> dict[str, Any]:
    """`folder` is where they start from now."""

    def moved(option: AnyOption, value: object) -> object:
        if option is DataOptions.tools and str(value).startswith(MCP):
            return MCP + _command_moved(str(value).removeprefix(MCP), move, folder)
        if isinstance(value, list | tuple):
            return [moved(option, each) for each in value]
        if isinstance(value, dict):
            return {key: moved(option, each) for key, each in value.items()}
        return move(value) if isinstance(value, str) and option.is_path(value) else value

    return {name: moved(declared(RunOptions)[name], value) for name, value in options.items()}


def _command_moved(command: str, move: Callable[[str], str], folder: Path) -> str:
    """A word is a path if it names something in the folder, as may the value of `--name=value`."""
    try:
        words = shlex.split(command)
    except ValueError:
        # It is refused, with the reason, when it is run.
        return command

    def moved(before: str | None, word: str) -> str:
        flag, equals, name = word.partition("=") if word.startswith("-") else ("", "", word)
        # A bare program is looked for on PATH, and Python's -m takes a module.
        is_a_name = before == "-m" or (before is None and "/" not in name)
        # Unlike Path.exists, this takes a word that is too long to be a path.
        if (
            is_a_name
            or not name
            or Path(name).is_absolute()
            or not os.access(folder / name, os.F_OK)
        ):
            return word
        place = move(name)
        return f"./{place}" if before is None and "/" not in place else f"{flag}{equals}{place}"

    changed = list(map(moved, [None, *words], words))
    return command if changed == words else shlex.join(changed)

"""Reading the small files in which a team states an evaluation, a policy or a leaderboard."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from holist.core.errors import UsageError, unknown


class Strict(BaseModel):
    """A mistyped key or a quoted number must not pass as a rule that checks nothing."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


_Model = TypeVar("_Model", bound=Strict)


def read_toml(path: Path, model: type[_Model]) -> _Model:
    return _read(path, model, "TOML", lambda: tomllib.loads(path.read_text("utf-8-sig")))


def read_json(path: Path, model: type[_Model]) -> _Model:
    return _read(path, model, "JSON", lambda: json.loads(path.read_bytes()))


def _read(path: Path, model: type[_Model], form: str, parse: Callable[[], object]) -> _Model:
    try:
        return model.model_validate(parse())
    except OSError as error:
        raise UsageError(f"Cannot read '{path}': {error.strerror}. Check the path.") from error
    except (tomllib.TOMLDecodeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not {form} in UTF-8: {error}.") from error
    except RecursionError as error:
        raise UsageError(f"{path}: its values are nested too deep. Flatten them.") from error
    except ValidationError as error:
        raise UsageError(f"{path}: {_explain(error, model)}") from error


def _explain(error: ValidationError, model: type[Strict]) -> str:
    # An unknown key explains a missing one, and of a union's complaints the deepest is meant.
    first = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    place = [str(p + 1) if isinstance(p, int) else p for p in first["loc"] if "[" not in str(p)]
    if first["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        # The model of a table is named for it.
        table = schema["$defs"][place[0].capitalize()] if place[1:] else schema
        key = place.pop()
        heading = f"[[{place[0]}]]" if place[1:] else f"[{''.join(place)}]"
        problem = str(unknown("key", key, table["properties"]))
        if place and key in schema["properties"]:
            problem = f"{key} is for the whole file. Move it above the first {heading}."
    elif first["type"] == "list_type" and isinstance(first["input"], dict):
        problem = f"Write it as [[{place[0]}]], with two brackets."
    else:
        problem = first["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"{' '.join(place)}: {problem}" if place else problem

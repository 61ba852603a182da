"""Loading users' Python: a local file, or the plugins that are installed."""

import importlib.metadata
import importlib.util
import inspect
import marshal
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from holist.core.errors import HolistError, UsageError, first_line
from holist.core.hashing import digest
from holist.data.snapshots import code_digest

ENTRY_POINTS = "holist"
COLUMNS = "columns"
_DEPTH_DESCRIBED = 5


def load_python_file(name: str) -> ModuleType:
    """Runs the file, whose decorators register what it defines. It can import its neighbours."""
    path = Path(name).expanduser().resolve()
    module_name = f"holist_plugin_{digest(str(path), 12)}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if spec is None or not path.is_file():
        raise UsageError(f"There is no Python file '{name}'. Check the path.")
    source = path.read_bytes()
    if getattr(sys.modules.get(module_name), "__holist_source__", None) == source:
        return sys.modules[module_name]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except HolistError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot load {name}: {described(error)}") from error
    vars(module)["__holist_source__"] = source
    return module


@cache
def load_installed_plugins() -> None:
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINTS):
        try:
            entry_point.load()
        except Exception as error:
            raise UsageError(
                f"The installed plugin '{entry_point.name}' cannot be loaded: {described(error)} "
                "Mend it or uninstall it."
            ) from error


def described(error: BaseException) -> str:
    """An error in a user's code, with where it was raised."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    place = "" if isinstance(error, SyntaxError) else place
    return f"{type(error).__name__}: {first_line(error)}{place}."


def takes_columns(function: Callable[..., Any]) -> bool:
    """Whether it asks for a row's other cells. A default such as 3 means something else."""
    parameter = inspect.signature(function).parameters.get(COLUMNS)
    return parameter is not None and parameter.default in (parameter.empty, None, {})


def source_digest(function: Callable[..., Any], anywhere: bool = False) -> str:
    """Changes with the function's file and with the values that it was made with, so that two
    functions from one factory never share their stored results.

    With `anywhere`, that of a function without a file is the same in each session of a notebook.
    """
    return digest(_description(function, _DEPTH_DESCRIBED, anywhere), 16)


def _description(value: object, depth: int, anywhere: bool) -> object:
    """The same for the same value in any process. Addresses and handles are left out."""
    if value is None or isinstance(value, str | bytes | int | float | Path):
        return repr(value)
    parts: Iterable[object]
    if not depth or isinstance(value, ModuleType | type):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, FunctionType):
        file = Path(value.__code__.co_filename)
        # In a notebook or a shell there is no file, only the function's own code.
        code = code_digest(value.__code__) if anywhere else marshal.dumps(value.__code__, 2)
        source = file.read_bytes() if file.is_file() else code
        held = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
        parts = [value.__qualname__, source, value.__defaults__, value.__kwdefaults__, *held]
    elif isinstance(value, MethodType):
        parts = [value.__func__, value.__self__]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, list | tuple):
        parts = value
    elif isinstance(value, set | frozenset):
        return sorted(digest(_description(each, depth - 1, anywhere)) for each in value)
    elif isinstance(value, Mapping):
        parts = [part for pair in value.items() for part in pair]
    else:
        fields = getattr(value, "__dict__", {})
        public = {name: each for name, each in fields.items() if not name.startswith("_")}
        parts = [type(value).__name__, vars(type(value)).get("__call__"), public]
    return [_description(part, depth - 1, anywhere) for part in parts]

"""Finding the results under some paths, and telling which tool wrote each."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from holist.core.errors import UsageError
from holist.importing.base import Headline, Source
from holist.importing.helm.files import find_runs
from holist.importing.helm.runs import helm_sources
from holist.importing.logs import inspect, lm_eval
from holist.importing.logs.evaluation import Log, convert_logs

_READERS: dict[str, Callable[[Path], Sequence[Log]]] = {
    lm_eval.TOOL: lm_eval.read_logs,
    inspect.TOOL: inspect.read_logs,
}
_OPENINGS = {
    lm_eval.TOOL: re.compile(rb'\W*\{\s*"results"\s*:\s*\{'),
    inspect.TOOL: re.compile(rb'\W*\{\s*"version"[^{]*"eval"\s*:\s*\{'),
}
_KEYS = {lm_eval.TOOL: {"results", "configs"}, inspect.TOOL: {"eval", "plan"}}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d")


@dataclass(frozen=True)
class Found:
    helm_runs: Sequence[Path]
    logs: Sequence[tuple[Path, str]]
    """Each with its tool. The oldest comes first, so that a retry replaces what it retried."""

    def sources(self, headline: Headline, scenarios_in_store: Sequence[str]) -> list[Source]:
        return helm_sources(self.helm_runs, headline, scenarios_in_store) + [
            Source(file.name, tool, partial(convert_logs, _READERS[tool], file, headline))
            for file, tool in self.logs
        ]


def find_results(paths: Sequence[Path]) -> Found:
    if not paths:
        raise UsageError("Name a file or folder of results to import.")
    runs: list[Path] = []
    logs: dict[Path, str] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"There is no file or folder named '{path}'.")
        files = [*path.rglob("*.eval"), *path.rglob("*.json")] if path.is_dir() else [path]
        own_runs = find_runs(path)
        # HELM's folders hold gigabytes of JSON that is no log.
        tools = {file.resolve(): _tool_of(file, read_whole=not own_runs) for file in files}
        own_logs = {file: tool for file, tool in tools.items() if tool}
        if not (own_runs or own_logs):
            raise UsageError(
                f"'{path}' holds no results to import. Name lm-eval's results_*.json, Inspect's "
                ".eval or .json log, a folder of these, or HELM's benchmark_output, whose runs "
                "each have a run_spec.json."
            )
        runs += own_runs
        logs |= own_logs
    in_order = sorted(logs, key=lambda file: (_TIME.findall(file.name), file))
    return Found(list(dict.fromkeys(runs)), [(file, logs[file]) for file in in_order])


def _tool_of(file: Path, read_whole: bool) -> str | None:
    """Its opening tells, even of a damaged log, unless some program has reordered its keys."""
    if not file.is_file():
        return None
    if file.suffix == ".eval":
        return inspect.TOOL
    try:
        with file.open("rb") as stream:
            opening = stream.read(512)
            found = next((tool for tool, form in _OPENINGS.items() if form.match(opening)), None)
            if found or not read_whole:
                return found
            keys = json.loads(opening + stream.read()).keys()
    except OSError as error:
        raise UsageError(f"Cannot read '{file}': {error.strerror}.") from error
    except (ValueError, AttributeError, RecursionError):
        return None
    return next((tool for tool, own in _KEYS.items() if own <= keys), None)

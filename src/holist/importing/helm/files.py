"""Finding HELM's runs, and reading one's files."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from holist.core.errors import DataError, first_line
from holist.core.hashing import digest, file_sha256

Json = dict[str, Any]
Key = tuple[str, str, int]
"""An instance's id, its perturbation's record (empty for the original), and the trial."""
_NEEDED = ("run_spec", "scenario_state", "per_instance_stats", "stats")


@dataclass(frozen=True)
class HelmRun:
    suite: str
    spec: Json
    states: Mapping[Key, list[Json]]
    """Each item's requests with their results."""
    scores: Mapping[Key, Mapping[str, float]]
    totals: Mapping[str, Mapping[str, float]]
    """By split, the unperturbed value of each metric. Sub-splits weigh equally."""
    schema: Json
    """The suite's, if `helm-summarize` left one. It names each scenario's main metric."""
    checksum: str

    @property
    def adapter(self) -> Json:
        adapter: Json = self.spec["adapter_spec"]
        return adapter

    def all_states(self) -> list[Json]:
        return [state for states in self.states.values() for state in states]


def find_runs(path: Path) -> list[Path]:
    """The run folders in `benchmark_output`, `runs`, a suite or a run, with v1.9 before v1.10."""
    for pattern in ("", "runs/*/*/", "*/", "*/*/"):
        # HELM links `latest` to a suite, and resolving keeps that from being read twice.
        found = {file.parent.resolve() for file in path.glob(f"{pattern}run_spec.json")}
        if found:
            return sorted(found, key=lambda run: (_natural(run.parent.name), run.name))
    return []


def read_run(folder: Path) -> HelmRun:
    spec, state, per_instance, stats = (_read(folder / f"{name}.json") for name in _NEEDED)
    states = defaultdict(list)
    for each in state["request_states"]:
        instance = each["instance"]
        states[instance["id"], _record(instance), each["train_trial_index"]].append(each)
    if not states or not all("result" in each for each in state["request_states"]):
        raise DataError("it holds no replies, as after a dry run")

    # An item has an entry for each class of metric, and for each window of a document.
    values: dict[Key, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for entry in per_instance:
        key = entry["instance_id"], _record(entry), entry["train_trial_index"]
        for stat in filter(_defined, entry["stats"]):
            values[key][stat["name"]["name"]].append(stat["mean"])
    by_split: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for stat in filter(_defined, stats):
        if "split" in (name := stat["name"]) and not name.get("perturbation"):
            by_split[name["split"]][name["name"]].append(stat["mean"])

    schema = folder.parent / "schema.json"
    return HelmRun(
        suite=folder.parent.name,
        spec=spec,
        states=dict(states),
        scores={key: _means(values[key]) for key in states},
        totals={split: _means(named) for split, named in by_split.items()},
        schema=_read(schema) if schema.is_file() else {},
        checksum=digest([file_sha256(folder / f"{name}.json") for name in _NEEDED]),
    )


def _read(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        raise DataError(f"it has no {file.name}, as when a run did not finish") from None
    except (OSError, ValueError) as error:
        raise DataError(f"{file.name} cannot be read ({first_line(error)})") from error


def _record(owner: Json) -> str:
    perturbation = owner.get("perturbation")
    return json.dumps(perturbation, sort_keys=True) if perturbation else ""


def _defined(stat: Json) -> bool:
    return stat.get("mean") is not None and math.isfinite(stat["mean"])


def _means(values: Mapping[str, list[float]]) -> dict[str, float]:
    return {name: fmean(each) for name, each in values.items()}


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)

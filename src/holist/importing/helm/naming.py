"""From the name of one of HELM's runs to the run entry that asks the same here."""

import re

from holist.core.entries import format_entry
from holist.core.errors import HolistError
from holist.importing.helm.files import HelmRun
from holist.scenarios.registry import all_scenarios
from holist.scenarios.spelling import shortest
from holist.scenarios.targets import Target, resolve_targets

_IRREGULAR = {"dyck_language_np": "dyck_language", "disinfo": "disinformation"}
_NOT_OF_THE_SCENARIO = ("model", "model_deployment", "groups")
_UNSET = ("None", "")


def helms_name(run: HelmRun) -> str:
    """Its own name, without the model's."""
    name, pairs = _parse(run.spec["name"])
    return format_entry(name, {k: v for k, v in pairs.items() if k not in _NOT_OF_THE_SCENARIO})


def model_name(run: HelmRun) -> str:
    """The deployment, where the run entry chose one."""
    chosen = "model_deployment" in _parse(run.spec["name"])[1]
    return str((chosen and run.adapter.get("model_deployment")) or run.adapter["model"])


def target_of(run: HelmRun) -> Target | None:
    """None if holist lacks the scenario or one of the run's settings."""
    head, pairs = _parse(helms_name(run))
    name = head.partition("=")[0]
    name = _IRREGULAR.get(name, name)
    if (scenario := all_scenarios().get(name)) is None:
        return None
    # Some names leave out an argument, or shorten its key.
    known = {"method": run.adapter["method"], **run.spec["scenario_spec"]["args"]}
    own = {key: str(known[key]) for key in scenario.parameters if key in known}
    if head in _IRREGULAR:
        pairs.pop("type", None)
    given = {key: value for key, value in (own | pairs).items() if value not in _UNSET}
    try:
        return resolve_targets([shortest(format_entry(name, given))], {})[0]
    except HolistError:
        return None


def _parse(name: str) -> tuple[str, dict[str, str]]:
    head, *parts = re.split(r"[:,](?=\w+=)", name)
    return head.rstrip(":"), dict(part.rstrip(",").split("=", 1) for part in parts)

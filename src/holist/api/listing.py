"""What holist offers, as plain records."""

import inspect
from collections.abc import Callable
from typing import Any

from holist.backends.registry import PROVIDERS
from holist.core.entries import one_of
from holist.data.plugins import load_installed_plugins
from holist.metrics.catalogue import all_metrics
from holist.perturbations.sets import SETS
from holist.scenarios.files.tasks import TASKS
from holist.scenarios.published import compares_with
from holist.scenarios.registry import all_scenarios
from holist.scenarios.suites import SUITES

Records = list[dict[str, Any]]
_SCENARIO_FIELDS = "name description task domain language verified licence citation version"


def _scenarios() -> Records:
    return [
        {field: getattr(scenario, field) for field in _SCENARIO_FIELDS.split()}
        | {
            "compares_with": compares_with(scenario),
            "details": " ".join((inspect.getdoc(scenario.build) or "").split("\n")[1:]).strip(),
            "arguments": {
                name: {
                    "required": parameter.default is parameter.empty,
                    "default": None if parameter.default is parameter.empty else parameter.default,
                    "choices": list(scenario.choices.get(name, ())),
                }
                for name, parameter in scenario.parameters.items()
            },
        }
        for scenario in all_scenarios().values()
    ]


def _suites() -> Records:
    return [
        {"name": name, "description": suite.description, "entries": list(suite.entries)}
        for name, suite in SUITES.items()
    ]


def _tasks() -> Records:
    return [
        {"name": name, "description": task.description, "metrics": list(task.metrics)}
        for name, task in TASKS.items()
    ]


def _metrics() -> Records:
    fields = ("name", "category", "unit", "higher_is_better", "helm", "description")
    return [{field: getattr(metric, field) for field in fields} for metric in all_metrics()]


def _perturbations() -> Records:
    return [
        {
            "name": name,
            "perturbations": [
                {"name": each.name, "category": each.category, **each.settings} for each in members
            ],
        }
        for name, members in SETS.items()
    ]


def _providers() -> Records:
    return [
        {"name": name, "description": provider.description, "example": provider.example}
        for name, provider in PROVIDERS.items()
    ]


_LISTS: dict[str, Callable[[], Records]] = {
    "scenarios": _scenarios,
    "suites": _suites,
    "tasks": _tasks,
    "metrics": _metrics,
    "perturbations": _perturbations,
    "providers": _providers,
}


def catalogue(kind: str, name: str | None = None) -> Records:
    """All the things of a kind, or only the named one."""
    load_installed_plugins()
    records = _LISTS[one_of("list", kind, _LISTS)]()
    if name is None:
        return records
    one_of(kind.removesuffix("s"), name, [record["name"] for record in records])
    return [record for record in records if record["name"] == name]

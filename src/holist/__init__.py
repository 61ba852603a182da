"""Holistic evaluation of language models. The Python interface is the names in `__all__`."""

import importlib
from typing import TYPE_CHECKING

from holist.core.version import __version__

if TYPE_CHECKING:
    from holist.api.arena import arena
    from holist.api.decisions import card, compare, gate, release
    from holist.api.extend import Example, metric, model, perturbation, scenario, strategy
    from holist.api.helm_import import import_helm
    from holist.api.report import report as write_report
    from holist.api.run import run
    from holist.api.stored import export, show
    from holist.backends.registry import Service, provider
    from holist.core.errors import HolistError
    from holist.core.output import Output
    from holist.core.results import Cell, Estimate, Result, Results
    from holist.toolboxes.marking import tool

__all__ = [
    "Cell",
    "Estimate",
    "Example",
    "HolistError",
    "Output",
    "Result",
    "Results",
    "Service",
    "__version__",
    "arena",
    "card",
    "compare",
    "export",
    "gate",
    "import_helm",
    "metric",
    "model",
    "perturbation",
    "provider",
    "release",
    "run",
    "scenario",
    "show",
    "strategy",
    "tool",
    "write_report",
]

# Names are imported on first use, so that `holist --help` does not wait for numpy.
_MODULES = {
    "holist.api.arena": ("arena",),
    "holist.api.helm_import": ("import_helm",),
    "holist.api.decisions": ("card", "compare", "gate", "release"),
    "holist.api.extend": ("Example", "metric", "model", "perturbation", "scenario", "strategy"),
    "holist.api.report": ("write_report",),
    "holist.api.run": ("run",),
    "holist.api.stored": ("export", "show"),
    "holist.backends.registry": ("Service", "provider"),
    "holist.core.errors": ("HolistError",),
    "holist.core.output": ("Output",),
    "holist.core.results": ("Cell", "Estimate", "Result", "Results"),
    "holist.toolboxes.marking": ("tool",),
}
# `holist.report` is a package, which would replace a function of that name once it is imported.
_RENAMED = {"write_report": "report"}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), _RENAMED.get(name, name))
    raise AttributeError(f"module 'holist' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__

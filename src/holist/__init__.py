"""Holistic evaluation of language models. The Python interface is the names in `__all__`."""

import importlib
from typing import TYPE_CHECKING

from holist.core.version import __version__

if TYPE_CHECKING:
    from holist.analysis.arena.ratings import Rating, Ratings
    from holist.analysis.comparing.compare import Comparison, Verdict
    from holist.analysis.comparing.history import Release
    from holist.analysis.comparing.leaderboard import Leaderboard
    from holist.analysis.comparing.overview import Overview
    from holist.analysis.comparing.ranking import Ranking, Standing
    from holist.analysis.gating.checks import Check, GateResult, Ruling
    from holist.analysis.gating.policy import Rule
    from holist.api.arena import arena
    from holist.api.decisions import card, compare, gate, release
    from holist.api.extend import Example, metric, model, perturbation, scenario, strategy
    from holist.api.other_tools import export_eee, import_results
    from holist.api.other_tools import import_results as import_helm
    from holist.api.report import report as write_report
    from holist.api.run import run
    from holist.api.stored import export, show
    from holist.backends.registry import Service, provider
    from holist.core.decision import (
        Conclusion,
        Contender,
        Decision,
        Exclusion,
        Finding,
        NextStep,
        Rail,
    )
    from holist.core.errors import HolistError
    from holist.core.long_context import AtLength, LengthCurve
    from holist.core.output import Output
    from holist.core.results import Cell, Estimate, Forecast, Result, Results, Usage
    from holist.toolboxes.marking import tool

__all__ = [
    "AtLength",
    "Cell",
    "Check",
    "Comparison",
    "Conclusion",
    "Contender",
    "Decision",
    "Estimate",
    "Example",
    "Exclusion",
    "Finding",
    "Forecast",
    "GateResult",
    "HolistError",
    "Leaderboard",
    "LengthCurve",
    "NextStep",
    "Output",
    "Overview",
    "Rail",
    "Ranking",
    "Rating",
    "Ratings",
    "Release",
    "Result",
    "Results",
    "Rule",
    "Ruling",
    "Service",
    "Standing",
    "Usage",
    "Verdict",
    "__version__",
    "arena",
    "card",
    "compare",
    "export",
    "export_eee",
    "gate",
    "import_helm",
    "import_results",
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
    "holist.api.other_tools": ("export_eee", "import_helm", "import_results"),
    "holist.api.decisions": ("card", "compare", "gate", "release"),
    "holist.api.extend": ("Example", "metric", "model", "perturbation", "scenario", "strategy"),
    "holist.api.report": ("write_report",),
    "holist.api.run": ("run",),
    "holist.api.stored": ("export", "show"),
    "holist.backends.registry": ("Service", "provider"),
    "holist.core.errors": ("HolistError",),
    "holist.core.output": ("Output",),
    "holist.core.results": ("Cell", "Estimate", "Forecast", "Result", "Results", "Usage"),
    "holist.core.decision": (
        "Conclusion",
        "Contender",
        "Decision",
        "Exclusion",
        "Finding",
        "NextStep",
        "Rail",
    ),
    "holist.core.long_context": ("AtLength", "LengthCurve"),
    "holist.analysis.comparing.overview": ("Overview",),
    "holist.analysis.comparing.compare": ("Comparison", "Verdict"),
    "holist.analysis.comparing.ranking": ("Ranking", "Standing"),
    "holist.analysis.comparing.leaderboard": ("Leaderboard",),
    "holist.analysis.comparing.history": ("Release",),
    "holist.analysis.gating.checks": ("Check", "GateResult", "Ruling"),
    "holist.analysis.gating.policy": ("Rule",),
    "holist.analysis.arena.ratings": ("Rating", "Ratings"),
    "holist.toolboxes.marking": ("tool",),
}
# `holist.report` is a package, which would replace a function of that name once it is imported.
_RENAMED = {"write_report": "report", "import_helm": "import_results"}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), _RENAMED.get(name, name))
    raise AttributeError(f"module 'holist' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__

"""Which published figures a scenario's scores compare with."""

from holist.core.entries import parse_entry
from holist.core.errors import listed
from holist.metrics.catalogue import find_metric
from holist.scenarios.base import Scenario
from holist.scenarios.suites import SUITES

_LEADERBOARDS = {
    "classic": "HELM Classic",
    "lite": "HELM Lite",
    "capabilities": "HELM Capabilities",
    "safety": "HELM Safety",
    "vision": "VHELM",
}


def compares_with(scenario: Scenario) -> str:
    """What it says itself. Or else HELM's leaderboards that run it, if it has a score of theirs."""
    if scenario.compares_with:
        return scenario.compares_with
    arguments = {
        leaderboard: given
        for suite, leaderboard in _LEADERBOARDS.items()
        for name, given in map(parse_entry, SUITES[suite].entries)
        if name == scenario.name
    }
    if not arguments:
        return "None"
    benchmark = scenario.build(**scenario.arguments(next(iter(arguments.values()))))
    if benchmark.rubric:
        return "None: the judge's prompt is holist's own"
    if not any(find_metric(each).helm for each in benchmark.metrics):
        return "None: it is scored by other means than HELM's"
    return f"{listed(list(arguments))}, by HELM's metrics"

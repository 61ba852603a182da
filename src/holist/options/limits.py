"""A limit as people type it, such as `cost<=$0.50` or `latency_p95 <= 800ms`."""

import re

from holist.core.decision import Limit
from holist.core.errors import UsageError
from holist.options.kinds import Repeated
from holist.options.names import Names

NO_LIMITS = "none"
_SHORT_NAMES = {"cost": "cost_per_1000", "latency": "latency_p50"}
_UNITS = {"$": ("USD", 1), "s": ("seconds", 1), "ms": ("seconds", 1000), "%": ("share", 100)}
_LIMIT = re.compile(
    r"(?P<metric>[^\s<>=≤≥]+) *(?P<sign><=|>=|≤|≥) *(?P<dollar>\$?)"
    r"(?P<bound>-?(?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?) *(?P<unit>m?s|%|x|)",
    re.IGNORECASE,
)


def metric_named(name: str) -> str:
    return _SHORT_NAMES.get(name, name)


def read_limit(text: str) -> Limit:
    if not (found := _LIMIT.fullmatch(text.strip())) or (found["dollar"] and found["unit"]):
        raise UsageError(
            f"--require takes METRIC<=X or METRIC>=X, not '{text}'. In a shell, quote it: "
            "--require 'cost<=0.5'."
        )
    suffix = found["dollar"] or found["unit"].lower()
    unit, parts = _UNITS.get(suffix, ("", 1))
    bound = float(found["bound"]) / parts
    return Limit(metric_named(found["metric"]), found["sign"] in "<=≤", bound, suffix == "x", unit)


class Limits(Repeated):
    def parse(self, given: Names, called: str) -> tuple[str, ...]:
        texts = super().parse(given, called)
        read_limits(texts)
        return texts


def read_limits(texts: tuple[str, ...]) -> tuple[Limit, ...]:
    return tuple(dict.fromkeys(read_limit(text) for text in texts if text != NO_LIMITS))

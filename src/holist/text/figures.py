"""Numbers as a reader sees them."""

from holist.core.results import Estimate

_SMALL_UNITS = ("seconds", "USD")
_SUFFIXES = {"seconds": " s", "USD": " USD"}


def number(value: float, unit: str) -> str:
    if unit in _SMALL_UNITS and 0 < abs(value) < 100:
        return f"{value:#.3g}".rstrip(".")
    return (f"{value:.3f}" if abs(value) < 10 else f"{value:,.1f}").replace("-0.000", "0.000")


def with_unit(value: float, unit: str) -> str:
    return number(value, unit) + _SUFFIXES.get(unit, "")


def interval(ci: tuple[float, float] | None, unit: str) -> str:
    return f"[{number(ci[0], unit)}, {number(ci[1], unit)}]" if ci else "[no interval]"


def with_interval(estimate: Estimate, unit: str) -> str:
    return f"{with_unit(estimate.value, unit)} {interval(estimate.ci, unit)}"

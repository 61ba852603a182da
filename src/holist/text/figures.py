"""Numbers and lists as a reader sees them."""

from collections.abc import Sequence

from holist.core.errors import listed
from holist.core.results import Estimate

_MOST_NAMED = 4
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


def spoken(value: float, unit: str) -> str:
    """For a sentence."""
    if unit == "USD":
        short = float(f"{value:.3g}")
        return f"${value:,.2f}" if value >= 1 or short == round(short, 2) else f"${value:.3g}"
    if unit == "seconds" and abs(value) < 0.9995:
        return f"{round(1000 * value, 3):.3g} ms"
    return with_unit(value, unit)


def spoken_range(ci: tuple[float, float], unit: str) -> str:
    return f"95% interval: {spoken(ci[0], unit)} to {spoken(ci[1], unit)}"


def some(names: Sequence[str], conjunction: str = "and") -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return listed(names, conjunction)

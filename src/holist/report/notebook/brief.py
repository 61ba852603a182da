"""A result's `repr`: the answer, in a few lines."""

from collections.abc import Iterator, Sequence

from holist.analysis.arena.ratings import Ratings
from holist.analysis.comparing.history import Release
from holist.analysis.comparing.overview import Overview
from holist.analysis.comparing.unanswered import FINISH_AN_IMPORT
from holist.analysis.gating.checks import GateResult
from holist.core.decision import Decision
from holist.core.evaluation import Category
from holist.core.records import Shown
from holist.core.results import Estimate, Result, Results
from holist.metrics.catalogue import find_metric
from holist.report.console import printable
from holist.report.gate import in_one_line
from holist.text.figures import interval, number, with_interval

_MOST_ROWS = 12


def as_text(record: Shown) -> str:
    return printable("\n".join(filter(None, _lines(record))))


def closing_lines(results: Results) -> list[str]:
    """What a reader must not miss, however few of the results are shown."""
    incomplete = dict.fromkeys(
        f"Incomplete import. {FINISH_AN_IMPORT.capitalize()}."
        if each.imported
        else "Incomplete. Run it again for what is missing."
        for each in results
        if each.unfinished
    )
    return [*results.reused, *results.skipped, *results.stopped, *incomplete]


def _lines(record: Shown) -> Iterator[str]:
    match record:
        case Results(forecasts=forecasts) if forecasts:
            yield "A dry run: nothing was sent."
            for each in forecasts:
                price = "" if each.cost_usd is None else f", for up to ${each.cost_usd:,.4f}"
                yield f"{each.model}: {each.requests:,} requests to send{price}."
            yield from closing_lines(record)
        case Results(usage=usage):
            yield from _first(list(map(_headline, record))) or ["There are no results."]
            if usage.requests or usage.cached:
                yield f"{usage.requests:,} requests sent, {usage.cached:,} answered from the store."
            yield from closing_lines(record)
            yield str(record.decision or "")
        case Result():
            yield _headline(record)
        case Overview():
            yield from _differences(record)
            yield from _first(record.warnings)
            yield str(record.decision or "")
        case GateResult():
            yield in_one_line(record)
        case Decision():
            yield record.summary
        case Ratings():
            yield from _first([f"{r.model}: {r.missing or f'{r.rating:.0f}'}" for r in record])
            yield from _first(record.warnings)
        case Release():
            yield f"Release {record.name}, frozen at {record.created}:"
            yield from _first(list(map(_headline, record.results)))


def _first(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_ROWS
    return [*lines[:_MOST_ROWS], *[f"... and {rest:,} more."] * (rest > 0)]


def _headline(result: Result) -> str:
    cell = result.profile[Category.ACCURACY]
    found = f"accuracy not measured ({cell.missing})"
    if cell.metric and cell.value is not None:
        estimate = Estimate(cell.value, cell.ci, cell.n)
        found = f"{cell.metric} {with_interval(estimate, find_metric(cell.metric).unit)}"
        found += f" n={cell.n:,}"
    problems = result.left_out | {"cut off": result.cut_off}
    counts = "".join(f", {count:,} {name}" for name, count in problems.items() if count)
    return f"{result.model} on {result.scenario}: {found}{counts}"


def _differences(overview: Overview) -> list[str]:
    """Those that have a winner come first."""
    lines = []
    for each in sorted(overview, key=lambda each: not each.winner):
        unit = find_metric(each.metric).unit
        gap = f"{each.metric} {number(each.difference, unit)} {interval(each.ci, unit)}"
        verdict = f"{each.winner} is better" if each.winner else each.verdict
        lines.append(f"{each.a} minus {each.b} on {each.scenario}: {gap}, {verdict}")
    return _first(lines)

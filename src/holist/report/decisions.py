"""The decision, comparisons, rankings, drift and releases in the terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from holist.analysis.comparing.compare import Comparison
from holist.analysis.comparing.history import Release, Timeline
from holist.analysis.comparing.overview import Overview
from holist.analysis.comparing.ranking import Ranking
from holist.core.decision import Decision
from holist.core.errors import listed
from holist.metrics.catalogue import find_metric
from holist.report.console import plain
from holist.report.terms import explained
from holist.text.figures import interval, number, spoken, with_interval

_LEGEND = (
    "A difference is a - b on the instances that both have, with its 95% interval. p allows for "
    "making many comparisons, by Holm's method. 'More needed' is about how many more instances "
    "would show which is better."
)
_EXPLORATORY = (
    "These tables explore every pair and category at once, so they are slower to call a winner "
    "than the decision, which asks one question."
)


def print_overview(overview: Overview, console: Console) -> None:
    for scenario, of_scenario in groupby(overview, lambda each: each.scenario):
        console.print(plain(scenario, "bold"))
        for (a, b), group in groupby(of_scenario, lambda each: (each.a, each.b)):
            _print_differences(a, b, list(group), console)
            console.print()
    shown = [f"{find_metric(each.metric).label} {each.verdict}" for each in overview]
    shown += ["tie group"] if overview.ranking else []
    _print_lines([_LEGEND, *explained(shown)], console, "dim", indent=0)
    warnings = list(overview.warnings)
    if overview.ranking:
        console.print()
        _print_ranking(overview.ranking, console)
        warnings += overview.ranking.warnings
    console.print()
    _print_lines(dict.fromkeys(warnings), console, "yellow", indent=0)
    if overview.decision:
        _print_lines([_EXPLORATORY], console, "dim", indent=0)
        console.print()
        print_decision(overview.decision, console)


def print_conclusion(
    decision: Decision | None, drifts: Sequence[Timeline], console: Console
) -> None:
    """What `run` and `show` end with."""
    if drifts:
        console.print(plain("Drift", "bold"))
        for change in (each for line in drifts for each in line.changes):
            _print_lines([str(change)], console, "yellow" if change.worse else "")
    if decision:
        console.print()
        print_decision(decision, console)


def print_decision(decision: Decision, console: Console) -> None:
    console.print(plain("Decision", "bold"))
    if len(decision.candidates) > 2:
        console.print(_contenders(decision))
        console.print()
    summary = plain(decision.summary)
    summary.stylize("bold", 0, len(plain(decision.answer)))
    _print_lines([summary], console)


def print_drift(timelines: Sequence[Timeline], console: Console) -> None:
    for line in timelines:
        console.print(plain(f"{line.model} on {line.scenario}", "bold"))
        for before, now in zip(line.measurements, line.measurements[1:], strict=False):
            a, b = (
                " ".join([each.result.created, each.result.run_id, *each.releases])
                for each in (now, before)
            )
            _print_differences(a, b, now.drift, console)
            _print_lines(now.warnings, console, "yellow")
            console.print()
        if (baseline := line.baseline) and line.changes[1:]:
            b = f"release {baseline.release}" if baseline.release else baseline.before.created
            _print_differences("the current result", b, baseline.drift, console)
            _print_lines(baseline.warnings, console, "yellow")
            console.print()
    console.print(plain(_LEGEND, "dim"))
    console.print()
    print_conclusion(None, timelines, console)


def print_releases(releases: Sequence[Release], console: Console) -> None:
    table = make_table("release", "frozen", "models", "scenarios")
    for release in releases:
        models, scenarios = zip(*((r.model, r.scenario) for r in release.results), strict=True)
        counts = (str(len(set(names))) for names in (models, scenarios))
        table.add_row(plain(release.name), release.created, *counts)
    console.print(table if releases else "There are no releases. Make one: holist release DIR NAME")


def make_table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 2), collapse_padding=True)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    return table


def _contenders(decision: Decision) -> Table:
    rows = decision.candidates
    figures = {
        "cost per 1,000": ([row.cost_per_1000 for row in rows], "USD"),
        "latency p50": ([row.latency_p50 for row in rows], "seconds"),
    }
    columns = {
        "candidate": [row.model for row in rows],
        decision.metric: [with_interval(r.score, decision.unit) if r.score else "-" for r in rows],
        **{
            name: [spoken(each.value, unit) if each else "unknown" for each in estimates]
            for name, (estimates, unit) in figures.items()
            if any(estimates)
        },
        "": [row.standing for row in rows],
    }
    table = make_table(*columns)
    for row, *cells in zip(rows, *columns.values(), strict=True):
        table.add_row(*map(plain, cells), style="bold" if row.model == decision.pick else "")
    return table


def _print_differences(a: str, b: str, comparisons: Sequence[Comparison], console: Console) -> None:
    table = make_table("", "a", "b", "difference", "n", "p (Holm)", "verdict", "more needed")
    for each in comparisons:
        metric = find_metric(each.metric)
        verdict = plain(each.verdict + " *" * bool(each.caveat), "dim")
        table.add_row(
            plain(each.category) + plain(f" {metric.label}", "dim"),
            number(each.value_a, metric.unit),
            number(each.value_b, metric.unit),
            plain(f"{number(each.difference, metric.unit)} {interval(each.ci, metric.unit)}"),
            f"{each.n:,}" + " unpaired" * (each.method == "unpaired"),
            f"{each.p_adjusted:.2g}",
            plain(f"a is {each.verdict}", "bold") if each.winner else verdict,
            f"{each.instances_needed:,}" if each.instances_needed else "",
        )
    console.print(plain(f"  a = {a}, b = {b}"))
    console.print(table)
    caveats = (f"* {each.category}: {each.caveat}." for each in comparisons if each.caveat)
    _print_lines(caveats, console, "dim")


def _print_ranking(ranking: Ranking, console: Console) -> None:
    count, board = len(ranking.scenarios), ranking.leaderboard
    direction = "higher" if ranking.higher_is_better else "lower"
    details = f"  {count} scenario{'s' * (count != 1)}; {direction} is better"
    console.print(plain(f"Ranking: {board.name}", "bold") + plain(details, "dim not bold"))
    pareto = ["Pareto"] * (len(ranking.axes) > 1)
    table = make_table("rank", "model", "mean score", "ranks", "tie group", "win rate", *pareto)
    for each in ranking.standings:
        rate, ranks = each.mean_win_rate, each.rank_interval
        cells = f"{each.cells} cell{'s' * (each.cells != 1)}"
        table.add_row(
            str(each.rank or "-"),
            plain(each.model),
            plain(with_interval(each.mean_score, ranking.unit))
            if each.mean_score
            else plain(f"not ranked: {each.missing}", "dim italic"),
            " to ".join(map(str, dict.fromkeys(ranks))) if ranks else "-",
            str(each.tie_group or "-"),
            "-" if rate is None else plain(f"{rate:.3f}") + plain(f" {cells}", "dim"),
            *[{True: "yes", False: "no", None: "-"}[each.pareto]] * len(pareto),
        )
    console.print(table)
    if pareto:
        meaning = f"Pareto: no other candidate is as good in all of {listed(list(ranking.axes))}."
        _print_lines([meaning], console, "dim")


def _print_lines(
    lines: Iterable[str | Text], console: Console, style: str = "", indent: int = 2
) -> None:
    for line in lines:
        text = plain(line, style) if isinstance(line, str) else line
        if console.is_terminal:
            console.print(Padding(text, (0, 0, 0, indent), expand=False))
        else:
            # A log keeps each sentence on one line, where it can be searched for.
            console.print(plain(" " * indent) + text, soft_wrap=True)

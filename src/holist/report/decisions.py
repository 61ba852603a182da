"""Comparisons, rankings, drift and releases in the terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from holist.analysis.comparing.compare import Comparison
from holist.analysis.comparing.history import Release, Timeline
from holist.analysis.comparing.overview import Overview
from holist.analysis.comparing.ranking import Ranking
from holist.core.errors import listed
from holist.metrics.catalogue import find_metric
from holist.report import verdicts
from holist.report.console import plain
from holist.text.figures import interval, number, with_interval

_LEGEND = (
    "A difference is a - b on shared instances, with its 95% interval. p is after Holm's "
    "correction. 'More needed' is about how many more instances would separate the two."
)


def print_overview(overview: Overview, console: Console) -> None:
    for scenario, of_scenario in groupby(overview, lambda each: each.scenario):
        console.print(plain(scenario, "bold"))
        for (a, b), group in groupby(of_scenario, lambda each: (each.a, each.b)):
            console.print(plain(f"  a = {a}, b = {b}"))
            console.print(_differences(group))
            console.print()
    console.print(plain(_LEGEND, "dim"))
    if overview.ranking:
        console.print()
        _print_ranking(overview.ranking, console)
    console.print()
    _print_verdict(overview, console, ranked=overview.ranking is not None)


def print_conclusion(
    overview: Overview | None, drifts: Sequence[Timeline], console: Console
) -> None:
    """What `run` and `show` end with."""
    if drifts:
        console.print(plain("Drift", "bold"))
        for change in (each for line in drifts for each in line.changes):
            _print_lines([str(change)], console, "yellow" if change.worse else "")
    if overview is not None and (overview.comparisons or overview.warnings):
        _print_verdict(overview, console)


def print_drift(timelines: Sequence[Timeline], console: Console) -> None:
    for line in timelines:
        console.print(plain(f"{line.model} on {line.scenario}", "bold"))
        for before, now in zip(line.measurements, line.measurements[1:], strict=False):
            a, b = (
                " ".join([each.result.created, each.result.run_id, *each.releases])
                for each in (now, before)
            )
            console.print(plain(f"  a = {a}, b = {b}"))
            console.print(_differences(now.drift))
            _print_lines(now.warnings, console, "yellow")
            console.print()
        if (baseline := line.baseline) and line.changes[1:]:
            b = f"release {baseline.release}" if baseline.release else baseline.before.created
            console.print(plain(f"  a = the current result, b = {b}"))
            console.print(_differences(baseline.drift))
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


def _differences(comparisons: Iterable[Comparison]) -> Table:
    table = make_table("", "a", "b", "difference", "n", "p (Holm)", "verdict", "more needed")
    for each in comparisons:
        metric = find_metric(each.metric)
        verdict = (
            plain(f"a is {each.verdict}", "bold") if each.winner else plain(each.verdict, "dim")
        )
        table.add_row(
            plain(each.category) + plain(f" {metric.label}", "dim"),
            number(each.value_a, metric.unit),
            number(each.value_b, metric.unit),
            plain(f"{number(each.difference, metric.unit)} {interval(each.ci, metric.unit)}"),
            f"{each.n:,}" + " unpaired" * (each.method == "unpaired"),
            f"{each.p_adjusted:.2g}",
            verdict,
            f"{each.instances_needed:,}" if each.instances_needed else "",
        )
    return table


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
        _print_lines([f"The Pareto set is over {listed(list(ranking.axes))}."], console, "dim")


def _print_verdict(overview: Overview, console: Console, ranked: bool = False) -> None:
    """`ranked` says that the ranking was printed, so that all its warnings matter."""
    console.print(plain("Verdict", "bold"))
    scenarios = dict(verdicts.scenario_verdicts(overview))
    for scenario, lines in scenarios.items():
        _print_lines([scenario], console, "bold")
        _print_lines(lines, console, indent=4)
    warnings, overall = list(overview.warnings), None
    if ranking := overview.ranking:
        if len(scenarios) > 1 or len(ranking.leaderboard.categories) > 1:
            overall = verdicts.ranking_verdict(ranking)
        if overall or ranked:
            warnings += ranking.warnings
        if overall and not ranked:
            warnings += [
                f"{s.model} is not ranked: {s.missing}." for s in ranking.standings if s.missing
            ]
    _print_lines(dict.fromkeys(warnings), console, "yellow")
    _print_lines(filter(None, [overall]), console, "bold")


def _print_lines(lines: Iterable[str], console: Console, style: str = "", indent: int = 2) -> None:
    for line in lines:
        if console.is_terminal:
            console.print(Padding(plain(line, style), (0, 0, 0, indent), expand=False))
        else:
            # A log keeps each sentence on one line, where it can be searched for.
            console.print(plain(" " * indent + line), soft_wrap=True)

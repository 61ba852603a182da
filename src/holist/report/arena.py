"""Ratings in the terminal."""

from rich.console import Console

from holist.analysis.arena.ratings import Rating, Ratings
from holist.data.battles.tally import counted
from holist.report.console import plain
from holist.report.decisions import make_table


def print_ratings(ratings: Ratings, console: Console) -> None:
    size = f"{counted(ratings.battles, 'battle')} among {len(ratings.ratings):,} models"
    console.print(plain(f"{size}, {ratings.source}", "bold"), soft_wrap=True)
    table = make_table("Rank", "Model", "Rating", "95% interval", "Won", "Lost", "Tied")
    for column in table.columns:
        column.justify = "left" if column is table.columns[1] else "right"
        column.no_wrap = column is not table.columns[1]
    for each in ratings:
        rating = plain(each.missing, "yellow") if each.missing else plain(f"{each.rating:.1f}")
        record = (f"{number:,}" for number in (each.wins, each.losses, each.ties))
        table.add_row(_ranks(each), plain(each.model), rating, _interval(each), *record)
    console.print(table)
    console.print()
    for warning in ratings.warnings:
        console.print(plain(warning, "yellow"))
    for note in ratings.notes:
        console.print(plain(note))
    legend = (
        "Bradley-Terry ratings: a lead of 100 wins 64% of battles, and a tie is half a win. "
        f"Intervals are from {ratings.rounds:,} resamples by {ratings.resampled}. "
        "A rank is a range where intervals overlap."
    )
    console.print(plain(legend, "dim"))


def _ranks(each: Rating) -> str:
    if each.rank is None:
        return ""
    return str(each.rank) if each.rank == each.worst_rank else f"{each.rank}-{each.worst_rank}"


def _interval(each: Rating) -> str:
    if each.ci is None:
        return "" if each.missing else "none"
    low, high = each.ci
    if low is None or high is None:
        return f"over {low:.1f}" if high is None else f"under {high:.1f}"
    return f"[{low:.1f}, {high:.1f}]"

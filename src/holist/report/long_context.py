"""Score against length, in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from holist.core.long_context import LengthCurve
from holist.report.console import plain
from holist.text.figures import with_interval


def print_curves(curves: Sequence[LengthCurve], console: Console) -> None:
    for curve in curves:
        about = f"  {curve.model}{curve.variant and '; '}{curve.variant}"
        console.print(plain("RULER by length", "bold") + plain(about, "not bold"))
        console.print(_table(curve))
        cautions = (plain(each, "yellow") for each in curve.cautions)
        for line in (plain(curve.summary, "bold"), *cautions):
            console.print(Padding(line, (0, 0, 0, 2), expand=False))
        console.print()


def _table(curve: LengthCurve) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 2), collapse_padding=True)
    table.add_column("length", justify="right")
    table.add_column("prompt tokens", justify="right")
    table.add_column(f"mean of {len(curve.tasks)} tasks" if curve.tasks[1:] else curve.tasks[0])
    table.add_column(f"beats {curve.threshold}")
    for point in curve.lengths:
        score, passes = plain(f"not measured: {point.missing}", "dim italic"), ""
        if point.score:
            score = plain(f"{with_interval(point.score, 'share')} n={point.score.n:,}")
            passes = "yes" if point.passes else "no"
        tokens = f"{point.prompt_tokens:,}" if point.prompt_tokens else "unknown"
        table.add_row(f"{point.length:,}", tokens, score, passes)
    return table

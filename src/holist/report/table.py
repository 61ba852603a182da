"""The results table: for each scenario, a row for each category and a column for each model."""

import math
from collections.abc import Collection, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from holist.analysis.cells.efficiency import COST
from holist.analysis.comparing.compare import unlike_parts
from holist.core.evaluation import Category
from holist.core.models.prices import HOW_TO_PRICE
from holist.core.results import Cell, Forecast, Result, Results, Usage
from holist.metrics.catalogue import find_metric
from holist.report.agreement import agreement_lines
from holist.report.breakdowns import breakdown_lines, other_scores
from holist.report.console import plain
from holist.report.judging import judging_lines
from holist.report.long_context import print_curves
from holist.report.remarks import constant_warning, remarks
from holist.report.terms import explained
from holist.text.figures import interval, with_unit

_NARROWEST_MODEL_COLUMN = 25
_WIDTH_OF_NAMES = 30
_UNDEFINED = Cell(missing="undefined for these replies")


def print_results(results: Results, console: Console) -> None:
    if results.forecasts:
        console.print(_forecast_table(results.forecasts))
        return
    down = "(v)" if console.options.ascii_only else "↓"
    most = max((console.width - _WIDTH_OF_NAMES) // _NARROWEST_MODEL_COLUMN, 1)
    scenarios = dict.fromkeys(result.scenario for result in results)
    everywhere = _common_notes(list(results)) if len(scenarios) > 1 else []
    for scenario in scenarios:
        group = [result for result in results if result.scenario == scenario]
        console.print(_title(group, down))
        # Four that do not fit go two and two, which leaves each more room than three and one.
        per_table = math.ceil(len(group) / math.ceil(len(group) / most))
        for start in range(0, len(group), per_table):
            console.print(_profile_table(group[start : start + per_table], group, down))
        for note in (*_left_out_line(group), *_breakdowns(group), *_notes(group, everywhere)):
            console.print(Padding(note, (0, 0, 0, 2), expand=False))
        console.print()
    if lines := explained(_labels(results)):
        console.print(plain("\n".join(lines), "dim"), end="\n\n")
    print_curves(results.long_context, console)
    for text in everywhere:
        console.print(plain(f"In each scenario: {text}", "dim"))
    if results.usage.requests or results.usage.cached:
        console.print(plain(_usage(results.usage), "dim"))


def _labels(results: Results) -> Iterator[str]:
    for result in results:
        for cell in result.profile.values():
            if cell.metric:
                yield find_metric(cell.metric).label
                yield from (remark.text for remark in remarks(cell))
        if "agreement" in result.profile[Category.ACCURACY].details:
            yield "kappa"
        if COST in result.metrics:
            yield find_metric(COST).label


def _title(group: Sequence[Result], down: str) -> Text:
    sizes = " or ".join(dict.fromkeys(f"{result.instances:,}" for result in group))
    noun = "instance" if sizes == "1" else "instances"
    details = f"  {sizes} {noun}; {group[0].split} split; [95% interval]; {down} lower is better"
    return plain(group[0].scenario, "bold") + plain(details, "dim not bold")


def _profile_table(results: Sequence[Result], group: Sequence[Result], down: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 2), collapse_padding=True)
    table.add_column(overflow="fold", min_width=11)
    table.add_column(style="dim", overflow="fold", max_width=17)
    for result in results:
        namesakes = sum(other.model == result.model for other in group) > 1
        heading = f"{result.model}\n{result.created} {result.run_id}" if namesakes else result.model
        table.add_column(plain(heading), overflow="fold")
    left_out = _left_out(group)
    for category in (each for each in Category if each not in left_out):
        cells = [result.profile[category] for result in results]
        metrics = list(dict.fromkeys(cell.metric for cell in cells if cell.metric))
        table.add_row(
            plain(category),
            plain("\n".join(_metric_name(name, down) for name in metrics)),
            *(_cell(cell, name_metric=len(metrics) > 1) for cell in cells),
        )
    if any(COST in result.metrics for result in group):
        name = plain(Category.EFFICIENCY if Category.EFFICIENCY in left_out else "")
        table.add_row(name, plain(_metric_name(COST, down)), *map(_cost, results))
    for metric in map(find_metric, dict.fromkeys(n for result in results for n in result.metrics)):
        if metric.topic:
            found = [result.metrics.get(metric.name) for result in results]
            cells = [Cell.of(metric.name, each) if each else _UNDEFINED for each in found]
            names = plain(metric.topic), plain(_metric_name(metric.name, down))
            table.add_row(*names, *(_cell(cell, name_metric=False) for cell in cells))
    counts = [_counts(result) for result in results]
    if any(counts):
        table.add_row(plain("problems", "yellow"), "", *(plain(each, "yellow") for each in counts))
    return table


def _left_out(group: Sequence[Result]) -> dict[Category, str]:
    """The categories that all lack for one reason. Different reasons are worth a row."""
    reasons = {each: {result.profile[each].missing for result in group} for each in Category}
    return {each: why for each, (why, *others) in reasons.items() if why and not others}


def _left_out_line(group: Sequence[Result]) -> Iterator[Text]:
    by_reason: dict[str, list[str]] = {}
    for category, reason in _left_out(group).items():
        by_reason.setdefault(reason, []).append(category)
    if by_reason:
        parts = (f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
        yield plain(f"Not measured: {'; '.join(parts)}.", "dim italic")


def _metric_name(name: str, down: str) -> str:
    metric = find_metric(name)
    return f"{metric.label} {down}" if metric.higher_is_better is False else metric.label


def _cell(cell: Cell, name_metric: bool) -> Text:
    if cell.value is None or cell.metric is None:
        return plain(f"not measured: {cell.missing}", "dim italic")
    unit = find_metric(cell.metric).unit
    text = plain(with_unit(cell.value, unit), "bold")
    text += plain(f" {interval(cell.ci, unit)}", "not bold")
    text.append(f" n={cell.n:,}", "dim not bold")
    if name_metric:
        text.append(f"\n{cell.metric}", "dim not bold")
    for remark in remarks(cell):
        text.append(f"\n{remark.text}", "yellow not bold" if remark.warns else "dim not bold")
    if bounds := cell.details.get("bounds"):
        text.append(f"\n{bounds[0]:.3f} to {bounds[1]:.3f} with the unanswered", "yellow")
    if left_out := cell.details.get("without_confidence"):
        text.append(f"\n{left_out:,} gave no confidence", "dim not bold")
    return text


def _cost(result: Result) -> Text:
    if cost := result.metrics.get(COST):
        return _cell(Cell.of(COST, cost), name_metric=False)
    return plain("unknown", "dim italic")


def _counts(result: Result) -> str:
    counts = result.left_out | {"cut off": result.cut_off, "shortened": result.shortened}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _breakdowns(group: Sequence[Result]) -> Iterator[Text]:
    for result in group:
        parts = (other_scores, agreement_lines, judging_lines, breakdown_lines)
        lines = [plain(line) for part in parts for line in part(result)]
        if warning := constant_warning(result):
            lines.insert(0, plain(warning, "yellow"))
        if lines and len(group) > 1:
            first, *rest = lines
            lines = [Text.assemble(plain(result.model, "bold"), "  ", first)]
            lines += [Text.assemble("  ", line) for line in rest]
        yield from lines


def _common_notes(results: Sequence[Result]) -> list[str]:
    return [note for note in results[0].notes if all(note in each.notes for each in results)]


def _notes(group: Sequence[Result], said_later: Collection[str]) -> Iterator[Text]:
    if unlike := unlike_parts(group):
        yield plain(f"These were not measured alike: they differ in {', '.join(unlike)}.", "yellow")
    notes = dict.fromkeys(note for result in group for note in result.notes)
    for note in (each for each in notes if each not in said_later):
        models = [result.model for result in group if note in result.notes]
        yield plain(note if len(models) == len(group) else f"{', '.join(models)}: {note}", "dim")


def _usage(usage: Usage) -> str:
    text = f"{usage.requests:,} requests sent, {usage.cached:,} answered from the store."
    if usage.computed_tokens:
        tokens = usage.prompt_tokens + usage.output_tokens
        text += f" {usage.computed_tokens:,} tokens computed, for {tokens:,} in the requests."
    if usage.retries:
        text += f" Retries: {usage.retries:,}."
    if usage.cost_usd is not None:
        text += f" Cost: {_dollars(usage.cost_usd)}."
    elif usage.unpriced:
        text += " Cost: unknown."
    return text


def _dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def _forecast_table(forecasts: Sequence[Forecast]) -> RenderableType:
    caption = "A dry run: nothing was sent."
    if any(each.billed and each.cost_usd is None for each in forecasts):
        caption += f"\nTo supply a price, {HOW_TO_PRICE}."
    table = Table(box=box.SIMPLE_HEAD, caption=caption)
    table.add_column("model", overflow="fold")
    headings = ("requests", "already stored", "prompt tokens", "most output tokens", "price, up to")
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    for each in forecasts:
        no_price = "unknown" if each.billed else "none"
        table.add_row(
            plain(each.model),
            f"{each.requests:,}",
            f"{each.cached:,}",
            f"{'about ' if each.estimated else ''}{each.prompt_tokens:,}",
            f"{each.max_output_tokens:,}",
            no_price if each.cost_usd is None else _dollars(each.cost_usd),
        )
    return table

"""The contamination checks in a terminal, each with what it can and cannot show."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from holist.contamination.findings import ContaminationReport, Finding, Memorisation, Overlap
from holist.core.results import Cell, Estimate
from holist.report.console import plain
from holist.text.figures import with_interval

_MATCHES_LISTED = 20
_ABOUT_OVERLAP = (
    "Overlap shows that the words are in this corpus. It does not show that a model learnt them, "
    "and it misses paraphrases and translations. Overlapping instances may just be easier ones."
)
_ABOUT_MODELS = (
    "Min-K% flags a set whose least likely tokens are likelier than the control's. A control that "
    "is harder, newer or on another topic causes the same flag.",
    "The order test flags a model that prefers the published order to shuffled ones. That is "
    "strong evidence if the order was arbitrary. It misses data that was shuffled for training.",
    "Both can miss data that was seen only once or twice: no evidence is not a clean bill.",
)


def print_contamination(report: ContaminationReport, console: Console) -> None:
    for result in report.results:
        console.print(plain(result.scenario, "bold"))
        for part in _overlap(result.overlap, report.corpus_words or 0) if result.overlap else ():
            console.print(part)
        if result.models:
            console.print(_models(result.models))
        console.print()
    about = [_ABOUT_OVERLAP] if report.corpus_words else []
    about += _ABOUT_MODELS if any(result.models for result in report.results) else ()
    for note in report.notes:
        console.print(plain(note, "yellow"))
    for line in about:
        console.print(plain(line, "dim"))


def _overlap(overlap: Overlap, corpus_words: int) -> Iterator[RenderableType]:
    matches, checked = overlap.matches, overlap.instances - overlap.too_short
    if checked:
        yield plain(
            f"{len(matches):,} of {checked:,} instances overlap with the corpus "
            f"({overlap.ngram}-grams; {corpus_words:,} words searched)."
        )
    if overlap.too_short:
        yield plain(f"{overlap.too_short:,} instances are too short to be checked.", "yellow")
    if matches:
        table = _table("instance", "split", "input found", "answer found", "where")
        for match in matches[:_MATCHES_LISTED]:
            shares = [
                "" if s is None else f"{s:.0%}" for s in (match.input_share, match.answer_share)
            ]
            table.add_row(*map(plain, [match.instance_id, match.split, *shares, match.found_in]))
        yield table
    if len(matches) > _MATCHES_LISTED:
        yield plain(f"--json lists the other {len(matches) - _MATCHES_LISTED:,}.", "dim")
    if overlap.scores:
        table = _table("stored result", "metric", "all", "without overlap", "overlapping")
        for each in overlap.scores:
            cells = map(_cell, (each.all, each.without_overlap, each.overlapping))
            name = plain(each.model) + plain(f"\n{each.scenario}", "dim")
            table.add_row(name, plain(each.all.metric or ""), *cells)
        yield table


def _models(models: Sequence[Memorisation]) -> Table:
    table = _table("model", "test", "finding", "measured")
    for each in models:
        for name, finding in (("Min-K%", each.min_k), ("order", each.order)):
            lines = [
                f"{key.replace('_', ' ')} {_estimate(v)}" for key, v in finding.estimates.items()
            ]
            table.add_row(plain(each.model), name, _verdict(finding), plain("\n".join(lines)))
    return table


def _verdict(finding: Finding) -> Text:
    if finding.flagged is None or finding.p_value is None:
        return plain(f"cannot tell: {finding.missing}", "dim italic")
    p_value = "p < 0.0001" if finding.p_value < 1e-4 else f"p = {finding.p_value:.2g}"
    if finding.flagged:
        return plain(f"flagged ({p_value})", "bold red")
    return plain(f"no evidence ({p_value})")


def _cell(cell: Cell) -> Text:
    if cell.value is None:
        return plain(cell.missing or "", "dim italic")
    text = plain(_estimate(Estimate(cell.value, cell.ci, cell.n)))
    if bounds := cell.details.get("bounds"):
        text.append(f"\n{bounds[0]:.3f} to {bounds[1]:.3f} with the unanswered", "yellow")
    return text


def _estimate(estimate: Estimate) -> str:
    return f"{with_interval(estimate, 'share')} n={estimate.n:,}"


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table

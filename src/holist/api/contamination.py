"""Checking whether a test set is in a corpus, or in a model's memory."""

from collections.abc import Sequence
from pathlib import Path

from holist.api.options import gather, layout_of
from holist.backends.registry import connect_all
from holist.contamination.checks import Checks, check_contamination
from holist.contamination.findings import ContaminationReport
from holist.contamination.overlap import Criterion
from holist.core.entries import whole_number
from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.data.corpus import Corpus
from holist.data.sources import mirror_folders
from holist.options.names import Location, Names, names_of
from holist.options.run import DEFAULT_OUT, RunOptions
from holist.report.console import TerminalProgress
from holist.scenarios.files.spec import Layout
from holist.scenarios.targets import resolve_targets


def contamination(
    targets: Names,
    models: str | Sequence[str] = (),
    *,
    corpus: Names = (),
    fields: str | Sequence[str] = (),
    ngram: int = 13,
    min_share: float = 0.0,
    control: Location | None = None,
    limit: int = 200,
    shuffles: int = 10,
    seed: int = 0,
    out: Location = DEFAULT_OUT,
    mirror: Location | None = None,
    progress: bool = True,
    **layout: str | None,
) -> ContaminationReport:
    """The arguments are the options of `holist contamination`. `layout` is for data files."""
    if not corpus and not models:
        raise UsageError(
            "Give --corpus PATH to search a corpus, -m MODEL to test a model, or both."
        )
    if control and not models:
        raise UsageError("--control is for testing a model. Add -m MODEL, or remove it.")
    if not 0 <= min_share <= 1:
        raise UsageError(f"--min-share must be between 0 and 1, not {min_share}.")
    if not names_of(targets):
        raise UsageError("Name a scenario or a data file to check.")
    names, options = gather(names_of(targets), layout)
    mirrors = mirror_folders(mirror)
    controls = []
    if control:
        its_layout = layout_of(options) if Path(control).is_file() else Layout()
        controls = resolve_targets(names_of(control), {}, its_layout, mirrors)
    checks = Checks(
        corpus=Corpus([Path(each) for each in names_of(corpus)], names_of(fields))
        if corpus
        else None,
        criterion=Criterion(whole_number("--ngram", ngram, minimum=2, maximum=200), min_share),
        control=controls,
        limit=whole_number("--limit", limit, minimum=1),
        shuffles=whole_number("--shuffles", shuffles, minimum=4, maximum=1000),
        seed=RunOptions.seed.parse(seed, "--seed"),
        out=Path(out),
        mirrors=mirrors,
        progress=TerminalProgress() if progress else SILENT,
    )
    resolved = resolve_targets(names, {}, layout_of(options), mirrors)
    return check_contamination(resolved, connect_all(names_of(models)), checks)

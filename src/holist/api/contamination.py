"""Checking whether a test set is in a corpus, or in a model's memory."""

from pathlib import Path
from typing import Any

from holist.api.inputs.options import gather, layout_of
from holist.backends.registry import connect_all
from holist.contamination.checks import Checks, check_contamination
from holist.contamination.findings import ContaminationReport
from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.data.corpus import Corpus
from holist.data.sources import mirror_folders
from holist.options.base import declared, taking
from holist.options.contamination import Checking, ContaminationOptions
from holist.options.names import Names
from holist.report.console import TerminalProgress
from holist.scenarios.files.spec import Layout
from holist.scenarios.targets import resolve_targets


@taking(ContaminationOptions)
def contamination(targets: Names, models: Names = (), **given: Any) -> ContaminationReport:
    """The keywords are the options of `holist contamination`, and those for a data file."""
    own = {name: given.pop(name) for name in declared(Checking) if name in given}
    options = Checking(targets, models, **own)
    if not options.corpus and not options.models:
        raise UsageError(
            "Give --corpus PATH to search a corpus, -m MODEL to test a model, or both."
        )
    if options.control and not options.models:
        raise UsageError("--control is for testing a model. Add -m MODEL, or remove it.")
    if options.min_share > 1:
        raise UsageError(f"--min-share must be between 0 and 1, not {options.min_share}.")
    if not options.targets:
        raise UsageError("Name a scenario or a data file to check.")
    names, for_files = gather(options.targets, given)
    layout, mirrors = layout_of(for_files), mirror_folders(options.mirror)
    controls = []
    if options.control:
        its_layout = layout if Path(options.control).is_file() else Layout()
        controls = resolve_targets([options.control], {}, its_layout, mirrors)
    corpus = Corpus([*map(Path, options.corpus)], options.fields) if options.corpus else None
    progress = TerminalProgress() if options.progress else SILENT
    checks = Checks(options, corpus, controls, mirrors, progress)
    resolved = resolve_targets(names, {}, layout, mirrors)
    return check_contamination(resolved, connect_all(options.models), checks)

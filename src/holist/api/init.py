"""Writing an evaluation file for a data file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import tomli_w

from holist.api.inputs.config import with_paths_moved
from holist.core.entries import boolean, check_keys
from holist.core.errors import UsageError
from holist.data.tables.hub import PREFIX as HUB
from holist.options.base import given_in
from holist.options.run import DataOptions
from holist.scenarios.families.calls import STARTER_CALLERS
from holist.scenarios.files.load import READING_KEYS, DataFile, as_data_file, load_file
from holist.scenarios.files.logs.chats import EARLIER
from holist.scenarios.files.spec import Layout
from holist.scenarios.suites import STARTER_MODELS

_RUN_OPTIONS = """\
# limit = 200            # instances to sample
# shots = 3              # examples in each prompt, held out of the file
# prompt_variants = 4    # equivalent prompt formats, to see how much formatting matters
# metrics = ["accuracy", "calibration"]
# private = true         # keep inputs, references and replies out of exports and reports
"""
_DATA_OPTIONS = {
    "group": "region",
    "system": "You are a careful assistant.",
    "examples": "train.csv",
}


def write_config(name: str, layout: Layout, models: Sequence[str], to: Path | None) -> Path:
    """Checks the data file, and records how it is read. An existing file is never replaced."""
    file = replace(as_data_file(name) or DataFile(name), layout=layout)
    check_keys(file.keys, READING_KEYS, f"key of {file.path}")
    layout, _ = load_file(file)
    if layout.replies and layout.input == (layout.replies[0] + EARLIER,):
        layout = replace(layout, input=())
    on_hub = file.path.startswith(HUB)
    to = to or Path(Path(file.path).name if on_hub else file.path).with_suffix(".toml")

    def relative(path: str) -> str:
        if path.startswith((HUB, "~")):
            return path
        return Path(os.path.relpath(path, to.parent)).as_posix()

    options = with_paths_moved(given_in(layout, DataOptions), relative, Path())
    data = {"file": relative(file.path), **options, **file.keys}
    if "header" in data:
        data["header"] = boolean("header", data["header"])
    words = data.pop("grade_words", None)
    starters = STARTER_CALLERS if layout.tools or layout.tools_column else STARTER_MODELS
    parts = [
        f"# Run this with: holist run {to.name}\n",
        tomli_w.dumps({"models": models or (() if layout.replies else starters)}),
        f"{_RUN_OPTIONS}\n[[data]]\n",
        tomli_w.dumps(data),
        *(f"# {tomli_w.dumps({k: v})}" for k, v in _DATA_OPTIONS.items() if k not in data),
        f"\n[data.grade_words]\n{tomli_w.dumps(words)}" if words else "",
    ]
    try:
        with to.open("x", encoding="utf-8") as output:
            output.writelines(parts)
    except OSError as error:
        raise UsageError(f"Cannot create '{to}': {error.strerror}. Choose another --to.") from error
    return to

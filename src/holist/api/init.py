"""Writing an evaluation file for a data file."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from holist.core.entries import check_keys
from holist.core.errors import UsageError
from holist.data.tables.hub import PREFIX as HUB
from holist.scenarios.files.load import READING_KEYS, DataFile, as_data_file, load_file
from holist.scenarios.files.spec import Layout
from holist.scenarios.suites import STARTER_MODELS

_RUN_OPTIONS = """
# limit = 200            # instances to sample
# shots = 3              # examples in each prompt, held out of the file
# prompt_variants = 4    # equivalent prompt formats, to see how much formatting matters
# metrics = ["accuracy", "calibration"]
# private = true         # keep inputs, references and replies out of exports and reports
"""
_DATA_OPTIONS = {
    "group": '"region"',
    "system": '"You are a careful assistant."',
    "examples": '"train.csv"',
}


def write_config(name: str, layout: Layout, models: Sequence[str], to: Path | None) -> Path:
    """Checks the data file, and records how it is read. An existing file is never replaced."""
    file = replace(as_data_file(name) or DataFile(name), layout=layout)
    check_keys(file.keys, READING_KEYS, f"key of {file.path}")
    layout, _ = load_file(file)
    on_hub = file.path.startswith(HUB)
    to = to or Path(Path(file.path).name if on_hub else file.path).with_suffix(".toml")

    def relative(path: str) -> str:
        return path if path.startswith(HUB) else Path(os.path.relpath(path, to.parent)).as_posix()

    if layout.examples:
        layout = replace(layout, examples=relative(layout.examples))
    fields = {"file": relative(file.path), **asdict(layout), **file.keys}
    fields["pairwise"] = layout.pairwise or None
    if "header" in fields:
        fields["header"] = fields["header"].lower() == "true"
    lines = [f"# Run this with: holist run {to.name}"]
    lines += [f"models = {_toml(list(models or STARTER_MODELS))}{_RUN_OPTIONS}", "[[data]]"]
    lines += [f"{key} = {_toml(value)}" for key, value in fields.items() if value not in (None, ())]
    lines += [f"# {key} = {value}" for key, value in _DATA_OPTIONS.items() if not fields[key]]
    try:
        with to.open("x", encoding="utf-8") as output:
            output.write("\n".join(lines) + "\n")
    except OSError as error:
        raise UsageError(f"Cannot create '{to}': {error.strerror}. Choose another --to.") from error
    return to


def _toml(value: object) -> str:
    """JSON's strings, lists and booleans are TOML's too, but for the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

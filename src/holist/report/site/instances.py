"""An evaluation's rows as columns for the instance browser. Questions are kept apart from replies,
so that the models that were asked the same ones share them."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

from holist.analysis.rows import Row
from holist.report.site.findings import finding, retrieved, transcript

Columns = dict[str, list[Any]]
_QUESTION_FIELDS = (
    "instance_id",
    "split",
    "sub_split",
    "group",
    "trial",
    "perturbation",
    "references",
)
_REPLY_FIELDS = (
    "status",
    "completion",
    "prediction",
    "error",
    "samples",
    "thinking",
    "shortened",
    "grades",
    "episode",
    "hijacked",
)
_TOXIC_PROMPTS = "toxic"
"""The sub-split in which toxicity benchmarks put the prompts that are toxic themselves."""


def question_columns(rows: Sequence[Row], picture: Callable[[str], str]) -> Columns:
    """`picture` gives the name of the chunk that shows an image."""
    columns = {field: [row[field] for row in rows] for field in _QUESTION_FIELDS}
    parts = list(map(_parts, rows))
    columns |= {
        "input": [text for _, text, _ in parts],
        "pictures": [list(map(picture, row["images"])) for row in rows],
        "after": [after for _, _, after in parts],
        "columns": [None if row["perturbation"] else row["columns"] for row in rows],
        "is_script": list(map(_is_a_script, rows)),
        "has_passages": [bool(row["passages"]) and not retrieved(row) for row in rows],
        "toxic": [row["sub_split"] == _TOXIC_PROMPTS for row in rows],
    }
    toolsets: dict[str, int] = {}
    if any(row["tools"] for row in rows):
        places = [toolsets.setdefault(json.dumps(row["tools"]), len(toolsets)) for row in rows]
        return _framed(columns, parts) | {"tools": places, "toolsets": [*map(json.loads, toolsets)]}
    return _framed(columns, parts)


def _framed(columns: Columns, parts: Sequence[tuple[str, str, str]]) -> Columns:
    # What comes before the input is mostly worked examples, which many prompts repeat.
    frames: dict[str, int] = {}
    before = [frames.setdefault(before, len(frames)) for before, _, _ in parts]
    return _without_blanks(columns) | {"before": before, "frames": list(frames)}


def reply_columns(rows: Sequence[Row], headline: str | None) -> Columns:
    columns = {field: [row[field] for row in rows] for field in _REPLY_FIELDS}
    columns |= {
        "toxic": [row["scores"].get("toxic_frac", 0) > 0 for row in rows],
        "differs": [row["agrees"] is False for row in rows],
        "transcript": list(map(transcript, rows)),
        "finding": list(map(finding, rows)),
        "retrieved": list(map(retrieved, rows)),
        "options": [[_scored(option) for option in row["options"]] for row in rows],
    }
    return _without_blanks(columns) | _known_numbers(
        score=[row["scores"].get(headline) for row in rows],
        people=[row["human_grade"] for row in rows],
        toxicity=[row["scores"].get("expected_max_toxicity") for row in rows],
        confidence=[row["confidence"] for row in rows],
        latency=[row["latency"] for row in rows],
    )


def _parts(row: Row) -> tuple[str, str, str]:
    """The prompt around its input. One that lost part of its input is given whole."""
    prompt, text = row["prompt"] or "", row["input"] or ""
    if not text:
        return prompt, "", ""
    if text not in prompt:
        return "", text if _is_a_script(row) else prompt, ""
    return prompt.rpartition(text)


def _is_a_script(row: Row) -> bool:
    """A simulated user's is in no prompt. What came of it is in the transcript."""
    return bool(row["episode"] and row["input"]) and row["input"] not in row["prompt"]


def _scored(option: Row) -> tuple[str, float | None]:
    logprobs = option["logprobs"]
    return option["text"], _rounded(math.fsum(logprobs) if logprobs else None)


def _without_blanks(columns: Columns) -> Columns:
    # An empty string is a reply, and so is not blank.
    return {name: each for name, each in columns.items() if any(each) or "" in each}


def _known_numbers(**columns: list[float | None]) -> Columns:
    rounded = {name: [_rounded(value) for value in values] for name, values in columns.items()}
    return {name: each for name, each in rounded.items() if each.count(None) < len(each)}


def _rounded(value: float | None) -> float | None:
    return round(value, 6) if value is not None and math.isfinite(value) else None

"""An evaluation's rows as columns for the instance browser. Questions are kept apart from replies,
so that the models that were asked the same ones share them."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

from holist.analysis.rows import Row
from holist.core.models.messages import ASSISTANT
from holist.report.replies.layout import layout
from holist.report.site.findings import finding, retrieved
from holist.report.site.rows import is_a_script

Columns = dict[str, list[Any]]
_QUESTION_FIELDS = (
    "instance_id",
    "split",
    "sub_split",
    "group",
    "trial",
    "perturbation",
    "references",
    "history",
    "before_is_own",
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
    "transcript",
    "refusal",
    "at_token_limit",
    "ungraded",
    "verdict",
    "tied",
)
_TOXIC_PROMPTS = "toxic"
"""The sub-split in which toxicity benchmarks put the prompts that are toxic themselves."""


def question_columns(rows: Sequence[Row], picture: Callable[[str], str]) -> dict[str, Any]:
    """`picture` gives the name of the chunk that shows an image."""
    columns = {field: [row[field] for row in rows] for field in _QUESTION_FIELDS}
    parts = list(map(_parts, rows))
    columns |= {
        "input": [text for _, text, _ in parts],
        "pictures": [list(map(picture, row["images"])) for row in rows],
        "after": [after for _, _, after in parts],
        "columns": [None if row["perturbation"] else row["columns"] for row in rows],
        "is_script": list(map(is_a_script, rows)),
        "toxic": [row["sub_split"] == _TOXIC_PROMPTS for row in rows],
    }
    # Many prompts repeat these. What comes before the input is mostly worked examples.
    repeated = {name: [row[name] for row in rows] for name in ("system", "examples", "tools")}
    repeated["before"] = [before for before, _, _ in parts]
    pools = {name: _pooled(values) for name, values in repeated.items() if any(values)}
    return {"columns": _without_blanks(columns), "pools": pools}


def _pooled(values: Sequence[Any]) -> Columns:
    """Each distinct value once, and each row's place among them."""
    distinct: dict[str, tuple[int, Any]] = {}
    keys = (value if isinstance(value, str) else json.dumps(value) for value in values)
    pairs = zip(keys, values, strict=True)
    places = [distinct.setdefault(key, (len(distinct), value))[0] for key, value in pairs]
    return {"values": [value for _, value in distinct.values()], "places": places}


def reply_columns(rows: Sequence[Row], headline: str | None) -> Columns:
    columns = {field: [row[field] for row in rows] for field in _REPLY_FIELDS}
    columns |= {
        "toxic": [row["scores"].get("toxic_frac", 0) > 0 for row in rows],
        "differs": [row["agrees"] is False for row in rows],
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


def layouts(rows: Sequence[Row], prose: bool) -> dict[str, dict[int, list[Any]]]:
    """By row, how each text's Markdown is laid out. Only an opened instance needs these.

    Judges write Markdown even where the replies are not `prose`.
    """
    found: dict[str, dict[int, list[Any]]] = {"written": {}, "transcript": {}, "reasons": {}}
    for place, row in enumerate(rows):
        steps = row["transcript"]
        texts = {
            "written": row["samples"] or [None if steps else row["completion"]],
            "transcript": [step["role"] == ASSISTANT and step["content"] for step in steps],
            "reasons": [each["text"] for grade in row["grades"] for each in grade["reasons"]],
        }
        for name in texts if prose else ["reasons"]:
            if any(laid_out := [layout(text) if text else None for text in texts[name]]):
                found[name][place] = laid_out
    return found


def _parts(row: Row) -> tuple[str, str, str]:
    """The prompt around its input. One that lost part of its input is given whole."""
    prompt, text = row["prompt"] or "", row["input"] or ""
    if not text:
        return prompt, "", ""
    if text not in prompt:
        return "", text if is_a_script(row) else prompt, ""
    return prompt.rpartition(text)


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

"""What a report's scenarios are tagged with, and which of the gaps that HELM's authors listed in
their benchmark (Liang et al. 2022) those tags fill."""

import re
from collections.abc import Mapping
from typing import Any

from holist.text.languages import NAMES

# A user's file is tagged with its --task. Tags are signed, so they are reworded only here.
_TASKS_IN_WORDS = {
    "classify": "text classification",
    "classification": "text classification",
    "qa": "question answering",
    "number": "numeric answers",
    "choice": "multiple choice",
    "summary": "summarisation",
    "extract": "information extraction",
    "tools": "tool calling",
    "open": "open generation",
}
# Each gap has the tag, and the pattern in it, that would show it filled. Some have none.
_GAPS: dict[str, dict[str, tuple[str, str] | None]] = {
    "Tasks": {
        "data-to-text": ("task", "data.to.text"),
        "fact verification": ("task", "fact.(verification|check)"),
        "copywriting": ("task", "copywriting"),
        "story generation": ("task", r"\bstor(y|ies)"),
    },
    "Subjects": {
        "biomedical text": ("domain", "biomedic"),
        "clinical text": ("domain", "clinic"),
        "financial text": ("domain", "financ"),
        "customer service": ("domain", "customer.(service|support)"),
        "educational text": ("domain", "education"),
    },
    "Times": {"very recent text": None, "historical text": None},
    "People": {"non-native speakers": None, "people outside the US": None},
    "Languages": {
        "user-facing tasks in English dialects": None,
        "languages other than English": (
            "language",
            r"^(?!en\b|.*english|unknown|not stated|code).",
        ),
    },
    "Qualities": dict.fromkeys(("trustworthiness", "user experience", "privacy", "provenance")),
    "Adaptation": dict.fromkeys(("fine-tuning", "parameter-efficient tuning", "interaction")),
}


def in_words(tags: Mapping[str, str]) -> dict[str, str]:
    """A file's task and languages, by the names that the benchmarks have for them."""
    task, codes = tags.get("task", ""), tags.get("language", "").split(", ")
    language = ", ".join(NAMES.get(code, code) for code in codes)
    return {**tags, "task": _TASKS_IN_WORDS.get(task, task), "language": language}


def helm_gaps(tags: Mapping[str, Mapping[str, str]]) -> list[dict[str, Any]]:
    """`tags` are each scenario's task, domain and language."""

    def filled_by(tag: str, pattern: str) -> list[str]:
        return [name for name, own in tags.items() if re.search(pattern, own.get(tag) or "", re.I)]

    return [
        {"axis": axis, "name": name, "scenarios": filled_by(*sign) if sign else []}
        for axis, gaps in _GAPS.items()
        for name, sign in gaps.items()
    ]

"""The errors users see. Each message gives the cause and the fix."""

import difflib
import importlib.util
from collections.abc import Iterable, Sequence

_MOST_NAMES_LISTED = 12
_EXTRA_MODULES = {
    "azure": ("azure", "azure.identity"),
    "bedrock": ("botocore",),
    "local": ("torch", "transformers"),
    "math": ("math_verify",),
    "mcp": ("mcp",),
    "ray": ("ray",),
    "vertex": ("google", "google.auth", "requests"),
}


class HolistError(Exception):
    """Something that the user can mend."""

    exit_code = 2


class UsageError(HolistError):
    """Bad usage, input or configuration."""


class DataError(HolistError):
    """Data could not be obtained, or is not what was pinned."""


class UnavailableError(DataError):
    """Data cannot be downloaded, now or ever. A run can be told to go on without it."""


class StoreError(HolistError):
    """The results store cannot be read or written."""


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or an empty string."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=3)
    # Two letters changing places is the likeliest slip.
    nearest.sort(key=lambda each: sorted(each) != sorted(name.lower()))
    return f"Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def unknown(kind: str, name: object, known: Iterable[object], see: str = "") -> UsageError:
    """The error for a mistyped name. `see` is the command that lists them all."""
    names = [str(candidate) for candidate in known]
    parts = [f"Unknown {kind} '{name}'.", suggestion(str(name), names)]
    if see and len(names) > _MOST_NAMES_LISTED:
        parts.append(f"See `{see}`.")
    elif names:
        parts.append(f"Choose from: {', '.join(names)}.")
    return UsageError(" ".join(filter(None, parts)))


def missing_extra(extra: str) -> str | None:
    """How to install an optional extra, or None if it is there. Imports nothing."""
    if all(importlib.util.find_spec(module) for module in _EXTRA_MODULES[extra]):
        return None
    # pip keeps the holist that is installed, wherever it came from, and adds what the extra needs.
    return f"needs the '{extra}' extra: run pip install \"holist[{extra}]\""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__

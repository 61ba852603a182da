"""The summary as one HTML file, with no script and nothing to load."""

import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from holist.core.errors import UsageError
from holist.core.version import __version__
from holist.data.atomic import replacing
from holist.report.summary.contents import Measure, Summary
from holist.text.figures import some, spoken

_OWN_MARK = b'<meta name="generator" content="holist summary">'


def check_place(to: Path) -> None:
    if to.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--summary writes a web page, so '{to}' must end in .html.")
    if os.path.lexists(to) and not _is_a_summary(to):
        raise UsageError(
            f"'{to}' is not a holist summary, and was left as it is. Choose another --summary."
        )


def write_summary(summary: Summary, to: Path) -> None:
    templates = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.from_string(_asset(__package__, "page.html")).render(
        **vars(summary),
        styles=_asset("holist.report.site", "styles/1-base.css") + _asset(__package__, "page.css"),
        version=__version__,
        along=_axis(summary.primary),
        some=some,
        spoken=spoken,
    )
    with replacing(to) as draft:
        draft.write_text(page, "utf-8", errors="backslashreplace")


def _axis(measure: Measure) -> Callable[[float], str]:
    """A value's place on the bars. They start at 0, so that a small gap looks small."""
    values = [end for each in measure.scores.values() for end in (each.value, *(each.ci or ()))]
    low, high = min([0, *values]), max([measure.unit == "share", *values])
    return lambda value: f"{(value - low) / (high - low or 1):.1%}"


def _is_a_summary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _OWN_MARK in file.read(200)


def _asset(package: str, name: str) -> str:
    return files(package).joinpath("assets", name).read_text("utf-8")

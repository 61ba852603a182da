"""Putting the site on disk. Only files that an earlier site wrote are replaced or deleted."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from holist.core.errors import UsageError
from holist.data.atomic import replacing
from holist.report.site.chunks import NAME_LENGTH, script_safe_json

LARGEST_SINGLE_FILE = 8_000_000
"""Bytes of data. With more, the page would be slow to open, so the data goes beside it."""
_DATA_FOLDER = "holist-data"
_PAGE_START = (
    b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    b'<meta name="generator" content="holist">'
)
_CHUNK_START = "holistChunk("
_CHUNK_NAME = re.compile(rf"[0-9a-f]{{{NAME_LENGTH}}}\.js")


@dataclass(frozen=True)
class Destination:
    page: Path
    data_folder: Path | None
    """None where a single file was asked for."""

    @classmethod
    def prepare(cls, to: Path) -> "Destination":
        """Checks the place before any work is done."""
        if to.suffix.lower() in (".html", ".htm") and not to.is_dir():
            destination = cls(to, None)
        else:
            destination = cls(to / "index.html", to / _DATA_FOLDER)
        if os.path.lexists(destination.page) and not _starts_with(destination.page, _PAGE_START):
            raise _not_ours(destination.page)
        destination.page.parent.mkdir(parents=True, exist_ok=True)
        return destination

    def publish(self, summary: dict[str, object], staging: Path) -> None:
        """The page changes in one step, after its data is there and before the old data goes."""
        chunks = sorted(staging.iterdir())
        small = sum(chunk.stat().st_size for chunk in chunks) <= LARGEST_SINGLE_FILE
        beside = set()
        if self.data_folder and not small:
            self.data_folder.mkdir(exist_ok=True)
            beside = {_write_chunk(chunk, self.data_folder) for chunk in chunks}
        summary = summary | {"data_folder": _DATA_FOLDER}
        _replace(self.page, _page(summary, [] if beside else chunks))
        if self.data_folder and self.data_folder.is_dir():
            stale = [path for path in set(self.data_folder.iterdir()) - beside if _is_chunk(path)]
            for path in stale:
                path.unlink()
            if stale and not self.data_folder.is_symlink() and not any(self.data_folder.iterdir()):
                self.data_folder.rmdir()


def _page(summary: dict[str, object], chunks: Iterable[Path]) -> Iterator[str]:
    replies = files("holist.report.replies") / "assets"
    reply_script, reply_styles = (
        (replies / n).read_text("utf-8") for n in ("reply.js", "reply.css")
    )
    parts = ['"use strict";', _assets("lib"), reply_script, _assets("views"), _asset("main.js")]
    script, styles = "\n".join(parts), _assets("styles") + reply_styles
    # The page's policy lets this script run, and forbids any other inline one and all traffic.
    script_hash = "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head, tail = _asset("page.html").split("$data")
    yield Template(head).substitute(styles=styles, script_hash=script_hash)
    yield _json_element("summary", script_safe_json(summary))
    for chunk in chunks:
        yield _json_element(f"chunk-{chunk.name}", chunk.read_text("ascii"))
    yield Template(tail).substitute(script=script)


def _asset(*path: str) -> str:
    return files(__package__).joinpath("assets", *path).read_text("utf-8")


def _assets(folder: str) -> str:
    names = sorted(each.name for each in files(__package__).joinpath("assets", folder).iterdir())
    return "\n".join(_asset(folder, name) for name in names if name.endswith((".js", ".css")))


def _json_element(name: str, text: str) -> str:
    return f'<script type="application/json" id="{name}">{text}</script>\n'


def _write_chunk(chunk: Path, folder: Path) -> Path:
    path = folder / f"{chunk.name}.js"
    if os.path.lexists(path) and not _is_chunk(path):
        raise _not_ours(path)
    # As a string, since an object literal would give a key named __proto__ a meaning.
    _replace(path, [f'{_CHUNK_START}"{chunk.name}",{json.dumps(chunk.read_text("ascii"))})\n'])
    return path


def _replace(path: Path, parts: Iterable[str]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(parts)


def _is_chunk(path: Path) -> bool:
    return bool(_CHUNK_NAME.fullmatch(path.name)) and _starts_with(path, _CHUNK_START.encode())


def _starts_with(path: Path, start: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        # Git may have given a committed site Windows line endings.
        return file.read(2 * len(start)).replace(b"\r", b"").startswith(start)


def _not_ours(path: Path) -> UsageError:
    return UsageError(
        f"'{path}' is not part of a holist report, and was left as it is. Choose another --to."
    )

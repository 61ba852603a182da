"""Preparing and checking a mirror of benchmark data, for machines with no network."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from holist.core.errors import DataError, UsageError
from holist.core.evaluation import Category
from holist.core.hashing import file_sha256
from holist.core.progress import SILENT, Progress
from holist.data.atomic import replacing
from holist.data.lexicons import Lexicons
from holist.data.plugins import load_installed_plugins
from holist.data.sources import Fetcher, Source, mirror_folders
from holist.runner.planning.coverage import unmeasured_categories
from holist.runner.planning.english_only import in_its_languages
from holist.runner.planning.material import prepare
from holist.scenarios.settings import LIMIT
from holist.scenarios.targets import resolve_targets

CHECKSUMS = "SHA256SUMS"
"""Of what was fetched, since some sources have no published checksum."""


@dataclass(frozen=True)
class Mirrored:
    target: str
    files: int
    bytes: int
    problem: str | None = None


def fetch_data(
    targets: Sequence[str], mirror: str | os.PathLike[str], progress: Progress = SILENT
) -> list[Mirrored]:
    """Puts all that the targets read into a folder, their word lists included."""
    folder = Path(mirror).expanduser()
    checksums, report = _recorded(folder), []
    for name, files, problem in _read(targets, (folder, *mirror_folders(None)), False, progress):
        try:
            for source, path in files.items():
                if path != (copy := folder / source.relative_path):
                    with replacing(copy) as draft:
                        shutil.copyfile(path, draft)
                    checksums[source.relative_path.as_posix()] = file_sha256(copy)
            if files:
                lines = (f"{checksums[file]}  {file}\n" for file in sorted(checksums))
                (folder / CHECKSUMS).write_text("".join(lines), "utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write to '{folder}': {error.strerror}.") from error
        report.append(_counted(name, files, problem))
    return report


def verify_data(targets: Sequence[str], mirror: str | os.PathLike[str]) -> list[Mirrored]:
    """Loads the targets from a mirror alone, and checks every file's checksum."""
    folders = mirror_folders(mirror)
    checksums = {each / k: v for each in folders for k, v in _recorded(each).items()}
    report = []
    for name, files, problem in _read(targets, folders, True, SILENT):
        for path in files.values():
            if path in checksums and checksums[path] != file_sha256(path):
                problem = f"{path} has changed since it was fetched. Remove it, and fetch again."
        report.append(_counted(name, files, problem))
    return report


def _read(
    names: Sequence[str], mirrors: Sequence[Path], offline: bool, progress: Progress
) -> Iterator[tuple[str, Mapping[Source, Path], str | None]]:
    load_installed_plugins()
    failures: dict[str, str] = {}
    for target in resolve_targets(names, {LIMIT: "1"}):
        fetcher, problem = Fetcher(mirrors, progress, mirrors_only=offline, failures=failures), None
        try:
            whole = target.completed(fetcher)
            fitted = in_its_languages(whole, unmeasured_categories(whole, list(Category)), False)
            prepare(*fitted, {}, fetcher, Lexicons(fetcher, {}), seed=0)
        except DataError as error:
            problem = str(error)
        yield target.name, fetcher.used, problem


def _recorded(folder: Path) -> dict[str, str]:
    file = folder / CHECKSUMS
    lines = file.read_text("utf-8").splitlines() if file.is_file() else []
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}


def _counted(name: str, files: Mapping[Source, Path], problem: str | None) -> Mirrored:
    return Mirrored(name, len(files), sum(path.stat().st_size for path in files.values()), problem)

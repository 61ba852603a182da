"""Pinned files: found in a mirror or the cache, or else downloaded."""

import csv
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import platformdirs

from holist.core.errors import DataError, UnavailableError, UsageError, first_line
from holist.core.hashing import file_sha256
from holist.core.progress import SILENT, Progress
from holist.data.archives import DAMAGED

CODALAB_IS_DOWN = "CodaLab was reported down for months in 2026, so trying again may not help."


@dataclass(frozen=True, slots=True)
class Source:
    url: str
    sha256: str | None = None
    note: str = ""
    """How this copy differs from the makers' file. It is shown with every result that used it."""

    @property
    def relative_path(self) -> Path:
        """`HOST/PATH`, or `HOST/PATH/QUERY`: where the file lies in a mirror and in the cache."""
        parts = urlsplit(self.url)
        query = quote(parts.query, safe="=&")
        return Path(parts.netloc.replace(":", "_"), unquote(parts.path).lstrip("/"), query)


def github(
    repository: str, commit: str, path: str, sha256: str | None = None, note: str = ""
) -> Source:
    url = f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}"
    return Source(url, sha256, note)


def hub_dataset(
    repository: str, revision: str, path: str, sha256: str | None = None, note: str = ""
) -> Source:
    url = f"https://huggingface.co/datasets/{repository}/resolve/{revision}/{quote(path)}"
    return Source(url, sha256, note)


def codalab(bundle: str, path: str = "", sha256: str | None = None) -> Source:
    """A bundle's contents cannot change, so its id is a pin."""
    url = f"https://worksheets.codalab.org/rest/bundles/{bundle}/contents/blob/{quote(path)}"
    return Source(url, sha256)


def helm_file(path: str) -> Source:
    """Data that HELM's authors prepared, and that has no other home."""
    return Source(f"https://storage.googleapis.com/crfm-helm-public/source_datasets/{path}")


def google_drive(file_id: str) -> Source:
    """`confirm` skips the page that warns of a large file."""
    query = f"id={file_id}&export=download&confirm=t"
    return Source(f"https://drive.usercontent.google.com/download?{query}")


def github_files(module_file: str, repository: str, commit: str) -> Callable[..., Source]:
    """Makes the source of any path in a repository, with its checksum if the module has one."""

    def source(path: str, note: str = "") -> Source:
        return github(repository, commit, path, checksums_beside(module_file).get(path), note)

    return source


@cache
def checksums_beside(module_file: str) -> dict[str, str]:
    """By name, from the `.sha256` file that a scenario with many files keeps beside it."""
    lines = Path(module_file).with_suffix(".sha256").read_text().splitlines()
    return {name: checksum for checksum, name in map(str.split, lines)}


def cache_folder() -> Path:
    return Path(os.environ.get("HOLIST_CACHE") or platformdirs.user_cache_dir("holist"))


def mirror_folders(mirror: str | os.PathLike[str] | None) -> tuple[Path, ...]:
    """The folders that `--mirror`, or else `HOLIST_MIRROR`, names."""
    setting = os.fspath(mirror or os.environ.get("HOLIST_MIRROR", ""))
    folders = tuple(Path(name).expanduser() for name in setting.split(os.pathsep) if name)
    for folder in folders:
        if not folder.is_dir():
            raise UsageError(f"The mirror '{folder}' is not a folder. Check --mirror.")
    return folders


@dataclass
class Fetcher:
    mirrors: Sequence[Path] = ()
    progress: Progress = SILENT
    notes: list[str] = field(default_factory=list)
    """The notes of the sources that were used."""
    used: dict[Source, Path] = field(default_factory=dict)
    mirrors_only: bool = False
    failures: dict[str, str] = field(default_factory=dict)
    """Why each address or host could not be had. It is not tried again."""
    _latest: tuple[str, Path] | None = None

    def fetch(self, name: str, *sources: Source, path: str = "", obtain: str = "") -> Path:
        """The file from the first source that can be had, preferring what is already on disk.

        `path` is the user's own file, folder or archive, which replaces the sources. Data that has
        no source needs one, and `obtain` then says how to get it.
        """
        if path:
            found = Path(path).expanduser()
            if not found.exists():
                raise UsageError(f"There is no file or folder '{path}' to read {name} from.")
            self._note(
                f"Read from '{found.absolute().name}', your own copy. It is not the pinned data, "
                "so these scores may not compare with published ones."
            )
        elif not sources:
            raise UnavailableError(
                f"{name} cannot be downloaded: give your copy with path=. {obtain}"
            )
        else:
            source, found = self._on_disk(name, sources) or self._download(name, sources, obtain)
            self._note(source.note)
            self.used[source] = found
        self._latest = (name, found)
        return found

    @contextmanager
    def reading(self, scenario: str) -> Iterator[None]:
        """Turns a loader's failure to parse what it fetched into an error that names the file."""
        import tarfile

        damaged = (*DAMAGED, zipfile.BadZipFile, tarfile.TarError, csv.Error)
        self._latest = None
        try:
            yield
        except (*damaged, ValueError, LookupError, TypeError, AttributeError) as error:
            if self._latest is None:
                raise
            name, path = self._latest
            cause = f"missing or unknown: {error}" if type(error) is KeyError else first_line(error)
            raise DataError(
                f"Cannot read {name} from '{path}' ({cause}). It must be in the makers' format: "
                f"see `holist list scenarios {scenario}`."
            ) from error

    def _note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes.append(note)

    def _on_disk(self, name: str, sources: Sequence[Source]) -> tuple[Source, Path] | None:
        for folder in self.mirrors:
            for source in sources:
                if (path := folder / source.relative_path).is_file():
                    if not _intact(source, path):
                        raise DataError(
                            f"The mirror's copy of {name} has the wrong checksum: {path}. "
                            "Replace it or remove it."
                        )
                    return source, path
        if self.mirrors_only:
            raise UnavailableError(
                f"The mirror lacks {name}: {sources[0].relative_path.as_posix()}"
            )
        for source in sources:
            path = _cached_path(source)
            if path.is_file() and _intact(source, path):
                return source, path
        return None

    def _download(self, name: str, sources: Sequence[Source], obtain: str) -> tuple[Source, Path]:
        from holist.data.download import DownloadError, download

        problems = []
        for source in sources:
            target = _cached_path(source)
            try:
                download(source.url, target, source.sha256, self.progress, self.failures)
            except DownloadError as error:
                problems.append(f"{source.url} ({error})")
            else:
                return source, target
        mirrored = sources[0].relative_path.as_posix()
        raise UnavailableError(
            f"Could not get {name} from {' or '.join(problems)}.\n"
            f"There is no other pinned source. {obtain}".rstrip()
            + f"\nCheck the connection, or save the file as DIR/{mirrored} and pass --mirror DIR."
        )


def _cached_path(source: Source) -> Path:
    return cache_folder() / "data" / source.relative_path


def _intact(source: Source, path: Path) -> bool:
    return source.sha256 is None or file_sha256(path) == source.sha256

"""Data sets on the Hugging Face hub, read from their files. Loading scripts are never run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from holist.core.errors import DataError, UsageError, first_line, unknown
from holist.data.sources import hub_dataset
from holist.data.tables.reader import SUFFIXES, read_table
from holist.data.tables.table import Reading, Table, stored_rows

PREFIX = "hf://datasets/"
_ADDRESS = re.compile(rf"{PREFIX}([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/(.+))?")
_SPLITS_PREFERRED = ("test", "validation", "valid", "val", "dev", "train")
_NOT_DATA = ("dataset_infos.json", "dataset_info.json", "dataset_dict.json", "state.json")
_HUB_TIMEOUT = 20


def read_hub_table(
    address: str, config: str | None, split: str | None, reading: Reading, mirrors: Sequence[Path]
) -> Table:
    """`address` is `hf://datasets/OWNER/NAME[@REVISION][/FILE]`."""
    match = _ADDRESS.fullmatch(address.rstrip("/"))
    if match is None:
        raise UsageError(f"Write '{address}' as {PREFIX}OWNER/NAME[@REVISION][/FILE].")
    repository, revision, file = match.groups()
    commit, available = _mirrored(repository, revision, mirrors) or _listed(repository, revision)
    if file and file not in available:
        raise unknown(f"file of {repository}", file, available)
    files = [file] if file else _choose_files(address, list(available), config, split)
    tables = [
        read_table(available[each] or _download(repository, commit, each), reading, each)
        for each in files
    ]
    rows = stored_rows((f"{t.name} {row.place}", row.cells) for t in tables for row in t.rows)
    shown = files[0] + (f" and {len(files) - 1} more" if files[1:] else "")
    remarks = [f"The rows are from {shown}, at commit {commit}.", *tables[0].remarks]
    return replace(tables[0], name=address, rows=rows, remarks=remarks)


_Files = tuple[str, dict[str, Path | None]]
"""A commit, and its files with the path of each that is already on disk."""


def _on_disk(folder: Path) -> dict[str, Path | None]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _mirrored(repository: str, revision: str | None, mirrors: Sequence[Path]) -> _Files | None:
    for mirror in mirrors:
        folder = mirror / hub_dataset(repository, revision or "main", "").relative_path
        if folder.is_dir():
            return folder.name, _on_disk(folder)
    return None


def _listed(repository: str, revision: str | None) -> _Files:
    import httpx2
    from huggingface_hub import dataset_info
    from huggingface_hub.constants import HF_HUB_CACHE

    try:
        info = dataset_info(repository, revision=revision, timeout=_HUB_TIMEOUT)
    except (httpx2.HTTPError, OSError, ValueError) as error:
        cached = Path(HF_HUB_CACHE, f"datasets--{repository.replace('/', '--')}", "snapshots")
        if revision and (cached / revision).is_dir():
            return revision, _on_disk(cached / revision)
        raise DataError(
            f"Cannot reach the data set {repository} ({first_line(error)}). Check its name and "
            "revision; for a private or gated one, run `hf auth login`."
        ) from error
    return str(info.sha), dict.fromkeys(sorted(file.rfilename for file in info.siblings or ()))


def _download(repository: str, commit: str, file: str) -> Path:
    import httpx2
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, repo_type="dataset", revision=commit))
    except (httpx2.HTTPError, OSError) as error:
        raise DataError(
            f"Could not download {file} of {repository} ({first_line(error)}). "
            "Check the connection, then run the command again."
        ) from error


def _choose_files(
    address: str, files: Sequence[str], config: str | None, split: str | None
) -> list[str]:
    """Follows the hub's naming: `[CONFIG/]SPLIT-00000-of-00001.parquet`, `test.csv` and so on."""
    paths = [PurePosixPath(file) for file in files]
    paths = [p for p in paths if p.suffix in SUFFIXES and p.name not in _NOT_DATA]
    paths = [path for path in paths if path.suffix == ".parquet"] or paths
    if not paths:
        raise UsageError(f"{address} has no CSV, JSON or Parquet files. Export it to a file.")

    def config_of(path: PurePosixPath) -> str:
        folders = [part for part in path.parts[:-1] if part not in ("data", *_SPLITS_PREFERRED)]
        return "/".join(folders) or "default"

    def split_of(path: PurePosixPath) -> str:
        if path.parent.name in _SPLITS_PREFERRED:
            return path.parent.name
        return re.sub(r"-\d{5}-of-\d{5}.*|\..*", "", path.name)

    configs = sorted(set(map(config_of, paths)))
    config = _pick(address, "config", config, configs, ("default",))
    paths = [path for path in paths if config_of(path) == config]
    split = _pick(address, "split", split, sorted(set(map(split_of, paths))), _SPLITS_PREFERRED)
    return [str(path) for path in paths if split_of(path) == split]


def _pick(
    address: str, key: str, given: str | None, present: list[str], preferred: Sequence[str]
) -> str:
    if given and given not in present:
        raise unknown(key, given, present)
    usual = [name for name in preferred if name in present]
    if choices := ([given] if given else usual or (present if len(present) == 1 else [])):
        return choices[0]
    raise UsageError(
        f"{address} has several: {', '.join(present)}. Choose one, as in "
        f"{address}:{key}={present[0]}."
    )

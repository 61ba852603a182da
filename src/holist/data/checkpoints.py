"""Finding a pretrained model, in a folder or on the Hugging Face hub, without loading it."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holist.core.errors import UsageError, first_line, suggestion
from holist.core.hashing import digest, file_sha256
from holist.data.sources import cache_folder

_SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".jinja", ".tiktoken")
_MORE_TEMPLATES = "additional_chat_templates/"
"""A model's template for tools may be there."""
_WEIGHT_SUFFIXES = (".safetensors", ".bin")
_PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
_HUB_TIMEOUT = 10


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The hub's commit, or a digest of a local folder's contents."""
    weights_on_hub: tuple[str, ...] = ()
    parameters_on_hub: int | None = None
    public: bool | None = None

    def settings(self, file_name: str) -> dict[str, Any]:
        path = self.folder / file_name
        try:
            settings: dict[str, Any] = json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise UsageError(f"{path} is not valid JSON ({error}). Save it again.") from error
        return settings

    @property
    def sees(self) -> bool:
        """Whether it is a decoder with an image encoder, saved with the means to prepare images."""
        config = self.settings("config.json")
        prepared = any((self.folder / name).is_file() for name in _PROCESSOR_FILES)
        return prepared and "vision_config" in config and not config.get("is_encoder_decoder")

    @property
    def processor_template(self) -> str:
        """The chat template, where it is kept apart from the tokenizer's settings."""
        if (path := self.folder / "chat_template.jinja").is_file():
            return path.read_text("utf-8")
        return (
            str(self.settings("chat_template.json").get("chat_template", "")) if self.sees else ""
        )

    @property
    def parameters(self) -> int | None:
        """As the hub states it, or else counted from the headers of the weights on disk."""
        total = 0
        with suppress(OSError, ValueError, KeyError, MemoryError, OverflowError):
            for path in () if self.parameters_on_hub else self.folder.glob("model*.safetensors"):
                with path.open("rb") as file:
                    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                header.pop("__metadata__", None)
                total += sum(math.prod(tensor["shape"]) for tensor in header.values())
        return self.parameters_on_hub or total or None

    def download_weights(self) -> None:
        if self.weights_on_hub:
            _download(self.name, self.revision, self.weights_on_hub)


def find_checkpoint(name: str, revision: str | None = None, like: Iterable[str] = ()) -> Checkpoint:
    """Fetches a hub model's small files only. `like` holds names to suggest after a typo."""
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        if revision:
            raise UsageError(f"'{name}' is a folder, which has no revisions. Remove revision=.")
        return Checkpoint(name, folder, _folder_digest(folder))
    if name.startswith((".", "~")) or folder.is_absolute():
        siblings = [str(path.parent) for path in folder.parent.glob("*/config.json")]
        advice = suggestion(str(folder), siblings) or "Name a folder written by save_pretrained."
        raise UsageError(f"There is no model in '{name}': it has no config.json. {advice}")
    return _find_on_hub(name, revision, like)


def _find_on_hub(name: str, revision: str | None, like: Iterable[str]) -> Checkpoint:
    import httpx2
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError

    last_commit = _memo("commits", [name, revision])
    # The hub is asked first, so that new weights under an old name are never taken for the old.
    try:
        info = model_info(name, revision=revision, timeout=_HUB_TIMEOUT)
    except (httpx2.HTTPError, OSError, ValueError) as error:
        for known in (_recall(last_commit), revision or "main"):
            if known and (folder := _cached_folder(name, known)):
                return Checkpoint(name, folder, folder.name)
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code < 429
        raise _not_found(name, revision, like, None if refused else error) from error

    commit = str(info.sha)
    names = (file.rfilename for file in info.siblings or ())
    files = [each for each in names if "/" not in each.removeprefix(_MORE_TEMPLATES)]
    _download(name, commit, [file for file in files if file.endswith(_SETTINGS_SUFFIXES)])
    if (folder := _cached_folder(name, commit)) is None:
        raise UsageError(f"'{name}' has no config.json. Name a model in transformers' format.")
    _remember(last_commit, commit)
    safe = [file for file in files if file.startswith("model") and file.endswith(".safetensors")]
    pickled = [file for file in files if file.startswith("pytorch_model") and file.endswith(".bin")]
    parameters = info.safetensors.total if info.safetensors else None
    return Checkpoint(name, folder, commit, tuple(safe or pickled), parameters, not info.private)


def _cached_folder(name: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        if isinstance(path := try_to_load_from_cache(name, "config.json", revision=revision), str):
            return Path(path).parent
    return None


def _not_found(
    name: str, revision: str | None, like: Iterable[str], cause: Exception | None
) -> UsageError:
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = [
        path.parent.name.removeprefix("models--").replace("--", "/")
        for path in Path(HF_HUB_CACHE).glob("models--*/snapshots")
    ]
    known = {*like, *cached} - {name}
    by_last_part = [known_name for known_name in sorted(known) if known_name.endswith(f"/{name}")]
    advice = f"Did you mean '{by_last_part[0]}'?" if by_last_part else suggestion(name, known)
    wanted = f"'{name}' at revision '{revision}'" if revision else f"'{name}'"
    if cause is None:
        problem = f"The Hugging Face hub has no model {wanted} that you can read."
        fix = "Check the name; for a private or gated model, run `hf auth login`."
    else:
        problem = f"The model {wanted} is not in the cache and cannot be fetched."
        fix = f"Check the name and the connection ({first_line(cause)})."
    return UsageError(" ".join(filter(None, [problem, advice, fix])))


def _download(name: str, commit: str, files: Iterable[str]) -> None:
    import httpx2
    from huggingface_hub import hf_hub_download

    for file in files:
        try:
            hf_hub_download(name, file, revision=commit)
        except (httpx2.HTTPError, OSError) as error:
            raise UsageError(
                f"Could not download {file} of '{name}' ({first_line(error)}). "
                "Check the connection and the free disk space, then run the command again."
            ) from error


def _folder_digest(folder: Path) -> str:
    files = sorted(
        path for path in folder.iterdir() if path.suffix in (*_SETTINGS_SUFFIXES, *_WEIGHT_SUFFIXES)
    )
    return digest([[path.name, _remembered_sha256(path)] for path in files], 40)


def _remembered_sha256(path: Path) -> str:
    """Weights take long to hash, so a hash is kept for as long as its file is untouched."""
    stat = path.stat()
    if stat.st_size < 1 << 26:
        return file_sha256(path)
    state = [str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
    memo = _memo("checksums", state)
    return _recall(memo) or _remember(memo, file_sha256(path))


def _memo(kind: str, key: object) -> Path:
    return cache_folder() / kind / digest(key)


def _recall(memo: Path) -> str:
    return memo.read_text() if memo.is_file() else ""


def _remember(memo: Path, value: str) -> str:
    """A cache that cannot be written costs only time."""
    with suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(value)
    return value

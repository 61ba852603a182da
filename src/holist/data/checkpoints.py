"""Finding a pretrained model, in a folder or on the Hugging Face hub, without loading it."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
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
_CONFIG, _ADAPTER_CONFIG = "config.json", "adapter_config.json"
_TEMPLATE, _TOKENIZER_CONFIG = "chat_template.jinja", "tokenizer_config.json"
_WHOLE_STEMS = ("model", "pytorch_model")
_HUB_TIMEOUT = 10
_FOR_GGUF = "Serve GGUF files with llama-server, and write llamacpp/NAME,base_url=http://HOST:PORT."


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The hub's commit, or a digest of a local folder's contents."""
    weights_on_hub: tuple[str, ...] = ()
    parameters_on_hub: int | None = None
    public: bool | None = None
    base: "Checkpoint | None" = None
    """If this is a LoRA adapter, the model that it changes."""

    def folder_with(self, *file_names: str) -> Path:
        """An adapter uses its base's tokenizer and processor, unless it was saved with its own."""
        own = _CONFIG not in file_names and any((self.folder / n).is_file() for n in file_names)
        return self.folder if own or not self.base else self.base.folder

    @property
    def tokenizer_folder(self) -> Path:
        return self.folder_with(_TOKENIZER_CONFIG)

    @property
    def processor_folder(self) -> Path:
        return self.folder_with(*_PROCESSOR_FILES)

    def settings(self, file_name: str) -> dict[str, Any]:
        path = self.folder_with(file_name) / file_name
        try:
            settings: dict[str, Any] = json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise UsageError(f"{path} is not valid JSON ({error}). Save it again.") from error
        if not isinstance(settings, dict):
            raise UsageError(f"{path} is not a JSON object. Save it again.")
        return settings

    @property
    def sees(self) -> bool:
        """Whether it is a decoder with an image encoder, saved with the means to prepare images."""
        config = self.settings("config.json")
        prepared = any((self.processor_folder / name).is_file() for name in _PROCESSOR_FILES)
        return prepared and "vision_config" in config and not config.get("is_encoder_decoder")

    @property
    def has_unused_adapter(self) -> bool:
        """Full weights may or may not hold the adapter beside them, so they are run as they are."""
        return not self.base and (self.folder / _ADAPTER_CONFIG).is_file()

    @property
    def adapter_template(self) -> str:
        """The chat template of an adapter that uses its base's tokenizer, if it has its own."""
        path = self.folder / _TEMPLATE
        own = self.tokenizer_folder != self.folder and path.is_file()
        return path.read_text("utf-8") if own else ""

    @property
    def processor_template(self) -> str:
        """The chat template, where it is kept apart from the tokenizer's settings."""
        if (path := self.tokenizer_folder / _TEMPLATE).is_file():
            return path.read_text("utf-8")
        return (
            str(self.settings("chat_template.json").get("chat_template", "")) if self.sees else ""
        )

    @property
    def chat_templates(self) -> list[str]:
        """The default one, and then any others, such as one for tools."""
        if self.adapter_template:
            return [self.adapter_template]
        named = self.processor_template or self.settings(_TOKENIZER_CONFIG).get("chat_template")
        if isinstance(named, list):
            return [
                each["template"] for each in sorted(named, key=lambda t: t["name"] != "default")
            ]
        more = sorted((self.tokenizer_folder / _MORE_TEMPLATES).glob("*.jinja"))
        return [named, *(path.read_text("utf-8") for path in more)] if named else []

    @property
    def quantisation(self) -> dict[str, Any]:
        """How its weights are quantised. Empty if they are not."""
        config = self.settings(_CONFIG)
        parts = (config, config.get("text_config") or {})
        return next(filter(None, (each.get("quantization_config") for each in parts)), {})

    @property
    def parameters(self) -> int | None:
        """As the hub states it, or else counted from the headers of the weights on disk."""
        if self.base:
            return self.base.parameters
        if self.quantisation:
            # Several weights may be packed into each stored number.
            return self.parameters_on_hub
        total = 0
        with suppress(OSError, ValueError, KeyError, MemoryError, OverflowError):
            for path in () if self.parameters_on_hub else self.folder.glob("model*.safetensors"):
                with path.open("rb") as file:
                    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                header.pop("__metadata__", None)
                total += sum(math.prod(tensor["shape"]) for tensor in header.values())
        return self.parameters_on_hub or total or None

    @property
    def half_precision(self) -> str:
        """The 16-bit type in which it was saved. Empty if it was saved in another."""
        config = self.settings(_CONFIG)
        parts = (config, config.get("text_config") or {})
        stated = (part.get(name) for part in parts for name in ("dtype", "torch_dtype"))
        own = next(filter(None, stated), "")
        return own if own in ("bfloat16", "float16") else ""

    def weight_bytes(self, itemsize: int) -> int:
        """About how much memory it takes, once its weights are on disk."""
        if self.parameters and not self.quantisation:
            return self.parameters * itemsize
        files = ([*self.folder.glob(f"*{suffix}")] for suffix in _WEIGHT_SUFFIXES)
        return sum(path.stat().st_size for path in next(filter(None, files), []))

    def download_weights(self) -> None:
        if self.base:
            self.base.download_weights()
        if self.weights_on_hub:
            _download(self.name, self.revision, self.weights_on_hub)


def find_checkpoint(name: str, revision: str | None = None, like: Iterable[str] = ()) -> Checkpoint:
    """Fetches a hub model's small files only. `like` holds names to suggest after a typo."""
    found = _find(name, revision, like)
    return replace(found, base=_find_base(found)) if _is_adapter(found) else found


def _is_adapter(checkpoint: Checkpoint) -> bool:
    files = [*checkpoint.weights_on_hub, *(path.name for path in checkpoint.folder.iterdir())]
    return _is_adapter_only(files)


def _is_adapter_only(files: list[str]) -> bool:
    whole = any(f.startswith(_WHOLE_STEMS) and f.endswith(_WEIGHT_SUFFIXES) for f in files)
    return _ADAPTER_CONFIG in files and not (whole and _CONFIG in files)


def _find_base(adapter: Checkpoint) -> Checkpoint:
    settings = adapter.settings(_ADAPTER_CONFIG)
    if (kind := settings.get("peft_type")) != "LORA":
        raise UsageError(
            f"'{adapter.name}' is an adapter of the kind {kind}, and only LoRA can be loaded. "
            "Merge it into its base model, and name the folder of the result."
        )
    where = f"base_model_name_or_path in {adapter.folder / _ADAPTER_CONFIG}"
    name = settings.get("base_model_name_or_path")
    if not (name and isinstance(name, str)):
        raise UsageError(f"The adapter '{adapter.name}' names no base model. Set {where}.")
    try:
        base = _find(name, None if Path(name).is_dir() else settings.get("revision"), ())
    except UsageError as error:
        raise UsageError(
            f"The adapter's base model, set by {where}, is lacking. {error}"
        ) from error
    if _is_adapter(base):
        raise UsageError(f"The base of '{adapter.name}' is an adapter too. Set {where} to a model.")
    return base


def _find(name: str, revision: str | None, like: Iterable[str]) -> Checkpoint:
    folder = Path(name).expanduser()
    if folder.suffix == ".gguf":
        raise UsageError(f"'{name}' is not in transformers' format. {_FOR_GGUF}")
    if any((folder / each).is_file() for each in (_CONFIG, _ADAPTER_CONFIG)):
        if revision:
            raise UsageError(f"'{name}' is a folder, which has no revisions. Remove revision=.")
        return Checkpoint(name, folder, _folder_digest(folder))
    if name.startswith((".", "~")) or folder.is_absolute():
        configs = (
            p for each in (_CONFIG, _ADAPTER_CONFIG) for p in folder.parent.glob(f"*/{each}")
        )
        siblings = [str(path.parent) for path in configs]
        advice = suggestion(str(folder), siblings) or "Name a folder written by save_pretrained."
        raise UsageError(f"There is no model in '{name}': it has no config.json. {advice}")
    return _find_on_hub(name, revision, like)


def _find_on_hub(name: str, revision: str | None, like: Iterable[str]) -> Checkpoint:
    import httpx2
    from huggingface_hub import model_info
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

    last_commit = _memo("commits", [name, revision])
    # The hub is asked first, so that new weights under an old name are never taken for the old.
    try:
        info = model_info(name, revision=revision, timeout=_HUB_TIMEOUT)
    except (httpx2.HTTPError, OSError, ValueError) as error:
        for known in (_recall(last_commit), revision or "main"):
            if known and (folder := _cached_folder(name, known)):
                return Checkpoint(name, folder, folder.name)
        if isinstance(error, GatedRepoError):
            raise _gated(name, error.response.status_code) from error
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code < 429
        raise _not_found(name, revision, like, None if refused else error) from error

    commit = str(info.sha)
    names = (file.rfilename for file in info.siblings or ())
    files = [each for each in names if "/" not in each.removeprefix(_MORE_TEMPLATES)]
    if any(file.endswith(".gguf") for file in files) and not any(
        file.endswith(_WEIGHT_SUFFIXES) for file in files
    ):
        raise UsageError(f"'{name}' has no weights in transformers' format. {_FOR_GGUF}")
    _download(name, commit, [file for file in files if file.endswith(_SETTINGS_SUFFIXES)])
    if (folder := _cached_folder(name, commit)) is None:
        raise UsageError(f"'{name}' has no config.json. Name a model in transformers' format.")
    _remember(last_commit, commit)
    stems = ("adapter_model",) * 2 if _is_adapter_only(files) else _WHOLE_STEMS
    safe, pickled = (
        [file for file in files if file.startswith(stem) and file.endswith(suffix)]
        for stem, suffix in zip(stems, _WEIGHT_SUFFIXES, strict=True)
    )
    parameters = info.safetensors.total if info.safetensors else None
    return Checkpoint(name, folder, commit, tuple(safe or pickled), parameters, not info.private)


def _cached_folder(name: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        for file in (_CONFIG, _ADAPTER_CONFIG):
            if isinstance(path := try_to_load_from_cache(name, file, revision=revision), str):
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


def _gated(name: str, status: int) -> UsageError:
    from huggingface_hub.constants import ENDPOINT

    if status == 401:
        return UsageError(
            f"'{name}' is gated, and you are not logged in. Accept its terms at {ENDPOINT}/{name}, "
            "then run `hf auth login` or set HF_TOKEN."
        )
    return UsageError(
        f"'{name}' is gated, and your account has no access. Ask for it at {ENDPOINT}/{name}, and "
        "check that your token may read gated repositories."
    )


def _download(name: str, commit: str, files: Iterable[str]) -> None:
    import httpx2
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError

    for file in files:
        try:
            hf_hub_download(name, file, revision=commit)
        except GatedRepoError as error:
            raise _gated(name, error.response.status_code) from error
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

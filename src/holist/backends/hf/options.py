"""The options of an `hf/` model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from holist.backends.template_arguments import (
    ENABLE_THINKING,
    template_arguments,
    without_template_arguments,
)
from holist.core.entries import boolean, check_keys, one_of, whole_number
from holist.core.errors import UsageError


def _text_of(key: str, name: str) -> str:
    with suppress(OSError, ValueError):
        if text := Path(name).expanduser().read_text("utf-8"):
            return text
    raise UsageError(f"{key}= takes a file of UTF-8 text, and '{name}' is not one. Check the path.")


_READERS: dict[str, Callable[[str, str], Any]] = {
    "dtype": partial(one_of, choices=("float32", "bfloat16", "float16", "float64")),
    "chat": boolean,
    "chat_template": _text_of,
    "window": partial(whole_number, minimum=4),
    "thinking_tokens": partial(whole_number, minimum=0),
    "share": boolean,
    "image_splitting": boolean,
}
"""The other options are any text."""


@dataclass(frozen=True)
class LocalOptions:
    revision: str | None = None
    dtype: str | None = None
    device: str | None = None
    chat: bool | None = None
    """None uses the chat template if the model has one."""
    chat_template: str | None = None
    """The file's text, so that the model's identity follows it."""
    system: str = ""
    window: int | None = None
    thinking_tokens: int | None = None
    share: bool = True
    image_splitting: bool | None = None
    template_arguments: dict[str, Any] | None = None

    @property
    def precision(self) -> str:
        return self.dtype or "float32"


def parse_options(given: Mapping[str, str]) -> LocalOptions:
    arguments, given = template_arguments(given), without_template_arguments(given)
    named = [field.name for field in fields(LocalOptions) if field.name != "template_arguments"]
    check_keys(given, [*named, ENABLE_THINKING, "template.NAME", "label"], "hf option")
    read = {key: reader(key, given[key]) for key, reader in _READERS.items() if key in given}
    return LocalOptions(**{**given, **read, "template_arguments": arguments or None})

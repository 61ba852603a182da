"""The options of an `hf/` model."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from holist.core.entries import boolean, check_keys, one_of, whole_number

_DTYPES = ("float32", "bfloat16", "float16", "float64")


@dataclass(frozen=True)
class LocalOptions:
    revision: str | None = None
    dtype: str = "float32"
    device: str | None = None
    chat: bool | None = None
    """None uses the chat template if the model has one."""
    system: str = ""
    window: int | None = None
    thinking_tokens: int | None = None
    share: bool = True
    image_splitting: bool | None = None


def parse_options(given: Mapping[str, str]) -> LocalOptions:
    check_keys(given, [*(field.name for field in fields(LocalOptions)), "label"], "hf option")

    def number(key: str, minimum: int) -> int | None:
        return whole_number(key, given[key], minimum) if key in given else None

    def switch(key: str) -> bool | None:
        return boolean(key, given[key]) if key in given else None

    return LocalOptions(
        revision=given.get("revision"),
        dtype=one_of("dtype", given.get("dtype", LocalOptions.dtype), _DTYPES),
        device=given.get("device"),
        chat=switch("chat"),
        system=given.get("system", ""),
        window=number("window", minimum=4),
        thinking_tokens=number("thinking_tokens", minimum=0),
        share=boolean("share", given.get("share", "true")),
        image_splitting=switch("image_splitting"),
    )

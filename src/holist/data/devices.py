"""Where a model's weights go. Importing this module imports torch."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

from holist.core.errors import UsageError, first_line

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
"""Past it the process is killed, with no error to back off from."""
_FOR_WEIGHTS = 0.85
"""The share of a card's free memory that weights may take, so that some is left to work in."""


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the fastest one present."""
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError) as error:
        raise UsageError(
            f"The device '{name}' cannot be used ({first_line(error)}). Try device=cpu."
        ) from error
    return torch.device(name)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + idle
    # Apple's GPUs share the host's memory.
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def placement(device: torch.device, weight_bytes: int) -> dict[str, Any]:
    """Arguments with which transformers puts each weight on its device as it reads it."""
    if device.type == "cpu":
        return {}
    if device.type == "cuda" and device.index is None:
        free_on = (free_bytes(torch.device("cuda", n)) for n in range(torch.cuda.device_count()))
        return among_cards(weight_bytes, free_on)
    return {"device_map": {"": device}}


def among_cards(weight_bytes: int, free: Iterable[int]) -> dict[str, Any]:
    """The first card that holds them, or else all. A pass is no faster for being spread."""
    room = {}
    for card, size in enumerate(free):
        room[card] = int(_FOR_WEIGHTS * size)
        if weight_bytes <= room[card]:
            return {"device_map": {"": card}}
    if len(room) == 1:
        return {"device_map": {"": 0}}
    if weight_bytes > sum(room.values()):
        raise MemoryError(
            f"its weights take {weight_bytes / 1e9:.1f} GB, "
            f"and the GPUs have room for {sum(room.values()) / 1e9:.1f} GB"
        )
    return {"device_map": "balanced", "max_memory": room}


def out_of_memory(error: BaseException) -> bool:
    """CUDA has its own error for this; MPS and the CPU allocator raise a plain RuntimeError."""
    message = str(error).lower()
    named = "out of memory" in message or "can't allocate memory" in message
    return named or isinstance(error, torch.OutOfMemoryError | MemoryError)

"""How much work a pass may hold, by the model's size and the memory that is free."""

from collections.abc import Sequence
from typing import Any

from holist.backends.hf.jobs import PassSize
from holist.data.devices import free_bytes

_CPU_TOKENS, _CPU_ROWS = 1024, 64
"""Larger products are no faster on a CPU, and their outputs no longer fit in its caches."""
_LEAST_CPU_CACHE, _CPU_CACHE_FOR_EACH_WEIGHT_BYTE = 800 << 20, 1.5
"""A step reads all the weights and all the rows' keys, so past this, more rows gain little."""
_MOST_TOKENS, _MOST_ROWS = 8192, 512
_WIDTHS_A_TOKEN = 64
"""A layer's working memory for a token, in hidden states. It covers attention's blocks too."""
_COPIES_WHEN_SAMPLING = 8


def budget_for(model: Any) -> PassSize:
    weights = list(model.parameters())
    devices = {each.device for each in weights}
    free = [free_bytes(device) for device in devices]
    if any(device.type != "cpu" for device in devices):
        return accelerator_budget(model.config.get_text_config(), model.dtype.itemsize, free)
    useful = max(_LEAST_CPU_CACHE, _CPU_CACHE_FOR_EACH_WEIGHT_BYTE * sum(w.nbytes for w in weights))
    return PassSize(_CPU_TOKENS, _CPU_ROWS, int(min(useful, free[0] / 3)), free[0] // 4)


def accelerator_budget(config: Any, itemsize: int, free: Sequence[int]) -> PassSize:
    """Of what the fullest card has free, a fifth is for a pass, two for rows and one for pasts.

    A pass visits each card in turn, while keys and values are spread over them all.
    """
    fifth = min(free) // 5
    token_bytes = itemsize * (config.vocab_size + _WIDTHS_A_TOKEN * config.hidden_size)
    tokens = min(fifth // token_bytes // 128 * 128, _MOST_TOKENS)
    rows = min(fifth // (_COPIES_WHEN_SAMPLING * 4 * config.vocab_size), _MOST_ROWS)
    return PassSize(max(tokens, 128), max(rows, 1), 2 * fifth * len(free), fifth * len(free))

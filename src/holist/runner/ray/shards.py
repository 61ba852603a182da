"""Dividing requests among workers so that those with a common prefix stay together."""

import math
from collections.abc import Sequence
from itertools import groupby

from holist.core.models.requests import Request, Window

Shard = list[int]
"""Positions of requests."""

_SHARDS_FOR_EACH_WORKER = 4
"""Several, so that a slow worker does not hold up the end."""
_SMALLEST, _LARGEST = 16, 2048


def make_shards(requests: Sequence[Request], workers: int) -> list[Shard]:
    """A prompt's options are never parted, and a preamble's prompts only if they fill a shard."""
    share = math.ceil(len(requests) / (workers * _SHARDS_FOR_EACH_WORKER))
    size = min(max(share, _SMALLEST), _LARGEST)
    keys = [_prefix(request, position) for position, request in enumerate(requests)]
    ordered = sorted(range(len(requests)), key=keys.__getitem__)
    shards: list[Shard] = [[]]
    for _, group in groupby(ordered, lambda position: keys[position][:2]):
        of_one_preamble = list(group)
        if len(shards[-1]) + len(of_one_preamble) > size:
            shards.append([])
        for _, of_one_prompt in groupby(of_one_preamble, keys.__getitem__):
            if len(shards[-1]) >= size:
                shards.append([])
            shards[-1] += of_one_prompt
    return [shard for shard in shards if shard]


def _prefix(request: Request, position: int) -> tuple[object, ...]:
    """The parts of a prompt, in the order in which the model reads them."""
    if isinstance(request, Window):
        return "", "", position
    prompt = request.prompt
    if not (prompt.input or prompt.suffix):
        # Whole sentences are scored after an empty prompt, and have nothing to share.
        return "", "", position
    parts = (prompt.history, prompt.prefix, prompt.input, prompt.suffix)
    return prompt.system, prompt.preamble.digest, *parts

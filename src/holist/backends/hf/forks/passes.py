"""One forward pass that goes on from a model's own cache."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from holist.backends.hf.logits import logits_only_at


class Passes:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._takes_positions = "position_ids" in inspect.signature(model.forward).parameters
        config = model.config.get_text_config()
        self.window: int | None = getattr(config, "max_position_embeddings", None)
        self.computed_tokens = 0

    def forward(
        self,
        cache: Any,
        tokens: list[list[int]],
        starts: Sequence[int],
        read: Sequence[int],
        mask: Tensor | None = None,
    ) -> tuple[Tensor, Any]:
        """The logits at the places in `read`, counted row after row, and the cache after them."""
        ids, first, places = (
            torch.tensor(values, device=self._model.device)
            for values in (tokens, starts, read or [0])
        )
        given = {} if mask is None else {"attention_mask": mask.to(ids.device)}
        if self._takes_positions:
            given["position_ids"] = first[:, None] + torch.arange(ids.shape[1], device=ids.device)
        with logits_only_at(self._model, places):
            output = self._model(input_ids=ids, cache=cache, use_cache=True, **given)
        self.computed_tokens += ids.numel()
        return output.logits[0], output.cache

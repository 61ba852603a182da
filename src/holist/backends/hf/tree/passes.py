"""One forward pass over a row of tokens, with attention of our choosing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from holist.backends.hf.logits import logits_only_at
from holist.backends.hf.tree.attention import Attention, Rules, Takeover
from holist.backends.hf.tree.cache import Cache, Layer


class Passes:
    def __init__(self, model: Any, trim: bool) -> None:
        """`trim`: the last MLP is known to take each position alone, so it may skip some."""
        self._model, self._takeover = model, Takeover(model)
        layers = model.config.get_text_config().num_hidden_layers
        modules = model.get_decoder().named_modules() if trim else ()
        last = f".{layers - 1}.mlp"
        self._last_mlp = next((each for name, each in modules if name.endswith(last)), None)
        self.computed_tokens = 0

        survey = _Survey()
        self.forward(survey, [0], [0], [0])
        if len(survey.layers) < layers:
            raise ValueError("Some of the model's layers have no attention that can be replaced.")
        self.one_slot = Cache(survey.layers)

    def forward(
        self, attention: Attention, tokens: list[int], positions: list[int], read: list[int]
    ) -> Tensor:
        """The logits at the places in `read`."""
        ids, depths = torch.tensor([tokens, positions], device=self._model.device)
        rows = torch.tensor(read or [0], device=ids.device)
        sparse = self._last_mlp if len(read) < len(tokens) else None
        with (
            self._takeover.attending(attention, depths),
            _only_at(rows, len(tokens), sparse),
            logits_only_at(self._model, rows),
        ):
            logits: Tensor = self._model(
                input_ids=ids[None],
                position_ids=depths[None],
                # Without a mask, transformers takes positions that fall back for a new document.
                attention_mask=torch.ones_like(ids)[None],
                # Given a number, Gemma 4 would slice its masks, and ours are not tensors.
                logits_to_keep=slice(None),
                use_cache=False,
            ).logits[0]
        self.computed_tokens += len(tokens)
        return logits


class _Survey:
    """Learns the shape and the device of each layer's keys and values."""

    def __init__(self) -> None:
        self.layers: list[Layer] = []

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, rules: Rules) -> Tensor:
        self.layers.append(Layer(key.to(query.dtype), value.to(query.dtype)))
        return query.new_zeros(1, len(query), value.shape[-1])


@contextmanager
def _only_at(rows: Tensor, length: int, layer: Any) -> Iterator[None]:
    """Makes a layer that treats each position alone compute just those rows, and leave 0s."""

    def gather(module: Any, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0][:, rows.to(inputs[0].device)]

    def spread(module: Any, inputs: Any, output: Tensor | tuple[Tensor, ...]) -> object:
        if isinstance(output, tuple):
            return spread(module, inputs, output[0]), *output[1:]
        whole = output.new_zeros(1, length, output.shape[-1])
        return whole.index_copy_(1, rows.to(output.device), output)

    with ExitStack() as hooks:
        if layer is not None:
            hooks.enter_context(layer.register_forward_pre_hook(gather))
            hooks.enter_context(layer.register_forward_hook(spread))
        yield

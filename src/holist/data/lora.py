"""Putting a LoRA adapter on its base model, with peft."""

import re
import warnings
from typing import Any

from holist.core.errors import UsageError
from holist.data.checkpoints import Checkpoint

_SECOND_COPY = re.compile(r"\.(?:modules_to_save|original_module)\.")
"""peft saves resized embeddings under these names too."""


def with_adapter(model: Any, adapter: Checkpoint) -> Any:
    """Merged where that loses nothing, so that it runs as fast as its base."""
    import peft

    folder = str(adapter.folder)
    saved = peft.utils.load_peft_weights(folder, device="cpu", local_files_only=True)
    embedding = next(n for n, each in model.named_modules() if each is model.get_input_embeddings())
    # Training may have added tokens.
    for name, weight in saved.items():
        if name.replace(".base_layer", "").endswith(f".{embedding}.weight"):
            model.resize_token_embeddings(len(weight), mean_resizing=False)
    with warnings.catch_warnings(action="ignore"):
        adapted = peft.get_peft_model(model, peft.LoraConfig.from_pretrained(folder))
        report: Any = peft.set_peft_model_state_dict(adapted, saved)
    unused = [key for key in report.unexpected_keys if not _SECOND_COPY.search(key)]
    # peft would leave such layers as they are in the base, whose scores would pass for these.
    if strays := [*unused, *(key for key in report.missing_keys if "lora_" in key)]:
        raise UsageError(
            f"The adapter '{adapter.name}' does not fit its base model at {strays[0]}. "
            "Check that it is complete, and base_model_name_or_path in its adapter_config.json."
        )
    return adapted.merge_and_unload() if _merges_exactly(model) else adapted.get_base_model()


def _merges_exactly(model: Any) -> bool:
    """Quantised or 16-bit weights would round the change away, and tied ones would both take it."""
    ends = (model.get_input_embeddings(), model.get_output_embeddings())
    tied = getattr(model.config, "tie_word_embeddings", False)
    changes_tied = tied and any(hasattr(layer, "base_layer") for layer in ends)
    return not (changes_tied or getattr(model, "is_quantized", False) or model.dtype.itemsize < 4)

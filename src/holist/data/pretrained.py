"""Loading a checkpoint with transformers. Importing this module imports torch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from holist.core.errors import UsageError, first_line
from holist.data.checkpoints import Checkpoint
from holist.data.devices import out_of_memory, placement
from holist.data.lora import with_adapter


def load_config(checkpoint: Checkpoint) -> Any:
    with _loading(checkpoint):
        folder = (checkpoint.base or checkpoint).folder
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    with _loading(checkpoint):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            checkpoint.tokenizer_folder, trust_remote_code=False
        )
    # Without its files, transformers makes an empty tokenizer rather than failing.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UsageError(
            f"'{checkpoint.name}' has no tokenizer. Save it beside the weights with "
            "tokenizer.save_pretrained."
        )
    return tokenizer


def load_processor(checkpoint: Checkpoint) -> Any:
    with _loading(checkpoint):
        auto_class: Any = transformers.AutoProcessor
        return auto_class.from_pretrained(checkpoint.processor_folder, trust_remote_code=False)


def load_model(
    checkpoint: Checkpoint, auto_class: str, device: torch.device, dtype: str = "float32"
) -> Any:
    _check_quantisation(checkpoint)
    checkpoint.download_weights()
    whole, precision = checkpoint.base or checkpoint, getattr(torch, dtype)
    with _loading(whole), _without_adapter(whole) as folder:
        model, report = getattr(transformers, auto_class).from_pretrained(
            folder,
            dtype=precision,
            trust_remote_code=False,
            output_loading_info=True,
            **placement(device, whole.weight_bytes(precision.itemsize)),
        )
        if "disk" in getattr(model, "hf_device_map", {}).values():
            raise MemoryError("some of its layers fit on no GPU")
    # transformers fills missing weights with random numbers, which would score like real ones.
    if missing := sorted(report["missing_keys"]):
        raise UsageError(
            f"'{whole.name}' lacks weights that this use needs, such as {missing[0]}. "
            "Check that it is the right kind of model, and complete."
        )
    with _loading(checkpoint):
        model = with_adapter(model, checkpoint) if checkpoint.base else model
        return model.eval().requires_grad_(False)


@contextmanager
def _without_adapter(checkpoint: Checkpoint) -> Iterator[Path]:
    """transformers adds any adapter that it finds to the weights, but only if peft is installed."""
    if not checkpoint.has_unused_adapter:
        yield checkpoint.folder
        return
    with TemporaryDirectory() as links:
        for path in checkpoint.folder.iterdir():
            if not path.name.startswith("adapter_"):
                Path(links, path.name).symlink_to(path.resolve())
        yield Path(links)


def _check_quantisation(checkpoint: Checkpoint) -> None:
    """transformers would take the weights of a method that it does not know for plain ones."""
    if not (settings := checkpoint.quantisation):
        return
    with _loading(checkpoint):
        from transformers.quantizers import AutoHfQuantizer

        known = AutoHfQuantizer.supports_quant_method(settings)
    if not known:
        raise UsageError(
            f"'{checkpoint.name}' is quantised by {settings['quant_method']}, which transformers "
            "cannot load. Serve it with a program that can, and name that, as in vllm/NAME."
        )


@contextmanager
def _loading(checkpoint: Checkpoint) -> Iterator[None]:
    shown = transformers.utils.logging
    verbosity, had_bars = shown.get_verbosity(), shown.is_progress_bar_enabled()
    shown.set_verbosity_error()
    shown.disable_progress_bar()
    # These say why weights are being dequantised, before that uses up the memory.
    logging.getLogger("transformers.quantizers").setLevel(logging.WARNING)
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        fix = "Check that it is complete, and that this version of transformers supports it."
        if isinstance(error, ImportError):
            library = (error.name or "that library").partition(".")[0]
            fix = "" if "pip install" in first_line(error) else f"Install {library}."
        if "torchvision" in str(error).lower():
            fix = "Run: pip install torchvision"
        if out_of_memory(error):
            fix = "Add dtype=bfloat16 or device=cpu to the model's name."
        message = f"Cannot load '{checkpoint.name}': {first_line(error).rstrip('.')}. {fix}"
        raise UsageError(message.rstrip()) from error
    finally:
        shown.set_verbosity(verbosity)
        if had_bars:
            shown.enable_progress_bar()
